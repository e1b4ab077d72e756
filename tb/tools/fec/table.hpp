// Rows of named numbers, written once and given as CSV and as JSON.
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace lemni::fec {

/// A missing number is an empty cell, or null.
using Cells = std::vector<std::pair<const char*, std::optional<double>>>;
using Table = std::vector<Cells>;

std::string to_csv(const Table& table);

/// One object: the cells of `summary`, and each table as a list of objects.
std::string to_json(const Cells& summary, const std::vector<std::pair<const char*, Table>>& tables);

}  // namespace lemni::fec
