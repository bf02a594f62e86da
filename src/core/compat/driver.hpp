#pragma once

#include <optional>

#include "core/compat/machine.hpp"
#include "core/compat/verdict.hpp"
#include "core/model/needs.hpp"

namespace cudafit::compat {

// Whether the driver runs programs of this CUDA: `degraded` by minor-version compatibility. The runtime asks the
// driver for its CUDA version and not for its build number, and so does this.
Answer driver_runs(const Machine& machine, const Version& cuda);
inline bool fully_supports(const Machine& machine, const Version& cuda) {
    return driver_runs(machine, cuda) <= Answer::unknown;
}
// The same with the reason, and with what the packing of the code asks. `limit` is the driver that would do.
Verdict judge_driver(const Needs& needs, const Machine& machine);
// The oldest driver on which it runs: on `gpu` if one is given, else wherever it has machine code.
std::optional<Version> lowest_driver_for(const Needs& needs, Os os, std::optional<Capability> gpu = std::nullopt);
// The oldest that compiles this version of PTX.
std::optional<Version> driver_for_ptx(const Version& isa, Os os);
// Whether the GPU takes that flavour of kernel module, open or proprietary.
bool module_suits(const KernelModule& module, Capability gpu);
// Whether it is at least this Linux driver, or runs that one's CUDA. Windows' drivers are not judged.
bool reaches_driver(const Machine& machine, const Version& linux_driver);
// Whether a forward-compatibility package lets the driver run a later CUDA than its own.
bool uses_forward_compatibility(const Machine& machine);
// `degraded` if so.
Verdict judge_forward_compatibility(const Machine& machine);

// The oldest driver branch that knows the system and all the GPUs.
int first_driver_branch(const Machine& machine);
// Whether the machine's driver can drive this GPU on its system. `limit` is the first or the last branch that can.
Verdict judge_branch(const Gpu& gpu, const Machine& machine);
// The same for all the GPUs together.
Verdict judge_branch(const Machine& machine);

}  // namespace cudafit::compat
