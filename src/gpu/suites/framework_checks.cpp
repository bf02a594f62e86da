#include "core/base/data_files.hpp"
#include "core/base/lists.hpp"
#include "core/base/paths.hpp"
#include "core/catalog/libraries.hpp"
#include "core/catalog/table.hpp"
#include "gpu/suites/program_checks.hpp"

namespace cudafit::gpu {
namespace {

const Package* package_of(const catalog::Row& framework, const PythonEnvironment& environment) {
    for (const auto& pattern : framework.list("packages")) {
        const auto matches = [&](const Package& package) { return catalog::matches_pattern(package.name, pattern); };
        if (const Package* found = find_first(environment.packages, matches)) return found;
    }
    return nullptr;
}

Child interpreter_child(const PythonEnvironment& environment) {
    // An import from a cold disk, or compiling a build's PTX, takes minutes.
    Child child{.silence_limit = 20 * call_limit()};
    // JAX and TensorFlow would otherwise take nearly all of the GPU's memory.
    child.variables["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false";
    child.variables["TF_FORCE_GPU_ALLOW_GROWTH"] = "true";
    child.variables["PYTHONIOENCODING"] = "utf-8";
    // What activating the environment would do for its DLLs.
    if (on_windows && environment.kind == PythonEnvironment::Kind::conda) {
        child.variables["PATH"].insert(
            0, join_path(environment.prefix, "Library/bin") + ";" + join_path(environment.prefix, "bin") + ";");
    }
    return child;
}

}  // namespace

std::vector<Check> check_frameworks(const PythonEnvironment& environment, int ordinal, const OnProgress& on_progress) {
    std::vector<Check> checks;
    const catalog::Table frameworks(asset("programs/frameworks.tsv"));
    for (const auto& framework : frameworks) {
        const Package* package = package_of(framework, environment);
        if (package == nullptr) continue;
        Check check{.name = package->name, .gpu = ordinal, .names_package = true};
        check.detail = Message{"gpu.cpu-only-package"};
        if (!framework.yes("usually_cpu_only") || package->gpu_build == true || package->name.ends_with("-gpu")) {
            const std::vector<std::string> command{environment.interpreter, "-c",
                                                   std::string(asset("programs/frameworks.py")),
                                                   framework.text("module"), std::to_string(ordinal)};
            check = run_program_check(check, command, interpreter_child(environment), on_progress);
        }
        checks.push_back(check);
    }
    if (checks.empty()) checks.push_back({.name = "python", .gpu = ordinal, .detail = Message{"gpu.no-framework"}});
    return checks;
}

}  // namespace cudafit::gpu
