#pragma once

#include <future>
#include <map>

#include "core/model/snapshot.hpp"
#include "gpu/inventory.hpp"
#include "gpu/runner.hpp"

namespace cudafit::gpu {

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
