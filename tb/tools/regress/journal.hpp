// The results so far, one line of JSON each, from which an interrupted regression resumes.
#pragma once

#include <cstdio>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>

#include "tb/tools/regress/worker.hpp"

namespace lemni::regress {

class Journal {
 public:
  /// Throws InputError if the file is something else, or another regression has it open.
  explicit Journal(const std::filesystem::path& path);

  /// A line that was cut short is left out.
  void replay(const std::function<void(const std::string& key, const Result&)>& visit) const;
  void add(const std::string& key, const Result& result);
  void clear() const;

 private:
  void append(const std::string& line);

  std::filesystem::path path_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
};

}  // namespace lemni::regress
