#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/version.hpp"

// Libraries that are known by name, and how frameworks load them: data/binaries/.
namespace cudafit::catalog {

// "*" matches any text.
bool matches_pattern(std::string_view text, std::string_view pattern);

struct Component {
    // `essential` is NVIDIA's too. `host` is in the process or the system already. `windows` is part of some editions.
    enum class Kind { nvidia, essential, driver, torch, host, windows, system };
    struct Number {
        Version first_cuda;
        std::string text;
    };

    std::string name;
    Kind kind = Kind::system;
    std::string linux_stem;
    std::string windows_pattern;
    std::vector<Number> numbers;
    std::string pip;
    std::string conda;
    std::string debian;
    std::string advice;  // a message key

    bool is_nvidia() const { return kind == Kind::nvidia || kind == Kind::essential; }
    bool is_cudnn() const { return name.starts_with("cudnn"); }
    // Empty if NVIDIA publishes no wheel of it for this CUDA.
    std::string pip_package(int cuda_major) const;
    // Its file under this CUDA release, or under the last of a bare major: "libcufft.so.11", "cufft64_11.dll".
    // Empty if unknown.
    std::string file_for(const Version& cuda, bool windows) const;
};

// By file name, of either system; null if unknown.
const Component* component_of(std::string_view file);
const Component* component_named(std::string_view name);
bool is_of_kind(std::string_view file, Component::Kind kind);
bool is_nvidia_library(std::string_view file);

// The number in a library's name: "11.0" of libcudart.so.11.0, "110" of cudart64_110.dll.
std::string number_in_name(std::string_view file);
// The CUDA release, or only its major version, that a library's name stands for. Nothing if several majors share it.
std::optional<Version> cuda_of_library(std::string_view file);

// One row of loading.tsv, which explains the fields.
struct Loading {
    std::vector<std::string> packages;
    bool windows = false;
    Version from;
    std::vector<std::string> on_import;
    std::vector<std::string> for_gpu;
    std::vector<std::string> main;
    std::vector<std::string> opens;
    std::vector<std::string> preloads;
    std::vector<std::string> looks_in;

    // The entry of `main` that a file is, with or without a version after its name; empty if it is none.
    std::string_view main_named(std::string_view file) const;
};

// Null for a package that is not known by name.
const Loading* loading_of(std::string_view package, const std::optional<Version>& version, bool windows);
// Whether some framework keeps its own kernels in a file of this name.
bool is_main_library(std::string_view file);

}  // namespace cudafit::catalog
