// The examples, as a user meets them: outside the checkout, against the installed package.
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "tests/package/mpirun.hpp"

namespace lemni {
namespace {

namespace fs = std::filesystem;
using testing::ContainsRegex;
using testing::HasSubstr;
using Words = std::vector<std::string>;

class Installed : public testing::Test {
 protected:
  /// It is installed in one place and used from another.
  void SetUp() override {
#ifdef __SANITIZE_ADDRESS__
    GTEST_SKIP() << "the examples do not link with sanitized libraries";
#endif
    succeed({"cmake", "--install", os::program_folder(), "--prefix", folder / "first"});
    fs::rename(folder / "first", prefix);
    fs::copy(prefix / "share/doc/lemni/docs/examples", folder.path(), fs::copy_options::recursive);
  }

  os::Outcome run(Words command) {
    command.insert(command.begin(),
                   {"env", "-u", "LEMNI_CACHE", "XDG_CACHE_HOME=" + (folder / "cache").string(),
                    "PKG_CONFIG_PATH=" + (prefix / "lib/pkgconfig").string()});
    return os::run(command, folder.path());
  }

  std::string succeed(const Words& command) {
    const os::Outcome outcome = run(command);
    if (outcome.status != 0)
      throw std::runtime_error(command.front() + " failed:\n" + outcome.output);
    return outcome.output;
  }

  void configure(const std::string& example, const Words& options = {}) {
    Words command{"cmake",
                  "-S",
                  example,
                  "-B",
                  "build",
                  "-G",
                  "Ninja",
                  "-DCMAKE_CXX_COMPILER_LAUNCHER=ccache",
                  "-DCMAKE_PREFIX_PATH=" + prefix.string()};
    command.insert(command.end(), options.begin(), options.end());
    succeed(command);
  }

  std::string build(const std::string& target) {
    return succeed({"ninja", "-C", "build", "-j", std::to_string(os::job_count()), target});
  }

  std::string build_and_run(const std::string& example, const std::string& program) {
    configure(example);
    build(program);
    return succeed({"build/" + program});
  }

