#include <fmt/format.h>

#include <cmath>

#include "lemni/phy/link_mode.hpp"
#include "tb/report/report.hpp"
#include "tb/tools/module/module_report.hpp"

namespace lemni::tb {
namespace {

using mgmt::Module;

constexpr std::pair<const char*, std::string Module::*> kIdentity[] = {
    {"standard", &Module::standard},   {"form", &Module::form},
    {"vendor", &Module::vendor},       {"oui", &Module::oui},
    {"part", &Module::part},           {"revision", &Module::revision},
    {"serial", &Module::serial},       {"date", &Module::date},
    {"connector", &Module::connector}, {"technology", &Module::technology}};

std::vector<std::string> speed_names(std::uint32_t speeds) {
  std::vector<std::string> names;
  for (const phy::Speed speed : phy::kSpeeds) {
    if ((speeds & mask(speed)) != 0) names.push_back(to_string(speed));
  }
  return names;
}

std::string row(std::string_view label, std::string_view value) {
  return value.empty() ? "" : fmt::format("{:<19}{}\n", label, value);
}

std::string monitor_row(const mgmt::ModuleMonitor& monitor) {
  const int decimals = monitor.unit == "C" ? 2 : monitor.unit == "mA" ? 3 : 4;
  std::string text = fmt::format("{:.{}f} {}", monitor.value, decimals, monitor.unit);
  if (monitor.unit == "mW" && monitor.value > 0) {
    text += fmt::format(" ({:.2f} dBm)", 10 * std::log10(monitor.value));
  }
  if (monitor.limits) {
    text += fmt::format(", {}; alarms below {:g} and above {:g}", monitor.state(),
                        monitor.limits->low_alarm, monitor.limits->high_alarm);
  }
  return row(monitor.lane == 0 ? monitor.name : fmt::format("{} {}", monitor.name, monitor.lane),
             text);
}

}  // namespace

std::string module_text(const Module& module) {
  std::string text;
  for (const auto& [label, field] : kIdentity) text += row(label, module.*field);
  if (module.length_m) text += row("length", fmt::format("{:g} m", *module.length_m));
  if (module.wavelength_nm)
    text += row("wavelength", fmt::format("{:g} nm", *module.wavelength_nm));
  const auto list = [](std::uint32_t speeds, bool listed, const char* otherwise) {
    return listed ? fmt::format("{}", fmt::join(speed_names(speeds), ", ")) : otherwise;
  };
  text += row("InfiniBand speeds", list(module.speeds, module.speeds != 0, "none named"));
  text += row("a port offers", list(module.usable_speeds(), module.speeds != 0 && module.intact(),
                                    "every speed that it has"));
  for (const mgmt::ModuleChecksum& sum : module.checksums) {
    text += row(sum.name + " checksum",
                sum.good() ? "good"
                           : fmt::format("BAD: it holds {:#04x}, and the bytes add up to {:#04x}",
                                         sum.stored, sum.computed));
  }
  for (const mgmt::ModuleMonitor& monitor : module.monitors) text += monitor_row(monitor);
  return text;
}

std::string module_json(const Module& module) {
  using tb::Json;
  Json json;
  for (const auto& [label, field] : kIdentity) json[label] = module.*field;
  json["passive"] = module.passive;
  json["length_m"] = module.length_m ? Json(*module.length_m) : Json();
  json["wavelength_nm"] = module.wavelength_nm ? Json(*module.wavelength_nm) : Json();
  json["speeds"] = speed_names(module.speeds);
  json["usable_speeds"] = speed_names(module.usable_speeds());
  for (const mgmt::ModuleChecksum& sum : module.checksums) {
    json["checksums"].push_back({{"name", sum.name},
                                 {"stored", sum.stored},
                                 {"computed", sum.computed},
                                 {"good", sum.good()}});
  }
  json["monitors"] = Json::array();
  for (const mgmt::ModuleMonitor& monitor : module.monitors) {
    Json& entry = json["monitors"].emplace_back(
        Json{{"name", monitor.name}, {"value", monitor.value}, {"unit", monitor.unit}});
    if (monitor.lane != 0) entry["lane"] = monitor.lane;
    if (!monitor.limits) continue;
    entry["state"] = monitor.state();
    entry["limits"] = {{"high_alarm", monitor.limits->high_alarm},
                       {"low_alarm", monitor.limits->low_alarm}};
    if (!monitor.limits->has_warnings()) continue;
    entry["limits"]["high_warning"] = monitor.limits->high_warning;
    entry["limits"]["low_warning"] = monitor.limits->low_warning;
  }
  return tb::json_text(json);
}

}  // namespace lemni::tb
