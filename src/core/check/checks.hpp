#pragma once

#include <functional>
#include <vector>

#include "core/model/finding.hpp"
#include "core/model/snapshot.hpp"

// The rules about the machine and about packages known by name, each in the file of its name.
namespace cudafit::check {

// Why CUDA does not start, if it does not: at most one root cause.
void check_driver(const Snapshot& snapshot, std::vector<Finding>& findings);
// Each GPU against the driver, and its test kernel.
void check_gpus(const Snapshot& snapshot, std::vector<Finding>& findings);
void check_variables(const Snapshot& snapshot, std::vector<Finding>& findings);
// Which toolkit is selected, and whether it suits the GPUs, the driver and the frameworks.
void check_toolkits(const Snapshot& snapshot, std::vector<Finding>& findings);
void check_host_compiler(const Snapshot& snapshot, std::vector<Finding>& findings);
void check_cudnns(const Snapshot& snapshot, std::vector<Finding>& findings);
void check_cpu_builds(const Snapshot& snapshot, std::vector<Finding>& findings);
// Companions, NumPy and Python against what each package was built for.
void check_package_versions(const Snapshot& snapshot, std::vector<Finding>& findings);

// Whether each package has code for each GPU, and a driver that can run it. A package without binaries is judged by
// its declared `targets` and `cuda`.
void check_gpu_code(const Snapshot& snapshot, std::vector<Finding>& findings);
// What goes wrong on Windows alone. Runs after the common rules, whose findings it may explain or give a fix.
void check_windows(const Snapshot& snapshot, std::vector<Finding>& findings);

// `check_gpu_code` for one package. `lesser` is the severity of a gap in a file that the package can do without.
std::vector<Finding> judge_gpu_code(const Snapshot& snapshot, const Package& package, Severity lesser);

inline Finding make_note(FindingId id, Layer layer, std::string subject, Message message, std::vector<Fix> fixes = {}) {
    return {id, Severity::note, layer, std::move(subject), {}, std::move(message), {}, std::move(fixes)};
}

// A GPU's name, or its compute capability where only that is known.
std::string gpu_subject(const Gpu& gpu);
// "gcc 12.2.0", "MSVC 19.39".
std::string compiler_label(const Compiler& compiler);
// The step that takes the entries for which `unwanted` holds off a list such as LD_LIBRARY_PATH.
Action without_entries(const Snapshot& snapshot, const std::string& variable,
                       const std::function<bool(const std::string&)>& unwanted);

}  // namespace cudafit::check
