#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/version.hpp"
#include "core/python/version_range.hpp"

// Libraries that are known by name, and how frameworks load them: data/binaries/.
namespace cudafit::catalog {

// "*" matches any text.
bool matches_pattern(std::string_view text, std::string_view pattern);
bool matches_any(std::string_view text, const std::vector<std::string>& patterns);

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
    std::vector<std::string> symbols;  // patterns
    std::vector<std::string> pip;
    std::string conda;
    std::string debian;
    std::string advice;  // a message key

    bool is_nvidia() const { return kind == Kind::nvidia || kind == Kind::essential; }
    bool is_cudnn() const { return name.starts_with("cudnn"); }
    bool is_compiler() const { return name == "nvrtc" || name == "nvvm"; }
    // Empty if NVIDIA publishes no wheel of it for this CUDA.
    std::string pip_package(int cuda_major) const;
    // Where that wheel puts it, below site-packages.
    std::string wheel_folder(int cuda_major, bool windows) const;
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
    std::vector<std::string> preloads;
    std::vector<std::string> looks_in;

    // The entry of `main` that a file is, with or without a version after its name; empty if it is none.
    std::string_view main_named(std::string_view file) const;
};

// Null for a package that is not known by name.
const Loading* loading_of(std::string_view package, const std::optional<Version>& version, bool windows);
// Whether some framework keeps its own kernels in a file of this name.
bool is_main_library(std::string_view file);

// One row of opening.tsv, which explains the fields.
struct Opening {
    enum class Compiles { nothing, machine_code, ptx, linked };
    enum class Wheels { as_loaded, found, variable };
    struct Opened {
        std::string component;
        std::optional<Version> least;
        bool for_feature = false;
    };

    std::vector<std::string> packages;
    std::string system;
    Version from;
    std::vector<Opened> opens;  // with `features`
    std::string unchecked_if;
    std::vector<std::string> searches;
    Compiles compiles = Compiles::nothing;
    std::vector<std::string> cudnn_for;
    bool imports_torch = false;
    Wheels wheels = Wheels::as_loaded;
    std::vector<std::string> brings;
    std::string yields_to;

    // From searches.tsv; none where the component is left to the loader.
    std::vector<std::string> places_of(std::string_view component, bool windows) const;
};

// Without any fields for a package that opens nothing by name, as far as is known.
const Opening& opening_of(std::string_view package, const std::optional<Version>& version, bool windows);
// The first later release of its major version that does without cuDNN's parts.
std::optional<Version> release_without_cudnn(std::string_view package, const Version& version);

// One row of variants.tsv, which explains the fields.
struct Variants {
    std::string package;
    Version from;
    std::string file;
    std::string variable;
    bool takes_nearest = false;
    std::optional<Version> offer;
    std::vector<Version> cudas;
    python::VersionRange torch;
    std::optional<Version> python;
};

// The newest first.
const std::vector<Variants>& all_variants();
// Null for any other package.
const Variants* variants_of(std::string_view package, const std::optional<Version>& version);

// What parts.tsv, which explains the fields, says of one package.
struct Part {
    std::string name;
    std::optional<Version> hollow;
    bool only_if_declared = false;
    bool partly = false;
};

std::optional<Part> part_of(std::string_view package, const std::optional<Version>& version);
// Whether the lack of `required` is told by the rule for parts, and so needs no other.
bool is_part_of(std::string_view package, const std::optional<Version>& version, std::string_view required);

}  // namespace cudafit::catalog
