#include "tb/tools/fec/table.hpp"

#include <fmt/core.h>

#include <cmath>
#include <cstdint>

#include "tb/report/report.hpp"

namespace lemni::fec {
namespace {

using tb::Json;

bool is_count(double number) { return number == std::floor(number) && number < 0x1p63; }

Json to_object(const Cells& cells) {
  Json object = Json::object();
  for (const auto& [name, number] : cells) {
    object[name] = !number             ? Json()
                   : is_count(*number) ? Json(std::int64_t(*number))
                                       : Json(*number);
  }
  return object;
}

}  // namespace

std::string to_csv(const Table& table) {
  std::string csv;
  for (const auto& [name, number] : table.front()) (csv += name) += ',';
  csv.back() = '\n';
  for (const Cells& cells : table) {
    for (const auto& [name, number] : cells) {
      if (number)
        csv += is_count(*number) ? fmt::format("{:.0f}", *number) : fmt::format("{:.6g}", *number);
      csv += ',';
    }
    csv.back() = '\n';
  }
  return csv;
}

std::string to_json(const Cells& summary,
                    const std::vector<std::pair<const char*, Table>>& tables) {
  Json json = to_object(summary);
  for (const auto& [name, table] : tables) {
    for (const Cells& cells : table) json[name].push_back(to_object(cells));
  }
  return tb::json_text(json);
}

}  // namespace lemni::fec
