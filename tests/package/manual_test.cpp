// Runs the commands of the guides, and follows the links of the whole manual.
#include <gmock/gmock.h>

#include <filesystem>
#include <regex>
#include <set>
#include <string>
#include <vector>

#include "lemni/common/text_file.hpp"
#include "support/environment.hpp"

namespace lemni {
namespace {

namespace fs = std::filesystem;

std::string with_single_spaces(const std::string& text) {
  return std::regex_replace(text, std::regex("[ \t]+"), " ");
}

/// The lines of all the blocks that are fenced as `language`.
std::vector<std::string> fenced_lines(const std::string& page, const std::string& language) {
  std::vector<std::string> lines;
  bool inside = false;
  for (const std::string_view line : split_lines(page)) {
    if (line.starts_with("```")) {
      inside = line.substr(3) == language;
    } else if (inside) {
      lines.emplace_back(line);
    }
  }
  return lines;
}

/// The anchors that a Markdown viewer gives to a page's headings.
std::set<std::string> anchors_of(const std::string& page) {
  std::set<std::string> anchors;
  for (const std::string_view line : split_lines(page)) {
    if (!line.starts_with('#')) continue;
    std::string anchor = lower_case(line.substr(line.find(' ') + 1));
    std::ranges::replace(anchor, ' ', '-');
    anchors.insert(std::regex_replace(anchor, std::regex("[^a-z0-9_-]"), ""));
  }
  return anchors;
}

std::vector<std::string> broken_links(const fs::path& path) {
  const std::string page = os::read_file(path);
  const std::regex link(R"(\]\(([^)#: ]*)(#([^)]*))?\))");
  std::vector<std::string> broken;
  for (std::sregex_iterator at(page.begin(), page.end(), link), end; at != end; ++at) {
    const fs::path target = at->length(1) == 0 ? path : path.parent_path() / at->str(1);
    if (!fs::exists(target) ||
        (at->length(3) != 0 && !anchors_of(os::read_file(target)).contains(at->str(3)))) {
      broken.push_back(at->str());
    }
  }
  return broken;
}

class Guide : public testing::TestWithParam<const char*> {};

TEST_P(Guide, ItsCommandsRunAndPrintWhatItShows) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "the guides use the release build";
#endif
  const std::string page = os::read_file(os::source_root() / "docs/guides" / GetParam());
  std::vector<std::string> commands = fenced_lines(page, "sh");
  // The first command would build Lemni, so what it sets is set here.
  ASSERT_EQ(commands.at(0), "scripts/shell");
  commands[0] = "export LEMNI=$1 PATH=$2:$PATH CMAKE_CXX_COMPILER_LAUNCHER=ccache";
  std::string script;
  for (const std::string& command : commands) script += command + "\n";

  const os::ScratchFolder folder;
  const os::Outcome outcome = os::run(
      {"bash", "-eo", "pipefail", "-c", script, "guide", os::source_root(), os::program_folder()},
      folder.path());
  ASSERT_EQ(outcome.status, 0) << outcome.output;
  for (const std::string& shown : fenced_lines(page, "text")) {
    EXPECT_THAT(with_single_spaces(outcome.output), testing::HasSubstr(with_single_spaces(shown)));
  }
}

INSTANTIATE_TEST_SUITE_P(Manual, Guide,
                         testing::Values("test-an-rdma-program.md", "use-a-block.md",
                                         "check-your-design.md", "study-a-fabric.md"));

TEST(Manual, EveryLinkLeadsSomewhere) {
  EXPECT_THAT(broken_links(os::source_root() / "README.md"), testing::IsEmpty());
  for (const auto& file : fs::recursive_directory_iterator(os::source_root() / "docs")) {
    if (file.path().extension() != ".md") continue;
    EXPECT_THAT(broken_links(file), testing::IsEmpty()) << file;
  }
}

TEST(Manual, TheCheckFindsABrokenLink) {
  const os::ScratchFolder folder;
  os::write_file(folder / "a.md", "## The `end`\n[a](a.md#the-end) [b](b.md) [c](#start)\n");
  EXPECT_THAT(broken_links(folder / "a.md"), testing::ElementsAre("](b.md)", "](#start)"));
}

}  // namespace
}  // namespace lemni
