#include "tb/tools/regress/journal.hpp"

#include <fmt/core.h>
#include <sys/file.h>

#include <cerrno>
#include <cstring>
#include <fstream>

#include "lemni/common/error.hpp"

namespace lemni::regress {
namespace {

constexpr const char* kJournalHead = R"({"format":"lemni-regress","version":1})";

}  // namespace

Journal::Journal(const std::filesystem::path& path)
    : path_(path), file_(std::fopen(path.c_str(), "ae"), std::fclose) {
  if (!file_)
    throw InputError(fmt::format("cannot write {}: {}", path.string(), std::strerror(errno)));
  if (flock(fileno(file_.get()), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    throw InputError("another regression is writing " + path.string());
  }
  std::string head;
  if (!std::getline(std::ifstream(path), head)) {
    append(kJournalHead);
  } else if (head != kJournalHead) {
    throw InputError(path.string() + " is not a journal of this version; choose another --out");
  }
}

void Journal::replay(const std::function<void(const std::string&, const Result&)>& visit) const {
  std::ifstream file(path_);
  for (std::string line; std::getline(file, line);) {
    const auto entry = nlohmann::json::parse(line, nullptr, false);
    if (entry.contains("key") && entry.contains("result")) visit(entry["key"], entry["result"]);
  }
}

// The line break goes first, to close any line that an interruption left open.
void Journal::add(const std::string& key, const Result& result) {
  append("\n" + to_text({{"key", key}, {"result", result}}));
}

void Journal::clear() const { std::filesystem::resize_file(path_, std::strlen(kJournalHead)); }

void Journal::append(const std::string& line) {
  if (std::fputs(line.c_str(), file_.get()) < 0 || std::fflush(file_.get()) != 0) {
    throw InputError(fmt::format("cannot write {}: {}", path_.string(), std::strerror(errno)));
  }
}

}  // namespace lemni::regress
