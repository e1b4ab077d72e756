#include <fmt/format.h>
#include <gmock/gmock.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "tb/tools/fec/sweep.hpp"
#include "tests/fec/libfec_peer.hpp"
#include "tests/fec/rs_words.hpp"
#include "tests/support/environment.hpp"

namespace lemni::test {
namespace {

using channel::ErrorKind;
using fec::ReedSolomon;
using nlohmann::json;
using testing::HasSubstr;

template <class Symbol>
std::string hex_line(const std::vector<Symbol>& symbols) {
  return fmt::format("{:03x}\n", fmt::join(symbols, " "));
}

class FecCommand : public testing::Test {
 protected:
  os::Outcome run(const std::string& verb, const std::string& input,
                  const std::string& code = "544,514") {
    os::write_file(in_, input);
    return run_lemni({"fec", verb, "--code", code, in_, out_});
  }

  os::Outcome extrapolate(const std::string& histogram) {
    os::write_file(in_, histogram);
    return run_lemni({"fec", "sweep", "--code", "528,514", "--histogram", in_, "--json"});
  }

  Random random_{1};
  const os::ScratchFolder folder_;
  const std::string in_ = folder_ / "in";
  const std::string out_ = folder_ / "out";
};

TEST_F(FecCommand, EncodeWritesLibfecsCodewords) {
  std::string messages, codewords;
  for (int i = 0; i < 3; ++i) {
    const Word message = random_symbols(514, random_);
    std::vector<unsigned> word(message.begin(), message.end());
    word.resize(544);
    Libfec(544, 514).encode(word);
    messages += hex_line(message);
    codewords += hex_line(word);
  }
  EXPECT_EQ(run("encode", messages).status, 0);
  EXPECT_EQ(os::read_file(out_), codewords);
}

TEST_F(FecCommand, DecodeWritesTheMessagesAndNamesAnUncorrectableWord) {
  const Word sent = random_codeword(ReedSolomon(544, 514), random_);
  const Word lost = with_errors(sent, 16, random_);
  const auto message = [](const Word& word) {
    return hex_line(Word(word.begin(), word.end() - 30));
  };
  const std::string correctable = hex_line(with_errors(sent, 15, random_)) + hex_line(sent);
  EXPECT_EQ(run("decode", correctable).status, 0);

  const os::Outcome outcome = run("decode", correctable + hex_line(lost));
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.output, HasSubstr("words: 3, corrected: 1 (15 symbols), uncorrectable: 1"));
  EXPECT_THAT(outcome.output, HasSubstr("word 3"));
  EXPECT_EQ(os::read_file(out_), message(sent) + message(sent) + message(lost));
}

TEST_F(FecCommand, SymbolsAreReadAsUsersSaveThem) {
  using namespace std::string_literals;
  ASSERT_EQ(run("encode", "00a 3ff 001\n", "5,3").status, 0);
  const std::string expected = os::read_file(out_);
  for (const std::string& input : {"\xef\xbb\xbf"
                                   "A\r\n3FF\r\n\r\n1"s,
                                   "0xa, 0X3Ff;\t1,\n"s, "# 2 words\ra 3ff // 7\r\"01\""s,
                                   "\xff\xfe"
                                   "a\0 \0"
                                   "3\0f\0f\0\r\0\n\0"
                                   "1\0"s}) {
    EXPECT_EQ(run("encode", input, "RS(5, 3)").status, 0) << input;
    EXPECT_EQ(os::read_file(out_), expected) << input;
  }
}

TEST_F(FecCommand, BadInputIsNamedAndLeavesTheOutputAlone) {
  os::write_file(out_, "precious");
  for (const auto& [input, code, message] : std::vector<std::array<const char*, 3>>{
           {"1 2\r\n\r\n400", "5,3", "line 3: '400' is not"},
           {"1 2 3g", "5,3", "'3g' is not"},
           {"1 2 -1", "5,3", "'-1' is not"},
           {"1 2 100000001", "5,3", "'100000001' is not"},
           {"1 2 3 4", "5,3", "holds 4 symbols, but RS(5,3) needs whole messages of 3"},
           {"", "rs544", "holds 0 symbols, but RS(544,514)"},
           {"1 2 3", "fire", "528,514"},
           {"1 2 3", "3,5", "no code RS(3,5)"}}) {
    const os::Outcome outcome = run("encode", input, code);
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.output, HasSubstr(message));
  }
  EXPECT_EQ(os::read_file(out_), "precious");
}

TEST_F(FecCommand, ASweepWritesItsChartAndItsFiguresAndRepeatsWithItsSeed) {
  const std::vector<std::string> command{"fec",       "sweep",   "--code", "528,514", "--ber",
                                         "2e-4,1e-3", "--words", "5000",   "--svg",   in_,
                                         "--csv",     out_,      "--json"};
  const os::Outcome outcome = run_lemni(command);
  ASSERT_EQ(outcome.status, 0) << outcome.output;
  const json points = json::parse(outcome.output)["points"];
  EXPECT_EQ(points[0]["words"], 5000);
  EXPECT_EQ(points[1]["words_failed"], 200);
  EXPECT_THAT(os::read_file(in_), testing::AllOf(HasSubstr("<polyline"), HasSubstr("<circle"),
                                                 testing::Not(HasSubstr("nan"))));
  EXPECT_THAT(os::read_file(out_), HasSubstr("\n528,514,0.001,"));
  EXPECT_EQ(run_lemni(command).output, outcome.output);
}

