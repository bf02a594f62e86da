#pragma once

#include <future>
#include <map>

#include "core/model/snapshot.hpp"
#include "gpu/inventory.hpp"
#include "gpu/runner.hpp"

// The checks that other programs do: Python's frameworks, and what nvcc compiles.
namespace cudafit::gpu {

// A checked GPU operation in each framework of the environment, each in its own interpreter. A check is named after
// its package; without any there is one skipped check, "python".
std::vector<Check> check_frameworks(const PythonEnvironment& environment, int ordinal, const OnProgress& on_progress);

// The selected nvcc compiles a small program for each kind of GPU, in the background and in a temporary folder.
class CompilerCheck {
public:
    CompilerCheck(const Snapshot& snapshot, const Inventory& inventory);
    CompilerCheck(const CompilerCheck&) = delete;
    CompilerCheck& operator=(const CompilerCheck&) = delete;
    ~CompilerCheck();

    // Waits for the program, then runs it on the card.
    Check run(const Card& card, const OnProgress& on_progress) const;

private:
    Check compile(Capability capability) const;
    std::string program_for(Capability capability) const;

    std::vector<std::string> nvcc_;
    std::string version_;
    std::string folder_;
    Message reason_to_skip_;
    std::map<Capability, std::shared_future<Check>> compilations_;
};

}  // namespace cudafit::gpu
