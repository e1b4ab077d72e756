#include "cmodel/os/output.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <map>
#include <tuple>

namespace lemni::os {
namespace {

namespace fs = std::filesystem;

/// Where a write lands, also through a symbolic link to a file that is not there yet.
fs::path destination_of(fs::path path) {
  constexpr int kMostLinks = 40;
  for (int links = 0; links < kMostLinks && fs::is_symlink(path); ++links) {
    path = path.parent_path() / fs::read_symlink(path);
  }
  return fs::absolute(path);
}

/// The device and inode of a file or, for a new one, those of its folder and its name there.
using FileIdentity = std::tuple<dev_t, ino_t, std::string>;

/// Nothing for a device, which any number may share.
std::optional<FileIdentity> identity_of(const fs::path& path) {
  struct stat file {};
  if (stat(path.c_str(), &file) != 0 || !(S_ISREG(file.st_mode) || S_ISFIFO(file.st_mode)))
    return std::nullopt;
  return FileIdentity{file.st_dev, file.st_ino, ""};
}

std::optional<FileIdentity> identity_of_writable(const fs::path& path) {
  if (is_standard_output(path)) return identity_of("/dev/stdout");
  const std::string action = "write " + path.string();
  if (access(path.c_str(), W_OK) == 0) {
    if (fs::is_directory(path)) throw InputError("cannot " + action + ": it is a folder");
    return identity_of(path);
  }
  if (errno != ENOENT) checked(-1, action);
  const fs::path file = destination_of(path);
  struct stat folder {};
  checked(stat(file.parent_path().c_str(), &folder), action);
  checked(access(file.parent_path().c_str(), W_OK), action);
  return FileIdentity{folder.st_dev, folder.st_ino, file.filename()};
}

std::vector<fs::path> files_inside(const fs::path& folder) {
  std::error_code absent;
  return {fs::directory_iterator(folder, absent), {}};
}

/// Such as /dev/stderr and /dev/fd/3, whose owner would lose sight of a file that is replaced.
bool names_a_descriptor(const fs::path& path) {
  return fs::is_symlink(path) &&
         (path.string().starts_with("/dev/") || path.string().starts_with("/proc/"));
}

}  // namespace

bool is_standard_output(const fs::path& path) {
  return path == "-" || path == "/dev/stdout" || path == "/dev/fd/1" || path == "/proc/self/fd/1";
}

std::vector<fs::path> files_named_in(const std::vector<std::string>& options) {
  std::vector<fs::path> files;
  for (const std::string& word : options) {
    const std::size_t start = word.starts_with("--")  ? word.find('=') + 1
                              : word.starts_with('-') ? 2
                                                      : 0;
    if (start < word.size()) files.emplace_back(word.substr(start));
  }
  return files;
}

void check_outputs(const Files& files) {
  std::map<FileIdentity, std::string> written;
  const auto claim = [&written](const std::optional<FileIdentity>& file, const std::string& name) {
    if (!file || written.emplace(*file, name).second) return;
    throw InputError(
        fmt::format("one file is named twice as an output: {} and {}", written.at(*file), name));
  };
  const auto printed = std::ranges::count_if(files.outputs, is_standard_output);
  if (printed > 1) throw InputError("standard output is named twice");
  if (printed == 0 && fs::is_regular_file("/dev/stdout"))
    claim(identity_of("/dev/stdout"), "standard output");
  for (const fs::path& output : files.outputs) {
    if (!output.empty()) claim(identity_of_writable(output), output);
  }
  for (const fs::path& inside : files_inside(files.folder)) {
    if (const auto file = identity_of(inside)) written.emplace(*file, inside);
  }
  for (const fs::path& input : files.inputs) {
    const auto file = identity_of(input == "-" ? "/dev/stdin" : input);
    if (!file || !written.contains(*file)) continue;
    throw InputError(fmt::format("one file is named twice: writing {} would destroy the input {}",
                                 written.at(*file), input.string()));
  }
}

OutputFile::OutputFile(fs::path name) : name_(std::move(name)), draft_(name_) {
  if (name_.empty()) throw InputError("the name of an output is empty");
  if (is_standard_output(name_) || names_a_descriptor(name_)) return;
  if (fs::exists(name_) && !fs::is_regular_file(name_)) return;
  const fs::path file = destination_of(name_);
  if (access(file.parent_path().c_str(), W_OK) != 0) return;
  draft_ = beside_.emplace(file.parent_path()).path() / file.filename();
}

void OutputFile::write(std::string_view bytes) {
  const std::string action = "write " + (name_ == "-" ? "standard output" : name_.string());
  if (file_.get() < 0) {
    file_ = Descriptor(
        checked(is_standard_output(name_)
                    ? dup(STDOUT_FILENO)
                    : open(draft_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666),
                action));
  }
  while (!bytes.empty()) {
    bytes.remove_prefix(checked(::write(file_.get(), bytes.data(), bytes.size()), action));
  }
}

void OutputFile::commit() {
  if (!beside_) return;
  const std::string action = "write " + name_.string();
  // A network file system may tell of a full disk only now, and libraries ignore that at a close.
  const Descriptor draft(checked(open(draft_.c_str(), O_RDONLY | O_CLOEXEC), action));
  checked(fsync(draft.get()), action);
  const fs::path file = destination_of(name_);
  if (fs::exists(file)) fs::permissions(draft_, fs::status(file).permissions());
  checked(std::rename(draft_.c_str(), file.c_str()), action);
  beside_.reset();
}

void replace_file(const fs::path& name, std::string_view bytes) {
  OutputFile file(name);
  file.write(bytes);
  file.commit();
}

}  // namespace lemni::os
