#include "gpu/suites/framework_checks.hpp"

#include <algorithm>

#include "core/base/data_files.hpp"
#include "core/base/paths.hpp"
#include "core/catalog/libraries.hpp"

namespace cudafit::gpu {
namespace {

struct Framework {
    std::string module;
    std::vector<std::string> packages;  // a final "*" matches any ending; the first that is installed counts
    bool usually_cpu_only = false;      // so that a build without GPU code is no failure
};

const std::vector<Framework>& known_frameworks() {
    static const std::vector<Framework> frameworks{
        {"torch", {"torch"}},
        {"tensorflow", {"tensorflow-gpu", "tensorflow", "tf-nightly"}},
        {"jax", {"jax"}},
        {"cupy", {"cupy", "cupy-cuda*"}},
        {"paddle", {"paddlepaddle-gpu", "paddlepaddle"}},
        {"onnxruntime", {"onnxruntime-gpu", "onnxruntime"}, true},
        {"cv2", {"opencv-contrib-python*", "opencv-python*"}, true},
        {"llama_cpp", {"llama-cpp-python"}, true},
    };
    return frameworks;
}

const Package* package_of(const Framework& framework, const PythonEnvironment& environment) {
    for (const std::string_view pattern : framework.packages) {
        const auto matches = [pattern](const Package& package) {
            return catalog::matches_pattern(package.name, pattern);
        };
        const auto found = std::ranges::find_if(environment.packages, matches);
        if (found != environment.packages.end()) return &*found;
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
    for (const Framework& framework : known_frameworks()) {
        const Package* package = package_of(framework, environment);
        if (package == nullptr) continue;
        const Check planned{.name = package->name, .gpu = ordinal, .detail = Message{"gpu.cpu-only-package"}};
        const bool for_gpu =
            !framework.usually_cpu_only || package->gpu_build == true || package->name.ends_with("-gpu");
        const std::vector<std::string> command{environment.interpreter, "-c",
                                               std::string(asset("programs/frameworks.py")), framework.module,
                                               std::to_string(ordinal)};
        checks.push_back(for_gpu ? run_program_check(planned, command, interpreter_child(environment), on_progress)
                                 : planned);
    }

    return checks;
}

}  // namespace cudafit::gpu
