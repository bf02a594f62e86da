#pragma once

#include <string>
#include <vector>

#include "core/base/message.hpp"
#include "gpu/readings.hpp"

namespace cudafit::gpu {

// One thing that `test` or `bench` tries on one GPU, and how it went.
struct Check {
    enum class End { skipped, passed, wrong_result, nan, hung, crashed, failed, overheated };

    std::string name;
    int gpu = 0;
    std::optional<int> peer;
    bool names_package = false;  // `name` is a Python package's, not one of ours

    End end = End::skipped;
    Message detail;  // what was done, or what went wrong; its arguments are plain text
    std::string call;
    std::optional<int> error;
    std::string output;  // what a failing compiler, library or framework wrote
    Reading value;       // bytes or operations a second; nanoseconds for a latency
    Readings readings;   // taken under load
    std::int64_t milliseconds = 0;

    bool passed() const { return end == End::passed; }
    bool went_wrong() const { return end != End::passed && end != End::skipped; }
    bool tests_library() const { return name.starts_with("cublas") || name == "cudnn"; }
    // With our own code alone, so that a failure is the card's or the driver's.
    bool tests_gpu() const { return !names_package && !tests_library() && name != "nvcc" && name != "python"; }
    // "wrong-result"
    std::string end_name() const;

    static Check ended(End how, Message what) { return {.end = how, .detail = std::move(what)}; }
    static Check pass(Message what = {}) { return ended(End::passed, std::move(what)); }

    // Only the outcome travels: the parent knows what it asked for.
    Record outcome() const;
    void take_outcome(const Record& record);
};

// "memory:0,peer:0:1", to tell a child what to do.
std::string plan_text(const std::vector<Check>& checks);
std::vector<Check> parse_plan(std::string_view text);

}  // namespace cudafit::gpu
