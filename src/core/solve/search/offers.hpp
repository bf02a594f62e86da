#pragma once

#include <bitset>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/catalog/builds.hpp"
#include "core/catalog/projects.hpp"
#include "core/catalog/wheels.hpp"
#include "core/solve/request/request.hpp"
#include "core/solve/search/toolkit_choice.hpp"

// The ways to grant a wish, what rules one out, and what keeps two out of one environment.
namespace cudafit::solve {

// Bit N stands for Python 3.N.
using PythonSet = std::bitset<64>;
// Bit N stands for catalog::cuda_versions()[N].
using ToolkitSet = std::bitset<128>;

// One way to grant a wish: a framework's build, an extension's wheel, a release of a project, or, with none of them,
// the toolkit or cuDNN itself.
struct Offer {
    std::string family;
    std::string version;
    const catalog::Build* build = nullptr;
    const catalog::Wheel* wheel = nullptr;
    std::optional<catalog::ProjectRelease> project;
    Version release;  // of a build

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
    bool on_torch_libraries = false;    // a wheel that needs torch to have its CUDA
    bool by_ptx = false;                // a wheel without native code, which is still better than compiling

    bool is_package() const { return build != nullptr || wheel != nullptr || project; }
    // A companion that runs on torch's libraries.
    bool follows_torch() const { return build != nullptr && build->libraries == catalog::Libraries::none; }
    std::string_view caution() const;
    bool is_solid() const { return caution().empty(); }
    // "torch 2.8.0+cu126".
    std::string label() const;
};

enum class Builders { makers, anyone };

// Every offer within the wish's versions on the machine's platform, whether or not it fits, oldest first.
std::vector<Offer> offers_for(const Wish& wish, const Machine& machine, Builders builders = Builders::makers);
// Those of them that are an extension's wheels, in the tables' order, and the judge's answer for one.
std::vector<Offer> wheel_offers(const Wish& wish, const Machine& machine, Builders builders);
Verdict judge_wheel_offer(const Offer& offer, const Machine& machine);
// As "spconv-cu118" does, where "spconv" leaves the choice to the planner.
bool names_one_distribution(const Wish& wish);

// What rules this offer out by itself. Checked from the GPU upwards, and `depth` says how far it got.
struct Rejection {
    Verdict verdict;
    int depth = 0;
};
std::optional<Rejection> rejection_of(const Offer& offer, const Machine& machine);

// Those that fit the machine, best first: solid evidence, native code, the newest version, then the newest CUDA that
// the driver supports fully.
std::vector<Offer> fitting_offers(const Wish& wish, const Machine& machine, Builders builders = Builders::makers);
// Whether they differ in their variant at most.
bool is_same_release(const Offer& one, const Offer& other);

PythonSet pythons_between(const Version& first, const Version& last);
// What the system can run, or just the machine's own if it has one.
PythonSet pythons_of(const Machine& machine);
// "3.9-3.13".
std::string pythons_text(const PythonSet& pythons);

ToolkitSet toolkits_where(const std::function<bool(const Version&)>& test);

// If either is torch, it must be `earlier`.
bool can_share(const Offer& earlier, const Offer& later);
// The same in either order, with the reason.
std::optional<Verdict> clash_between(const Offer& one, const Offer& other);

std::optional<Verdict> numpy_clash(const Offer& offer, const python::VersionRange& numpy);

const python::VersionRange& torch_range_of(const Offer& offer);
bool compiles_against_torch(const Offer& offer);
// It is installed as it is, and compiles its kernels when they are first used.
bool compiles_on_use(const Offer& offer, const Wish& wish);
ToolkitSet toolkits_of_major(const Version& cuda);

// Those for which some NumPy of the range has wheels; all, if the range is beyond the tables.
PythonSet pythons_for_numpy(const python::VersionRange& numpy);

}  // namespace cudafit::solve
