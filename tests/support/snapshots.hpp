#pragma once

#include <gtest/gtest.h>

#include <initializer_list>
#include <string>
#include <string_view>

namespace cudafit {
struct Diagnosis;
struct Snapshot;
}  // namespace cudafit

// Small snapshots for tests. A fact is some members of a saved snapshot, without the braces: "building": true.
namespace cudafit::test {

using Texts = std::initializer_list<std::string_view>;

// Later facts add to objects and lists, and replace other values; null makes one unknown again. Throws at a key or
// word that the format lacks, so that a typo cannot make a rule keep quiet.
Snapshot snapshot_of(Texts facts);

// Whether the findings are exactly these, in this order and with consequences in braces:
// "error[library-shadowed] torch {error[cudnn-version-mismatch] torch}, note[no-gpu] gpu".
// Each of `mentions` must be in their English sentences or evidence.
testing::AssertionResult reports(const Diagnosis& diagnosis, std::string_view findings, Texts mentions = {});
// The same for what all the rules make of the facts.
testing::AssertionResult raises(Texts facts, std::string_view findings, Texts mentions = {});
testing::AssertionResult raises_nothing(Texts facts);

// Common facts. `more` holds further members of the record, which replace those of the same name.

// On a probed machine, what is not listed is not there.
inline constexpr std::string_view probed_linux =
    R"("complete": true, "system": {"os": "linux", "architecture": "x86_64"})";
inline constexpr std::string_view probed_windows = R"("complete": true, "system": {"os": "windows", "version": "10"})";
inline constexpr std::string_view building = R"("building": true)";

// One that is only known to be there. That of capability 8.6 is named Card86.
std::string gpu(std::string_view capability, std::string_view more = "");
std::string working_gpu(std::string_view capability, std::string_view more = "");
// One of which nothing else is known.
std::string driver_numbered(std::string_view version);
std::string working_driver(std::string_view version, std::string_view cuda);
std::string failing_driver(int error, std::string_view more = "");
// Probed Linux with one working GPU and its driver.
std::string pc(std::string_view capability = "8.6", std::string_view driver = "550.54.14",
               std::string_view cuda = "12.4");
// Probed Windows 10 with a working GPU of capability 8.6.
std::string windows_pc();
std::string windows_version(std::string_view version);
std::string glibc(std::string_view version);
std::string variable(std::string_view name, std::string_view value);
// In /opt/cuda-VERSION, with an nvcc. `selectors` are words, as are `targets` below.
std::string toolkit(std::string_view version, std::string_view selectors = "PATH", std::string_view more = "");
// The default one.
std::string compiler(std::string_view family, std::string_view version, std::string_view more = "");
// An active venv of Python 3.11 in /env.
std::string environment(Texts packages, std::string_view more = "");

// Records for the lists of an environment and of a package.

std::string package(std::string_view name, std::string_view version, std::string_view more = "");
std::string gpu_package(std::string_view name, std::string_view version, std::string_view cuda,
                        std::string_view targets = "", std::string_view more = "");
// An ELF file.
std::string binary(std::string_view path, std::string_view more = "");

// Members for `more`.

std::string binaries(Texts records);
// Lines of Requires-Dist.
std::string needing(Texts requirements);
// The GPU code of a file whose containers all hold these targets.
std::string kernels(std::string_view targets, std::string_view ptx_isa = "");

}  // namespace cudafit::test
