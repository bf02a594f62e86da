#include "core/base/strings.hpp"
#include "core/catalog/builds.hpp"
#include "core/catalog/known_packages.hpp"
#include "core/check/packages/rules.hpp"
#include "core/compat/libraries.hpp"
#include "core/compat/requirements.hpp"

namespace cudafit::check {
namespace {

struct Judged {
    const Snapshot& snapshot;
    const PythonEnvironment& environment;
    const compat::Stack& stack;
    const Package& package;
    const catalog::KnownPackage* known;
    Topic topic{Layer::python, package.name, environment.prefix};
};

// The releases of its leader that a companion goes with: by its own records, or else by the tables.
std::optional<python::VersionRange> leader_range(const Judged& judged, const Package& leader) {
    const Package& companion = judged.package;
    python::VersionRange required;
    for (const compat::Demand& demand : judged.stack.demands_on(leader.name)) {
        if (demand.by == &companion && !demand.optional) required = required.with(demand.requirement.versions);
    }
    if (!required.empty()) return required;
    const auto exactly = [](std::string_view version) {
        return python::VersionRange::parse("==" + std::string(before(version, "+")));
    };
    // Its symbols tell whether it loads.
    if (compat::on_stable_abi(companion)) return std::nullopt;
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

std::optional<Finding> mismatched_numpy(const Judged& judged) {
    const Package& package = judged.package;
    if (!fails_under_its_numpy(package, judged.environment, judged.snapshot.host.system)) return std::nullopt;
    const ImportFailure* failure = failure_in(judged.environment, ImportFailure::Kind::numpy_abi, package.name);
    Draft finding =
        judged.topic.error(FindingId::numpy_abi_mismatch, {"packages.numpy", {{"package", name_and_version(package)}}})
            .with(found_package(*judged.environment.find("numpy")))
            .needs(Message::verbatim("numpy<2"));
    if (package.name == "torch") finding.note(Message{"packages.numpy-torch"});
    if (failure != nullptr && failure->breaks != std::vector{package.name}) finding.with(broken_imports(*failure));
    const bool is_imported = judged.known != nullptr || compat::uses_gpu(package) ||
                             !judged.environment.imports_followed || !judged.stack.is_required(package.name) ||
                             (failure != nullptr && stops_a_program(*failure, judged.environment, judged.stack));
    if (!is_imported) finding.severity = Severity::warning;
    return finding;
}

// Folders copied from another machine, and a Python upgraded under its packages.
std::optional<Finding> mismatched_python(const Judged& judged) {
    const auto& version = judged.environment.version;
    const bool is_imported =
        judged.known != nullptr || compat::uses_gpu(judged.package) || !judged.package.binaries.empty();
    if (!is_imported && !judged.stack.contains(judged.package.name)) return std::nullopt;
    const auto suits = [&](const std::string& text) {
        return !compat::judge_wheel(judged.package.name, python::WheelTag::parse(text), {}, version).refused();
    };
    if (judged.package.wheel_tags.empty() || std::ranges::any_of(judged.package.wheel_tags, suits)) return std::nullopt;
    return judged.topic
        .finding(is_imported ? Severity::error : Severity::warning, FindingId::wheel_platform_mismatch,
                 {"packages.other-python", {{"package", judged.package.name}}})
        .found(Message::verbatim("Python " + version->text()))
        .needs(Message::verbatim(judged.package.wheel_tags.front()), judged.package.source);
}

}  // namespace

bool fails_under_its_numpy(const Package& package, const PythonEnvironment& environment, const System& system) {
    const Package* numpy = environment.find("numpy");
    if (numpy == nullptr || numpy->release() < Version{2} || !package.overwritten_by.empty()) return false;
    if (package.numpy_abi) return *package.numpy_abi == 1;
    const auto* known = catalog::known_package(package.name);
    // conda builds old releases again for each NumPy.
    if (known == nullptr || package.installer == "conda" || !package.release()) return false;
    if (known->numpy_2_since) return *package.release() < *known->numpy_2_since;
    return catalog::needs_numpy_1(package.name, package.version, catalog::platform_of(system)).value_or(false);
}

void check_package_versions(const Snapshot& snapshot, const PythonEnvironment& environment, const compat::Stack& stack,
                            Findings& findings) {
    for (const auto& package : environment.packages) {
        const Judged judged{snapshot, environment, stack, package, catalog::known_package(package.name)};
        for (const auto rule : {mismatched_python, mismatched_companion, mismatched_numpy}) {
            if (auto finding = rule(judged)) findings.push_back(std::move(*finding));
        }
    }
}

}  // namespace cudafit::check
