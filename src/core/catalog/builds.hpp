#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/model/capability.hpp"
#include "core/model/system.hpp"
#include "core/python/requirement.hpp"

// The official CUDA wheels of the frameworks. A package that is absent here, or newer, is unknown.
namespace cudafit::catalog {

// WSL2 takes Linux's wheels.
enum class Platform { linux_x86_64, linux_aarch64, windows };

Platform platform_of(const System& system);
// As the tables spell it: "linux", "aarch64", "windows".
std::string_view platform_word(Platform platform);

// Where a wheel gets NVIDIA's libraries.
enum class Libraries {
    none,     // it needs none, or uses torch's
    bundled,  // inside the wheel
    pinned,   // pip packages of exactly the build's versions
    ranged,   // pip packages of those versions or later ones of the same major
    toolkit,  // an installed toolkit and cuDNN
};

struct Build {
    std::string family;        // "torch", "torchvision", "torchaudio", "xformers", "tensorflow", "jax",
                               // "onnxruntime", "cupy", "paddle"
    std::string distribution;  // "cupy-cuda12x"
    std::string extras;        // "[and-cuda]"
    std::string version;       // "0.0.22.post7"
    std::string suffix;        // what its own index adds to the version: "+cu118", ".post112"
    std::string variant;       // "cu118"
    Platform platform = Platform::linux_x86_64;

    Version cuda;
    std::optional<Version> cudnn;
    std::optional<Version> cudnn_driver;  // on Linux, if the cuDNN that it pins needs more than its CUDA does
    std::vector<Target> targets;
    Version first_python;
    Version last_python;
    std::optional<Version> glibc;
    python::VersionRange numpy;        // "<2" for a build that cannot load under NumPy 2
    python::VersionRange torch;        // the torch that it goes with, if there is one beside it
    python::VersionRange other_torch;  // of a companion on torch's stable ABI: every torch that it can serve
    std::vector<std::string> also;     // requirements that its metadata should have had
    Libraries libraries = Libraries::none;

    bool on_pypi = false;      // as plain `version`, without the suffix
    std::string index;         // its own index in builds/indexes.tsv, if any
    std::string platform_tag;  // of its file there, where known
    std::string python_tag;    // of a file that serves every Python: "py3-none"

    std::string caution;  // why it is not offered while another will do: "uncertain", "reported", ...

    Version release() const { return Version::parse(version).value_or(Version{}); }
    // "torch 2.8.0+cu126".
    std::string label() const;
};

// "2.8.0+cu126" for torch's own packages. Others, whose versions have no such part, get "2.21.0 (cu125)".
std::string build_text(const std::string& name, const std::string& version, const std::string& variant);

// The family of a distribution ("tensorflow-gpu", "onnxruntime", "cupy-cuda11x"); empty if the tables know none.
std::string family_of(std::string_view distribution);

// Whether it has a table of builds, as torch and its companions do.
bool is_framework(std::string_view family);

// The families that one cannot do without: torch and torchvision for ultralytics.
std::vector<std::string> families_needed_by(std::string_view family);
// The distributions that hold a family's CPU-only build under the same import name: "onnxruntime".
std::vector<std::string> cpu_twins_of(std::string_view family);
// The name to ask for instead of such a distribution; empty if it is not one.
std::string gpu_name_for(std::string_view cpu_distribution);

// How a package outside the families bears on a plan.
struct Neighbour {
    enum class Role {
        none,
        on_torch,       // runs on whichever torch is there
        part_of_torch,  // each build of torch pins its own version of it
        conda_cuda,     // conda's name for the CUDA libraries
    };
    Role role = Role::none;
    std::vector<std::string> needs;  // families
};

// `extras` as in "[torch,vision]".
Neighbour neighbour_named(std::string_view distribution, std::string_view extras);

// The releases of NumPy that have wheels for a Python.
struct NumpyWheels {
    Version python;
    Version first;
    std::optional<Version> last;  // absent while new releases still serve it
};

// Oldest Python first.
const std::vector<NumpyWheels>& numpy_wheels();

// Oldest first.
const std::vector<Build>& builds_of(std::string_view family, Platform platform);

// The build of an installed package, by its version as published. "2.3.1+cu121" names its variant; plain "2.3.1"
// is what PyPI serves. Null if that is unknown or a CPU build.
const Build* find_build(std::string_view distribution, std::string_view version, Platform platform);

// The newest version of a family on any platform, beyond which nothing is known.
std::string newest_version(std::string_view family);

// The last series of TensorFlow with CUDA for native Windows.
Version last_tensorflow_for_windows();

struct TorchCompanions {
    Version torch;
    std::string torchvision;  // empty where none was released
    std::string torchaudio;
    std::optional<Version> last_python;      // of those two, where they stop before torch does
    python::VersionRange torchvision_takes;  // where they serve other releases of torch too
    python::VersionRange torchaudio_takes;
    std::string python_tag;

    std::string triton_windows;  // a series: "3.3"
};

// Oldest first.
const std::vector<TorchCompanions>& torch_companions();
const TorchCompanions* companions_of(const Version& torch);

// A release on PyPI of a package that is made for one release of torch, as vLLM is.
struct TiedRelease {
    std::string name;
    std::string version;
    std::string torch;
    python::VersionRange python;
    std::optional<Version> glibc;
    std::optional<Version> cuda;  // the major version, if it has GPU code of its own
    std::vector<Target> targets;
    std::vector<cudafit::python::Requirement> requirements;  // torch, and the others that bear on choosing it
};

// Oldest first.
std::vector<TiedRelease> tied_releases(std::string_view name, Platform platform);

// Whether this release fails beside NumPy 2; nothing if it is not in the tables.
std::optional<bool> needs_numpy_1(std::string_view distribution, std::string_view version, Platform platform);

}  // namespace cudafit::catalog
