#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/result.hpp"
#include "system/environment.hpp"

namespace cudafit {

enum class Stream { output, errors };

struct Launch {
    // No shell is involved. A name without a folder is looked for on the PATH of `variables`.
    std::vector<std::string> command;
    std::optional<Variables> variables;  // ours if absent
    std::string folder;                  // ours if empty
    bool shares_input = false;           // otherwise its input is empty
    std::optional<std::chrono::milliseconds> time_limit;
    std::optional<std::chrono::milliseconds> silence_limit;  // the longest it may go without writing
    // Gets output as it comes, in pieces of any size, and nothing is kept in the Outcome. False stops the child.
    std::function<bool(Stream, std::string_view)> on_output;
};

struct Outcome {
    enum class End { exited, crashed, timed_out, stopped };
    End end = End::exited;
    int status = 0;  // as a shell reports it: 128 + the signal after a crash; the NTSTATUS on Windows
    std::string output;
    std::string errors;

    bool succeeded() const { return end == End::exited && status == 0; }
};

// Runs a child that cannot outlive us, reading what it writes. Fails only if it cannot be started.
Result<Outcome> run_captured(const Launch& launch);
// Runs a child on our own terminal and returns its status. Limits and `on_output` do not apply.
Result<int> run_attached(const Launch& launch);
// As run_attached, but becomes the child where the system can, and then does not return.
Result<int> become(const Launch& launch);

// The program that a shell would start for `name`, trying PATHEXT on Windows.
std::optional<std::string> find_program(const std::string& name, const Variables& variables);

}  // namespace cudafit
