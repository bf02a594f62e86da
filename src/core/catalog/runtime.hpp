#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/model/python.hpp"

// What packages ask for once a program runs: the tables of data/runtime.
namespace cudafit::catalog {

// The packages that a row is about.
struct PackageFilter {
    std::vector<std::string> names;  // each may end in "*"
    python::VersionRange versions;

    bool matches(const Package& package) const;
    // The first that is installed; null if none is.
    const Package* find_in(const PythonEnvironment& environment) const;
};

// A feature of a package, and what it takes beyond the package's own files.
struct RuntimeUse {
    PackageFilter user;
    std::string system;   // "linux", "windows", or empty for both
    std::string feature;  // "torch.compile"; empty if it is the whole package
    // Of: triton, ninja, cc, cxx, python-h, nvcc, nvcc-of-torch (of torch's major version) and shm.
    std::vector<std::string> needs;
    std::vector<std::string> may_need;    // only for some programs
    std::vector<std::string> conditions;  // "name": that package is installed too; "!name": it is not
};

const std::vector<RuntimeUse>& runtime_uses();

// The series of Triton that a release of torch was made for: 3.2.
std::optional<Version> triton_series_of(const Version& torch, bool windows);

// A feature of newer GPUs, and the packages that would use it.
struct GpuFeature {
    std::string name;  // the end of a message's key: "bf16"
    Capability least;
    PackageFilter wanted_by;
};

const std::vector<GpuFeature>& gpu_features();

// How a package reads a variable. The row objects to each item of the value that `about` matches and `accepted` does
// not.
struct VariableRule {
    // `options`: commas outside brackets, spaces dropped. `flags`: words, up to the first without a leading "-".
    enum class Items { whole, commas, options, flags };
    // Gravest first. `fails`: the package does. `fails_on_gpu`: its CUDA build does. `off`: it refuses the GPU.
    // `feature`: a part of it fails. `cpu`: it stays on the CPU. `alias`: the variable is read in the place of
    // `instead` while that is unset.
    enum class Effect { fails, fails_on_gpu, off, feature, cpu, ignored, alias };

    PackageFilter reader;  // "python" is the interpreter
    std::vector<std::string> variables;
    std::vector<std::string> conditions;  // "$NAME": that variable is set too; "!name": no such package is installed
    Items items = Items::whole;
    std::string about;  // RE2, as is `accepted`, which may hold {module} for any module that is installed
    std::string accepted;
    // With these, the row objects only to what the probe could not find in the first of the files that exists.
    std::vector<std::string> look_in;
    Effect effect = Effect::fails;
    std::vector<std::string> examples;
    std::string instead;  // of an item that it objects to
};

const std::vector<VariableRule>& variable_rules();

}  // namespace cudafit::catalog
