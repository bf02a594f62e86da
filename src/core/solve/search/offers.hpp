#pragma once

#include <bitset>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/catalog/builds.hpp"
#include "core/catalog/projects.hpp"
#include "core/solve/request/wishes.hpp"
#include "core/solve/search/toolkit_choice.hpp"

namespace cudafit::solve {

// Bit N stands for Python 3.N.
using PythonSet = std::bitset<64>;
// Bit N stands for catalog::cuda_versions()[N].
using ToolkitSet = std::bitset<128>;

// One way to grant a wish: an official wheel, a release of a project, or, with neither, the toolkit or cuDNN itself.
struct Offer {
    std::string family;
    std::string version;
    const catalog::Build* build = nullptr;
    std::optional<catalog::ProjectRelease> project;

    PythonSet pythons = ~PythonSet{};
    std::optional<ToolkitSet> toolkits;         // those that will do, if it needs one
    std::optional<python::VersionRange> cudnn;  // if it needs an installed one
    bool compiles = false;                      // needs nvcc, not only the toolkit's libraries
    bool takes_numpy_1 = true;
    bool takes_numpy_2 = true;
    bool native = true;                   // false: some GPU must compile its PTX at load time
    bool takes_other_torch = false;       // a companion that was asked for by version, and serves several torches
    std::optional<Version> cudnn_driver;  // what NVIDIA requires for the cuDNN that it pins
    bool cudnn_outruns_driver = false;
    bool unofficial_on_system = false;  // such a build is taken only if it is
    bool pinned = false;                // asked for by version

    const std::string& caution() const;
    // "torch 2.8.0+cu126".
    std::string label() const;
};

// Every offer within the wish's versions on the machine's platform, whether or not it fits, oldest first.
std::vector<Offer> offers_for(const Wish& wish, const Machine& machine);

// What rules this offer out by itself. Checked from the GPU upwards, and `depth` says how far it got.
struct Rejection {
    Verdict verdict;
    int depth = 0;
};
std::optional<Rejection> rejection_of(const Offer& offer, const Machine& machine);

// Those that fit the machine, best first: solid evidence, native code, the newest version, then the newest CUDA that
// the driver supports fully.
std::vector<Offer> fitting_offers(const Wish& wish, const Machine& machine);

PythonSet pythons_between(const Version& first, const Version& last);
// What the system can run, or just the machine's own if it has one.
PythonSet pythons_of(const Machine& machine);
// "3.9-3.13".
std::string pythons_text(const PythonSet& pythons);

ToolkitSet toolkits_where(const std::function<bool(const Version&)>& test);

}  // namespace cudafit::solve