  os::ScratchFolder folder;
  fs::path prefix = folder / "moved";
  std::string lemni = prefix / "bin/lemni";
};

TEST_F(Installed, FindPackageGivesTheModel) {
  EXPECT_THAT(build_and_run("cpp", "rdma_write"),
              ContainsRegex("WRITE Last\nRC Acknowledge\nPASS"));
}

TEST_F(Installed, PkgConfigServesCAndCpp) {
  EXPECT_EQ(succeed({"sh", "-c",
                     "cc -std=c99 -Wall -Werror c/correct.c $(pkg-config --cflags --libs lemni-c) "
                     "&& ./a.out"}),
            "15 symbols corrected\n");
  EXPECT_THAT(
      succeed({"sh", "-c",
               "c++ -std=c++20 cpp/rdma_write.cpp $(pkg-config --cflags --libs lemni) && ./a.out"}),
      HasSubstr("PASS"));
  succeed({"sh", "-c", "test -f $(pkg-config --variable=svdir lemni-dpi)/lemni_pkg.sv"});
}

TEST_F(Installed, AUsersBuildInheritsNoOptionOfTheCompiler) {
  EXPECT_THAT(succeed({"pkg-config", "--cflags", "lemni"}), testing::Not(ContainsRegex(" -[fm]")));
  EXPECT_THAT(os::read_file(prefix / "lib/cmake/lemni/lemni-targets.cmake"),
              testing::Not(HasSubstr("COMPILE_OPTIONS")));
}

TEST_F(Installed, TheCLibraryShowsOnlyItsOwnFunctionsAndNeedsNoSimulator) {
  const std::string library = prefix / "lib/liblemni_c.so";
  std::istringstream symbols(
      succeed({"nm", "--dynamic", "--defined-only", "--just-symbols", library}));
  EXPECT_THAT(Words(std::istream_iterator<std::string>(symbols), {}),
              testing::AllOf(testing::Contains("lemni_close"),
                             testing::Each(testing::StartsWith("lemni_"))));
  EXPECT_THAT(succeed({"ldd", library}), testing::Not(ContainsRegex("verilated|systemc|mpi")));
}

TEST_F(Installed, TheProgramUsesItsOwnRtlAndTheUsersCache) {
  os::write_file(prefix / "share/lemni/rtl/common/ib_installed.sv",
                 "module ib_installed;\nendmodule\n");
  EXPECT_THAT(succeed({lemni, "export", "out", "--top", "ib_installed"}),
              HasSubstr("ib_installed"));
  EXPECT_FALSE(fs::is_empty(folder / "cache/lemni/designs"));
  EXPECT_THAT(succeed({"ldd", lemni}), HasSubstr(prefix));
}

TEST_F(Installed, IcarusChecksADesignWithItsVectors) {
  succeed({lemni, "vectors", "ib_rs_encoder", "--set", "N=544", "--set", "SYMBOLS=4", "--cycles",
           "0", "--out", "kp4"});
  EXPECT_THAT(
      succeed(
          {"sh", "-c",
           "cd kp4 && iverilog -DDUT=kp4_encoder bench.v ../vectors/kp4_encoder.v && vvp a.out"}),
      HasSubstr("PASS"));
}

using LongInstalled = Installed;

TEST_F(LongInstalled, TheScoreboardsNameTheCycleAndTheFieldOfAPlantedBug) {
  EXPECT_THAT(build_and_run("dpi", "bench"), HasSubstr("PASS"));
  for (const auto& [bug, message] :
       {std::pair{"+scrambler_bug", "ib_scrambler, cycle 21: data_o: design 0x"},
        {"+crc_bug", "packet 2, cycle 57: icrc: design 0x"}}) {
    const os::Outcome outcome = run({"build/bench", bug});
    EXPECT_NE(outcome.status, 0);
    EXPECT_THAT(outcome.output, HasSubstr(message));
  }
}

TEST_F(LongInstalled, AVirtualPlatformSendsMessages) {
  EXPECT_THAT(build_and_run("tlm", "platform"), HasSubstr("b heard hello"));
}

TEST_F(LongInstalled, AVerilatedPortTalksToTheModelsPortUnderSystemC) {
  EXPECT_THAT(build_and_run("systemc_port", "two_ports"), HasSubstr("PASS"));
}

TEST_F(LongInstalled, TheCpackArchiveRunsARegressionAndCutsDownABugInItsRtl) {
  succeed({"cpack", "--config", os::program_folder() / "CPackConfig.cmake", "-G", "TGZ", "-B",
           "packages"});
  succeed(
      {"sh", "-c",
       "rm -r moved && mkdir moved && tar -xf packages/*.tar.gz -C moved --strip-components=1"});
  EXPECT_THAT(succeed({lemni, "cosim", "--speed", "sdr", "--width", "1x", "--packets", "100"}),
              HasSubstr("PASS"));
  Words on_ranks =
      test::mpirun_command(2, lemni, {"regress", "regress/plan.toml", "--lines", "--json"});
  const auto clean = nlohmann::json::parse(succeed(on_ranks));
  EXPECT_EQ(clean["passed"], 6);
  EXPECT_GT(2 * clean["rtl_points"]["reached"].get<int>(), clean["rtl_points"]["all"]);
  EXPECT_LT(clean["rtl_points"]["reached"], clean["rtl_points"]["all"]);

  // This bug shows only on some VLs.
  const fs::path source = prefix / "share/lemni/rtl/link/crc/ib_icrc.sv";
  std::string text = os::read_file(source);
  const std::string masked = "data_i[s] | mask";
  os::write_file(source,
                 text.replace(text.find(masked), masked.size(), "data_i[s] | mask & ~64'h20"));
  const os::Outcome outcome = run({lemni, "regress", "regress/plan.toml", "--json"});
  ASSERT_EQ(outcome.status, 1) << outcome.output;
  const auto problem = nlohmann::json::parse(outcome.output)["problems"][0];
  EXPECT_THAT(problem["message"], testing::StartsWith("ib_icrc"));
  EXPECT_THAT(problem["command"], ContainsRegex("--packets [1-9] "));
  const os::Outcome again =
      run({lemni, "regress", "regress-results/" + problem["file"].get<std::string>(), "--out",
           "again"});
  EXPECT_EQ(again.status, 1);
  EXPECT_THAT(again.output, HasSubstr("ib_icrc"));
}

TEST_F(LongInstalled, TheDebianPackageNamesWhatItNeeds) {
  succeed({"cpack", "--config", os::program_folder() / "CPackConfig.cmake", "-G", "DEB", "-B",
           "packages"});
  EXPECT_THAT(succeed({"sh", "-c", "dpkg-deb --field packages/*.deb Depends"}),
              ContainsRegex("libfmt-dev.*libpcap"));
  succeed({"sh", "-c", "dpkg-deb --extract packages/*.deb root"});
  EXPECT_THAT(succeed({"root/usr/bin/lemni", "export", "out", "--top", "ib_fifo"}),
              HasSubstr("ib_fifo"));
  EXPECT_TRUE(fs::exists(folder / "cache/lemni/designs"));
}

// GCC 12.2 can miscompile such a copy; CMakeLists.txt says how.
TEST_F(LongInstalled, NoHeaderCopiesAnObjectByAligningItsDestination) {
  const auto aligned_copies = [this](const std::string& source) {
    os::write_file(folder / "copies.cpp", source);
    succeed(
        {"sh", "-c",
         "c++ -std=c++20 -O2 -fkeep-inline-functions -S copies.cpp $(pkg-config --cflags lemni)"});
    return succeed({"awk",
                    R"(/^_Z.*:$/ { name = $1; aligned = 0 } /andq\t\$-8, %/ { aligned = NR }
                       /rep movs/ && aligned && NR - aligned < 30 { print name } /rep / { aligned = 0 })",
                    "copies.s"});
  };
  std::string includes;
  for (const auto& file : fs::recursive_directory_iterator(prefix / "include/lemni")) {
    const std::string path = file.path();
    if (path.ends_with(".hpp") && !path.ends_with("-inl.hpp") &&
        file.path().parent_path().filename() != "systemc") {
      includes += "#include \"" + path + "\"\n";
    }
  }
  EXPECT_EQ(aligned_copies(includes), "");
#ifdef __x86_64__
  EXPECT_NE(aligned_copies("struct A { int a[107]; }; void f(A& a, A& b) { a = b; }"), "");
#endif
}

TEST_F(LongInstalled, TheServerBuildsAndRunsWithoutVerilator) {
  configure(os::source_root(), {"-DLEMNI_RTL=OFF", "-DLEMNI_RUNTIME=ON"});
  EXPECT_THAT(os::read_file(folder / "build/CMakeCache.txt"), testing::Not(HasSubstr("VERILATOR")));
  build("lemni");
  EXPECT_THAT(succeed({"build/lemni", "run", "star:2", "--", "ibv_devinfo"}),
              HasSubstr("PORT_ACTIVE"));
  EXPECT_THAT(run({"build/lemni", "run", "star:2", "--rtl", "host0", "--", "true"}).output,
              HasSubstr("no node can run as RTL"));
}

// It clones what is committed, not the files as they are.
TEST_F(LongInstalled, FetchContentGivesTheModelAloneOrTheWholeProgram) {
  fs::remove_all(prefix);
  configure("fetch", {"-DLEMNI_URL=file://" + os::source_root().string()});
  EXPECT_THAT(os::read_file(folder / "build/CMakeCache.txt"), testing::Not(HasSubstr("VERILATOR")));
  build("rdma_write");
  EXPECT_THAT(succeed({"build/rdma_write"}), HasSubstr("PASS"));
  configure("fetch", {"-DLEMNI_RTL=ON"});
  EXPECT_THAT(build("cosim"), HasSubstr("100 sent, 100 delivered"));
}

}  // namespace
}  // namespace lemni