TEST_F(FecCommand, AGeometricHistogramExtrapolatesToItsSum) {
  const os::Outcome clean = extrapolate("0 9999888900\n1 100000\n2 10000\n3 1000\n4 100\n");
  ASSERT_EQ(clean.status, 0) << clean.output;
  EXPECT_NEAR(json::parse(clean.output)["extrapolated"].get<double>() / (1e-12 / 0.9), 1, 1e-9);
  EXPECT_EQ(extrapolate("Port 1\r\nBin;Words\r\nBIN0: 9999888900\r\nBin "
                        "2;10000\r\nbin1,1E+05\r\n3\t1000\r\n4.0 100.0\r\n5 0")
                .output,
            clean.output);
}

TEST_F(FecCommand, AHistogramThatCannotBeTrustedIsRefused) {
  for (const auto& [histogram, message] : std::vector<std::array<const char*, 2>>{
           {"0 1,000,000\n1 100\n2 10", "line 1: a row is two whole numbers"},
           {"0 90000\n1 1.000\n2 10", "line 2: a row is two whole numbers"},
           {"0 9000\n1 100\n1 10", "bin 1 comes twice"},
           {"0 9000\n1 100\n2 10\n15 0", "is --code right"},
           {"1 100\n2 10", "no row for bin 0"},
           {"0 9000\n1 100\n2 1", "no tail"},
           {"0 9000\n1 100\n2 200", "no tail"}}) {
    const os::Outcome outcome = extrapolate(histogram);
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.output, HasSubstr(message));
  }
}

TEST(Analytic, RandomErrorsGiveTheBinomialTail) {
  const ReedSolomon code(544, 514);
  for (const double ber : {1e-6, 2e-4, 3e-3}) {
    const double wrong = 1 - std::pow(1 - ber, 10);
    double words = 0, symbols = 0;
    for (int i = 16; i <= 544; ++i) {
      const double chance = std::exp(std::lgamma(545) - std::lgamma(i + 1) - std::lgamma(545 - i) +
                                     i * std::log(wrong) + (544 - i) * std::log1p(-wrong));
      words += chance;
      symbols += chance * i / 544;
    }
    const fec::Prediction prediction = fec::predict(code, {.ber = ber}, 2);
    EXPECT_NEAR(prediction.word_error_ratio() / words, 1, 1e-6);
    EXPECT_NEAR(prediction.ber_after / (symbols * ber / wrong), 1, 1e-6);
    EXPECT_NEAR(fec::ber_before(code, {}, 1, prediction.ber_after) / ber, 1, 1e-3);
  }
}

TEST(Sweep, AgreesWithTheAnalyticCurveOnEveryChannelAndWithNoOther) {
  const fec::Experiment experiments[] = {
      {{ErrorKind::random, 2e-3}},         {{ErrorKind::burst, 5e-3, 0.8}},
      {{ErrorKind::burst, 8e-3, 0.95}, 2}, {{ErrorKind::pam4, 2e-3, 0}},
      {{ErrorKind::pam4, 3e-3, 0.75}},     {{ErrorKind::pam4, 3e-3, 0.75}, 2}};
  for (const ReedSolomon& code : {ReedSolomon(544, 514), ReedSolomon(271, 257)}) {
    for (fec::Experiment experiment : experiments) {
      SCOPED_TRACE(testing::Message()
                   << code.n() << " " << experiment.model.ber << " " << experiment.interleave);
      experiment.enough_failures = 1500;
      fec::Measurement point = fec::measure(code, experiment);
      EXPECT_TRUE(point.agrees());
      EXPECT_NEAR(point.measured_ber / point.ber, 1, 0.04);
      EXPECT_NEAR(point.ber_after.value / point.analytic.ber_after, 1, 0.12);
      EXPECT_NEAR(point.histogram[code.t()] / point.words / point.analytic.shares[code.t()], 1,
                  0.15);
      experiment.model.ber *= 1.2;
      point.analytic = fec::predict(code, experiment.model, experiment.interleave);
      EXPECT_FALSE(point.agrees());
    }
  }
}

TEST(Statistics, IntervalsAreClopperPearsons) {
  const fec::Estimate some = fec::estimate_ratio(5, 20);
  EXPECT_NEAR(some.low, 0.08657, 1e-5);
  EXPECT_NEAR(some.high, 0.49105, 1e-5);
  EXPECT_NEAR(fec::estimate_ratio(0, 1'000'000).high, -std::log(0.025) / 1e6, 1e-10);
  EXPECT_NEAR(fec::estimate_ratio(10, 10).low, std::pow(0.025, 0.1), 1e-6);
}

TEST(Statistics, ExtrapolationFromATenthOfAFailureIsNearTheTruthOnEveryChannel) {
  const ReedSolomon code(528, 514);
  for (const channel::ErrorModel model : {channel::ErrorModel{ErrorKind::random, 2e-5},
                                          {ErrorKind::burst, 2e-5, 0.5},
                                          {ErrorKind::pam4, 1e-5, 0.75}}) {
    const fec::Prediction truth = fec::predict(code, model);
    std::vector<double> words = truth.shares;
    for (double& count : words) count = std::round(count * 0.1 / truth.word_error_ratio());
    const std::optional<fec::TailFit> fit = fec::fit_tail(words, code.t());
    ASSERT_TRUE(fit);
    EXPECT_THAT(fit->beyond_t.value / truth.word_error_ratio(),
                testing::AllOf(testing::Ge(0.5), testing::Le(10)));
  }
}

}  // namespace
}  // namespace lemni::test
