// What tests need from outside their own process.
#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <string>
#include <vector>

#include "cmodel/os/system.hpp"

namespace lemni::test {

/// A file of the outside test data, such as "captures/infiniband-erf.pcap".
std::filesystem::path outside_data(const std::string& name);

/// Whether the outside test data is there. Under CI, its absence also fails the test.
bool has_outside_data();

/// The path of the `lemni` program.
std::string lemni_program();

/// Runs the `lemni` program.
os::Outcome run_lemni(std::vector<std::string> arguments);

}  // namespace lemni::test

#define REQUIRE_OUTSIDE_DATA() \
  if (!lemni::test::has_outside_data()) GTEST_SKIP() << "set LEMNI_OUTSIDE_DATA to run this test"
