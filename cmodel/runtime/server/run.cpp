#include "cmodel/runtime/server/run.hpp"

#include <fmt/core.h>
#include <sys/signalfd.h>

#include <csignal>

#include "cmodel/runtime/preload/client.hpp"
#include "cmodel/runtime/server/opensm.hpp"
#include "cmodel/runtime/server/server.hpp"

namespace lemni::run {
namespace {

/// While this lives, the signals that would end the process wait to be read, so that it cleans up.
class HeldSignals {
 public:
  HeldSignals() {
    sigset_t held;
    sigemptyset(&held);
    for (const int number : {SIGINT, SIGQUIT, SIGTERM, SIGHUP}) sigaddset(&held, number);
    queue_ = os::Descriptor(os::checked(signalfd(-1, &held, SFD_CLOEXEC), "wait for signals"));
    sigaddset(&held, SIGPIPE);  // the write fails in its place
    sigprocmask(SIG_BLOCK, &held, &before_);
  }
  ~HeldSignals() { sigprocmask(SIG_SETMASK, &before_, nullptr); }

  [[nodiscard]] int handle() const { return queue_.get(); }
  [[nodiscard]] signalfd_siginfo take() const {
    signalfd_siginfo signal{};
    os::checked(read(queue_.get(), &signal, sizeof signal), "read a signal");
    return signal;
  }

 private:
  sigset_t before_{};
  os::Descriptor queue_;
};

int report(const os::StartError& error) {
  fmt::print(stderr, "lemni: {}\n", error.what());
  return error.status();
}

/// Throws if the command is not there, or if OpenSM's log would replace what the run reads.
void check_paths(const Options& options, Server& server) {
  os::Files files{os::files_named_in(options.sm_options)};
  files.inputs.emplace_back(os::find_program(options.command.at(0), server.environment(0)));
  if (!fabric::is_shape(options.topology)) files.inputs.emplace_back(options.topology);
  if (!options.sm_log.empty()) files.outputs = {std::filesystem::absolute(options.sm_log)};
  os::check_outputs(files);
  server.captures().protect(std::move(files));
}

}  // namespace

int run_command(const Options& options) {
  fabric::Topology loaded = fabric::load_topology(options.topology);
  const int node = options.node.empty() ? loaded.home.node : loaded.find(options.node);
  OpenSmOptions sm{.options = options.sm_options,
                   .log_file = options.sm_log,
                   .timeout = std::chrono::duration<double>(options.sm_timeout)};
  if (!options.sm_node.empty()) sm.port = loaded.find_endpoint(options.sm_node);
  const std::vector<int> rtl = loaded.find_each(options.rtl);

  fabric::Options kind;
  if (options.roce) kind.ethernet = fabric::EthernetOptions{.vlan = options.vlan};
  fabric::Fabric fabric(std::move(loaded), kind);
  Subnet subnet(fabric, {rtl, options.rtl_factory});
  const HeldSignals signals;
  Server server(subnet);
  try {
    check_paths(options, server);
  } catch (const os::StartError& error) {
    return report(error);
  }
  for (const auto& [port, file] : options.captures) {
    server.captures().prepare(fabric.topology().find_endpoint(port),
                              std::filesystem::absolute(file));
  }

  std::optional<OpenSm> opensm;
  std::optional<os::Child> child;
  std::optional<int> status;
  server.watch(signals.handle(), [&] {
    const signalfd_siginfo signal = signals.take();
    const int number = static_cast<int>(signal.ssi_signo);
    if (!child) status = 128 + number;
    // A terminal's signal has gone to the command too.
    if (child && signal.ssi_code != SI_KERNEL) child->signal(number);
  });
  const auto finished = [&] { return status.has_value(); };

  if (!options.no_sm && !options.roce) opensm.emplace(server, sm).wait_until_up(finished);
  if (status) return *status;
  server.captures().publish();
  try {
    child.emplace(options.command, os::Launch{server.environment(node)});
  } catch (const os::StartError& error) {
    return report(error);
  }
  server.watch(child->handle(), [&] { status = child->wait(); });
  server.serve_until(finished);
  return status.value_or(0);
}

int exec_on(const std::string& node, const std::vector<std::string>& command) {
  setenv(preload::kNodeVariable, ask("find", node).c_str(), 1);
  try {
    os::become(command);
  } catch (const os::StartError& error) {
    return report(error);
  }
}

std::string ask(const std::string& verb, const std::string& subject, const std::string& value) {
  if (std::getenv(preload::kFolderVariable) == nullptr) {
    throw InputError("this works only inside `lemni run`");
  }
  preload::Call call;
  const int error = call.ask({verb.c_str(), subject.c_str(), value.c_str()});
  if (error == 0) return call.text();
  if (*call.text() != '\0') throw InputError(call.text());
  throw InputError(error == ENODEV ? "the fabric has stopped" : std::strerror(error));
}

}  // namespace lemni::run
