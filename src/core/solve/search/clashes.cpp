#include "core/solve/search/offers.hpp"

namespace cudafit::solve {
namespace {

using catalog::Build;
using catalog::Libraries;

struct Clash {
    FindingId id;
    const char* key;
};

constexpr Clash other_torch_version{FindingId::companion_version_mismatch, "plan.clash-torch"};
constexpr Clash other_torch_variant{FindingId::companion_version_mismatch, "plan.clash-variant"};
constexpr Clash other_requirement{FindingId::python_package_conflict, "extensions.clash-requirement"};
constexpr Clash no_common_python{FindingId::wheel_platform_mismatch, "plan.clash-python"};
constexpr Clash no_common_numpy{FindingId::numpy_abi_mismatch, "plan.clash-numpy"};
constexpr Clash other_libraries{FindingId::cudnn_version_mismatch, "plan.clash-libraries"};
constexpr Clash no_common_toolkit{FindingId::toolkit_framework_mismatch, "plan.clash-toolkit"};

bool comes_from_pip(const Build& build) {
    return build.libraries == Libraries::pinned || build.libraries == Libraries::ranged;
}

bool has_fixed_libraries(const Build& build) {
    return build.libraries == Libraries::pinned || build.libraries == Libraries::bundled;
}

// Whether what `fixed` brings is new enough for `other`, which will find it already installed or loaded.
bool satisfies(const Build& fixed, const Build& other) {
    if (!has_fixed_libraries(fixed) || has_fixed_libraries(other)) return true;
    const bool pip_decides = comes_from_pip(fixed) && comes_from_pip(other);
    return (!pip_decides || fixed.cuda >= other.cuda) && (!fixed.cudnn || fixed.cudnn >= other.cudnn);
}

// One process loads one library of a name, and one environment holds one version of an NVIDIA package.
bool can_share_libraries(const Build& one, const Build& other) {
    if (one.libraries == Libraries::none || other.libraries == Libraries::none) return true;
    const bool both_have_cudnn = one.cudnn && other.cudnn;
    const bool same_cudnn_name = both_have_cudnn && one.cudnn->major() == other.cudnn->major();
    const bool same_source = (comes_from_pip(one) && comes_from_pip(other)) ||
                             (one.libraries == Libraries::toolkit && other.libraries == Libraries::toolkit);
    if (!same_cudnn_name && !same_source) return true;
    if (one.cuda.major() != other.cuda.major() || (both_have_cudnn && !same_cudnn_name)) return false;
    if (one.libraries == Libraries::pinned && other.libraries == Libraries::pinned) {
        return one.cuda == other.cuda && one.cudnn == other.cudnn;
    }
    return satisfies(one, other) && satisfies(other, one);
}

// What a wheel asks of the other's package and does not get; null if there is no such thing.
const python::Requirement* unmet_by(const Offer& other, const Offer& offer) {
    if (offer.wheel == nullptr || other.version.empty()) return nullptr;
    const auto* required = find_by(offer.wheel->requirements, &python::Requirement::name, other.family);
    const bool is_span = other.wheel != nullptr && other.wheel->versions.empty() && !other.pinned;
    return required == nullptr || is_span || required->versions.allows(other.version) ? nullptr : required;
}

const Clash* clash_with_torch(const Offer& torch, const Offer& offer) {
    const catalog::Wheel& wheel = *offer.wheel;
    if (!wheel.torches.holds(torch.release)) return &other_torch_version;
    if (!offer.on_torch_libraries) return nullptr;
    const auto& cudnn = torch.build->cudnn;
    const bool same_cudnn = !wheel.cudnn || !cudnn || cudnn->major() == wheel.cudnn->major();
    return wheel.takes_cuda(torch.build->cuda) && same_cudnn ? nullptr : &other_torch_variant;
}

const Clash* clash_of(const Offer& one, const Offer& other) {
    if (one.family == "torch" && other.wheel != nullptr) {
        if (const Clash* clash = clash_with_torch(one, other)) return clash;
    } else if (one.family == "torch") {
        if (other.follows_torch() && other.build->variant != one.build->variant) return &other_torch_variant;
        if (!torch_range_of(other).allows(one.version)) return &other_torch_version;
        if (compiles_against_torch(other) && (*other.toolkits & toolkits_of_major(one.build->cuda)).none())
            return &no_common_toolkit;
    }
    if (unmet_by(one, other) != nullptr || unmet_by(other, one) != nullptr) return &other_requirement;
    if ((one.pythons & other.pythons).none()) return &no_common_python;
    if (!(one.takes_numpy_1 && other.takes_numpy_1) && !(one.takes_numpy_2 && other.takes_numpy_2))
        return &no_common_numpy;
    if (one.build != nullptr && other.build != nullptr && !can_share_libraries(*one.build, *other.build))
        return &other_libraries;
    return one.toolkits && other.toolkits && (*one.toolkits & *other.toolkits).none() ? &no_common_toolkit : nullptr;
}

}  // namespace

const python::VersionRange& torch_range_of(const Offer& offer) {
    static const python::VersionRange any;
    if (offer.build != nullptr) return offer.takes_other_torch ? offer.build->other_torch : offer.build->torch;
    if (offer.wheel != nullptr) return offer.wheel->torch;
    return offer.project ? offer.project->torch : any;
}

bool compiles_against_torch(const Offer& offer) {
    return offer.compiles && (offer.family == "cuda" || !torch_range_of(offer).empty());
}

ToolkitSet toolkits_of_major(const Version& cuda) {
    return toolkits_where([&](const Version& toolkit) { return compat::builds_extensions_of(toolkit, cuda); });
}

PythonSet pythons_for_numpy(const python::VersionRange& numpy) {
    if (numpy.empty()) return ~PythonSet{};
    // If the range meets a Python's releases at all, it does so at one of their ends or its own.
    const Version floor = numpy.floor().value_or(Version{});
    std::vector<Version> allowed{floor, Version{floor.major(), floor.minor(), floor.patch() + 1}};
    for (const auto& wheels : catalog::numpy_wheels()) {
        allowed.insert(allowed.end(), {wheels.first, wheels.last.value_or(wheels.first)});
    }
    std::erase_if(allowed, [&](const Version& version) { return !numpy.allows(version); });
    PythonSet pythons;
    for (const auto& wheels : catalog::numpy_wheels()) {
        const auto has_wheel = [&](const Version& version) {
            return version >= wheels.first && version <= wheels.last.value_or(version);
        };
        const bool newest = &wheels == &catalog::numpy_wheels().back();
        if (std::ranges::any_of(allowed, has_wheel))
            pythons |= pythons_between(wheels.python, newest ? Version{3, 99} : wheels.python);
    }
    return pythons.none() ? ~pythons : pythons;
}

bool can_share(const Offer& earlier, const Offer& later) { return clash_of(earlier, later) == nullptr; }

std::optional<Verdict> clash_between(const Offer& one, const Offer& other) {
    if (other.family == "torch") return one.family == "torch" ? std::nullopt : clash_between(other, one);
    const Clash* clash = clash_of(one, other);
    if (clash == nullptr) return std::nullopt;
    if (clash == &other_torch_variant && !torch_range_of(other).allows(one.version)) clash = &other_torch_version;
    if (clash == &other_requirement && unmet_by(one, other) == nullptr) return clash_between(other, one);
    std::vector<Argument> facts{{"one", one.label()}, {"other", other.label()}};
    if (clash == &other_requirement) facts.emplace_back("required", unmet_by(one, other)->text());
    if (clash == &other_torch_version) facts.emplace_back("range", torch_range_of(other).text());
    const bool of_one_file = clash == &other_torch_version && other.wheel != nullptr && other.wheel->host;
    return Verdict::refusal(clash->id, {of_one_file ? "extensions.clash-wheel" : clash->key, facts});
}

std::optional<Verdict> numpy_clash(const Offer& offer, const python::VersionRange& numpy) {
    const bool allows_1 = numpy.floor() < Version{2};
    const bool same_major = (offer.takes_numpy_1 && allows_1) ||
                            (offer.takes_numpy_2 && (!allows_1 || numpy.allows("2.0") || numpy.allows("2.99")));
    const std::string pinned = numpy.pinned();
    if (same_major && (pinned.empty() || offer.build == nullptr || offer.build->numpy.allows(pinned)))
        return std::nullopt;
    return Verdict::refusal(FindingId::numpy_abi_mismatch,
                            {"plan.clash-numpy", {{"one", offer.label()}, {"other", "numpy" + numpy.text()}}});
}

}  // namespace cudafit::solve
