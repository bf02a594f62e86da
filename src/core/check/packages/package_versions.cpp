#include "core/base/strings.hpp"
#include "core/catalog/builds.hpp"
#include "core/catalog/known_packages.hpp"
#include "core/check/checks.hpp"
#include "core/compat/requirements.hpp"
#include "core/compat/stack.hpp"

namespace cudafit::check {
namespace {

struct Judged {
    const Snapshot& snapshot;
    const PythonEnvironment& environment;
    const Package& package;
    const catalog::KnownPackage* known;
    std::vector<python::Requirement> requirements;
    Topic topic{Layer::python, package.name, environment.prefix};
};

std::string name_and_version(const Package& package) { return std::string(trim(package.name + " " + package.version)); }

Evidence found_package(const Package& package) { return Evidence::found(Message::verbatim(name_and_version(package))); }

// The releases of its leader that a companion goes with: by its own records, or else by the tables.
std::optional<python::VersionRange> leader_range(const Judged& judged, const Package& leader) {
    const Package& companion = judged.package;
    python::VersionRange required;
    for (const auto& requirement : judged.requirements) {
        if (requirement.name == leader.name) required = required.with(requirement.versions);
    }
    if (!required.empty()) return required;
    const auto exactly = [](std::string_view version) {
        return python::VersionRange::parse("==" + std::string(before(version, "+")));
    };
    if (!companion.built_for_torch.empty()) return exactly(companion.built_for_torch);
    if (companion.name.starts_with("jax-cuda")) return exactly(companion.version);
    const auto release = companion.release();
    if (!companion.requirements.empty() || !release || !leader.release() ||
        catalog::companions_of(*leader.release()) == nullptr)
        return std::nullopt;
    std::optional<python::VersionRange> range;
    for (const auto& row : catalog::torch_companions()) {
        const std::string listed =
            companion.name == "torchvision" ? row.torchvision : (companion.name == "torchaudio" ? row.torchaudio : "");
        if (Version::parse(listed) != release) continue;
        if (row.torch == leader.release()) return std::nullopt;
        // One release that is listed for several of torch's is built on the stable ABI, and serves later ones too.
        range = range ? python::VersionRange::parse(">=" + range->floor().value_or(row.torch).text())
                      : exactly(row.torch.text());
    }
    return range;
}

std::optional<Finding> wrong_leader_release(const Judged& judged, const Package& leader) {
    const auto range = leader_range(judged, leader);
    const auto installed = leader.release();
    if (!range || !installed ||
        !compat::judge_requirement(judged.package.name, {.name = leader.name, .versions = *range}, judged.environment)
             .refused())
        return std::nullopt;
    const auto floor = range->floor();
    const bool same_series = floor && floor->first(2) == installed->first(2);
    const std::vector<Argument> names{{"package", name_and_version(judged.package)}, {"leader", leader.name}};
    const bool is_extension = judged.package.name == "xformers";
    Draft finding = judged.topic
                        .error(is_extension ? FindingId::extension_abi_mismatch : FindingId::companion_version_mismatch,
                               {"packages.other-release", names})
                        .with(found_package(leader))
                        .needs(Message::verbatim(leader.name + range->text()), judged.package.source);
    // torch keeps its ABI within a series, whereas JAX refuses a jaxlib outside its range.
    if (same_series && judged.package.name != "jax") {
        finding.severity = Severity::warning;
        finding.message = {"packages.other-patch", names};
    }
    return finding;
}

// torchvision refuses another major version of CUDA; torchaudio, until it moved to the stable ABI, a minor one too.
std::optional<Finding> wrong_leader_cuda(const Judged& judged, const Package& leader) {
    const Package& package = judged.package;
    const bool checks_itself = package.name == "torchvision" || package.name == "torchaudio";
    if (!checks_itself || !package.cuda || !leader.cuda) return std::nullopt;
    const bool minor_counts = package.name == "torchaudio" && package.release() < Version{2, 11} &&
                              package.variant().starts_with("cu") && leader.cuda->size() > 1;
    if (package.cuda->first(minor_counts ? 2 : 1) == leader.cuda->first(minor_counts ? 2 : 1)) return std::nullopt;
    const auto built_with = [](const Package& built) {
        return Evidence::found({"packages.built-with", {{"package", name_and_version(built)}, {"cuda", *built.cuda}}});
    };
    return judged.topic
        .error(FindingId::companion_version_mismatch, {"packages.other-cuda", {{"package", package.name}}})
        .with(built_with(leader))
        .with(built_with(package));
}

std::optional<Finding> mismatched_companion(const Judged& judged) {
    const Package* leader = judged.known == nullptr ? nullptr : judged.environment.find(judged.known->companion_of);
    if (leader == nullptr) return std::nullopt;
    auto release = wrong_leader_release(judged, *leader);
    if (release && release->severity == Severity::error) return release;
    auto cuda = wrong_leader_cuda(judged, *leader);
    return cuda ? cuda : release;
}

bool fails_under_numpy_2(const Judged& judged) {
    const Package& package = judged.package;
    if (package.numpy_abi) return *package.numpy_abi == 1;
    // conda builds old releases again for each NumPy.
    if (judged.known == nullptr || package.installer == "conda" || !package.release()) return false;
    if (judged.known->numpy_2_since) return *package.release() < *judged.known->numpy_2_since;
    return catalog::needs_numpy_1(package.name, package.version, catalog::platform_of(judged.snapshot.host.system))
        .value_or(false);
}

std::optional<Finding> mismatched_numpy(const Judged& judged) {
    const Package* numpy = judged.environment.find("numpy");
    if (numpy == nullptr || numpy->release() < Version{2} || !judged.package.overwritten_by.empty() ||
        !fails_under_numpy_2(judged))
        return std::nullopt;
    Draft finding =
        judged.topic
            .error(FindingId::numpy_abi_mismatch, {"packages.numpy", {{"package", name_and_version(judged.package)}}})
            .with(found_package(*numpy))
            .needs(Message::verbatim("numpy<2"));
    if (judged.package.name == "torch") finding.note(Message{"packages.numpy-torch"});
    return finding;
}

// Folders copied from another machine, and a Python upgraded under its packages.
std::optional<Finding> mismatched_python(const Judged& judged) {
    const auto& version = judged.environment.version;

    const auto suits = [&](const std::string& text) {
        return !compat::judge_wheel(judged.package.name, python::WheelTag::parse(text), {}, version).refused();
    };
    if (judged.package.wheel_tags.empty() || std::ranges::any_of(judged.package.wheel_tags, suits)) return std::nullopt;
    return judged.topic
        .error(FindingId::wheel_platform_mismatch, {"packages.other-python", {{"package", judged.package.name}}})
        .found(Message::verbatim("Python " + version->text()))
        .needs(Message::verbatim(judged.package.wheel_tags.front()), judged.package.source);
}

// Environments that work are full of unmet requirements, so only those within the GPU stack are errors. NVIDIA's
// libraries are judged by their files, and conda solves by records of its own.
void add_unmet_requirements(const Judged& judged, Findings& findings) {
    const Package& package = judged.package;
    for (const auto& requirement : judged.requirements) {
        const bool has_own_rule = (judged.known != nullptr && requirement.name == judged.known->companion_of) ||
                                  (requirement.name == "numpy" && mismatched_numpy(judged));
        if (has_own_rule || !package.overwritten_by.empty()) continue;
        const auto verdict = compat::judge_requirement(name_and_version(package), requirement, judged.environment);
        if (!verdict.refused()) continue;
        const bool on_stack = catalog::known_package(requirement.name) != nullptr;
        if (!on_stack && !compat::uses_gpu(package)) continue;
        Draft finding = judged.topic.error(verdict.id, verdict.reason);
        if (!on_stack || !compat::uses_gpu(package) || package.installer == "conda") finding.severity = Severity::note;
        findings.push_back(std::move(finding));
    }
}

}  // namespace

void check_package_versions(const Snapshot& snapshot, Findings& findings) {
    for (const auto& environment : snapshot.software.environments) {
        for (const auto& package : environment.packages) {
            const Judged judged{snapshot, environment, package, catalog::known_package(package.name),
                                compat::requirements_of(package, &environment, snapshot.host.system)};
            for (const auto rule : {mismatched_python, mismatched_companion, mismatched_numpy}) {
                if (auto finding = rule(judged)) findings.push_back(std::move(*finding));
            }
            add_unmet_requirements(judged, findings);
        }
    }
}

}  // namespace cudafit::check
