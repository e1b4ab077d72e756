#include "tb/tools/regress/command.hpp"

#include <fmt/core.h>

#include "cmodel/os/system.hpp"
#include "tb/tools/regress/regression.hpp"

namespace lemni::regress {

int run_command(const CommandOptions& options) {
  const std::string program = std::filesystem::read_symlink("/proc/self/exe");
  tb::Farm farm([&program](const std::string& task) { return perform(program, task); },
                options.jobs.value_or(os::job_count()));
  if (!farm.leads()) {
    farm.serve();
    return 0;
  }
  const std::string own_plan = os::source_root() / "tb/scenarios/regress/default.toml";
  Plan plan = load_plan(options.plan.empty() ? own_plan : options.plan);
  plan.seeds = options.seeds.value_or(plan.seeds);
  plan.first_seed = options.first_seed.value_or(plan.first_seed);
  const Summary summary =
      run_regression(plan, {program, options.out, options.lines, options.fresh}, farm);
  fmt::print("{}", options.json
                       ? summary.json()
                       : fmt::format("{}Report: {}/index.html\n", summary.text(), options.out));
  return summary.count(Verdict::failed) > 0 ? 1 : summary.count(Verdict::error) > 0 ? 2 : 0;
}

}  // namespace lemni::regress
