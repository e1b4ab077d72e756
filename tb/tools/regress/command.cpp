#include "tb/tools/regress/command.hpp"

#include <fmt/core.h>

#include "cmodel/os/output.hpp"
#include "tb/tools/regress/regression.hpp"

namespace lemni::regress {
namespace {

void check_paths(const CommandOptions& options, const Plan& plan) {
  const std::filesystem::path out = options.out;
  os::Files files{.inputs = {options.plan}, .folder = out / "failures"};
  for (const Configuration& configuration : plan.configurations) {
    for (const auto& file : os::files_named_in(configuration.arguments))
      files.inputs.push_back(plan.folder / file);
  }
  if (is_directory(out))
    files.outputs = {out / "junit.xml", out / "index.html", out / "journal.jsonl"};
  os::check_outputs(files);
}

}  // namespace

int run_command(const CommandOptions& options) {
  const std::string program = std::filesystem::read_symlink("/proc/self/exe");
  tb::Farm farm([&program](const std::string& task) { return perform(program, task); },
                options.jobs.value_or(os::job_count()));
  if (!farm.leads()) {
    farm.serve();
    return 0;
  }
  const std::string own_plan = os::source_root() / "tb/scenarios/regress/default.toml";
  const Plan plan = load_plan(options.plan.empty() ? own_plan : options.plan, options.overrides);
  check_paths(options, plan);
  const Summary summary =
      run_regression(plan, {program, options.out, options.lines, options.fresh}, farm);
  fmt::print("{}", options.json
                       ? summary.json()
                       : fmt::format("{}Report: {}/index.html\n", summary.text(), options.out));
  return summary.count(Verdict::failed) > 0 ? 1 : summary.count(Verdict::error) > 0 ? 2 : 0;
}

}  // namespace lemni::regress
