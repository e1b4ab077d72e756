// Holds blocks to the area and depth that docs/reference/figures.md gives them.
#include <gmock/gmock.h>

#include "tests/support/environment.hpp"

namespace lemni {
namespace {

using testing::HasSubstr;

os::Outcome check_figures(const std::filesystem::path& page, const std::string& block) {
  return os::run({"python3", os::source_root() / "scripts/figures_table.py", "--lemni",
                  test::lemni_program(), "--page", page, "--check", block});
}

class Figures : public testing::TestWithParam<const char*> {};

TEST_P(Figures, AreNotExceeded) {
  const os::Outcome outcome =
      check_figures(os::source_root() / "docs/reference/figures.md", GetParam());
  EXPECT_EQ(outcome.status, 0) << outcome.output;
}

std::string block_name(const testing::TestParamInfo<const char*>& info) { return info.param; }

INSTANTIATE_TEST_SUITE_P(Small, Figures,
                         testing::Values("ib_icrc", "ib_64b66b_decoder", "ib_vl_buffer"),
                         block_name);
INSTANTIATE_TEST_SUITE_P(Long, Figures,
                         testing::Values("ib_rs_decoder", "ib_link_rx", "ib_link_tx", "ib_port",
                                         "ib_transport", "ib_switch", "ib_reducer"),
                         block_name);

TEST(FiguresGuard, FailsABlockThatIsLargerOrDeeperThanItsRow) {
  const os::ScratchFolder folder;
  os::write_file(folder / "page.md",
                 "| block | parameters | LUTs | flip-flops | BRAM36 | levels |\n"
                 "|---|---|---|---|---|---|\n"
                 "| `ib_fifo` | `WIDTH=140` | 70 | 1,000 | 0 | 1 |\n");
  const os::Outcome outcome = check_figures(folder / "page.md", "ib_fifo");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.output, HasSubstr("LUTs; the table has 70"));
  EXPECT_THAT(outcome.output, HasSubstr("levels; the table has 1"));
  EXPECT_THAT(outcome.output, testing::Not(HasSubstr("flip-flops")));
  EXPECT_EQ(check_figures(folder / "page.md", "ib_ram").status, 2);
}

}  // namespace
}  // namespace lemni
