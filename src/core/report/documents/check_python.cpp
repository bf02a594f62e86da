#include "core/report/documents/check_python.hpp"

#include <array>

#include "core/base/lists.hpp"
#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "core/catalog/gpus.hpp"
#include "core/catalog/known_packages.hpp"
#include "core/check/checks.hpp"

namespace cudafit::report {
namespace {

std::string capability_with_generation(Capability capability, bool with_generation) {
    const auto* architecture = with_generation ? catalog::architecture_of(capability) : nullptr;
    return architecture == nullptr ? capability.text() : capability.text() + " (" + architecture->name + ")";
}

Text target_range(const std::vector<Target>& targets, bool with_generations) {
    if (targets.empty()) return {};
    const auto [lowest, highest] = std::ranges::minmax(targets, {}, &Target::capability);
    const bool open_ended = std::ranges::any_of(
        targets, [](const Target& target) { return target.kind == CodeKind::ptx && target.suffix == 0; });
    const Message range{lowest.capability == highest.capability ? "check.built-for-one" : "check.built-for",
                        {{"first", capability_with_generation(lowest.capability, with_generations)},
                         {"last", capability_with_generation(highest.capability, with_generations)}}};
    return open_ended ? say("check.with-ptx", {{"range", range}}) : range;
}

Tone package_tone(const Package& package, const PythonEnvironment& environment, const Diagnosis& diagnosis,
                  Tone otherwise) {
    const auto concerns = [&](const Finding& finding) {
        return finding.subject == package.name && finding.environment == environment.prefix;
    };
    return worst_tone(diagnosis, concerns, otherwise);
}

std::vector<Text> package_row(const Package& package, const PythonEnvironment& environment, const Host& host,
                              const Diagnosis& diagnosis) {
    const auto targets = check::own_targets(package);
    const bool uses_gpu = package.gpu_build == true || !targets.empty();
    const Tone sound = diagnosis.undecided ? Tone::unknown : Tone::good;
    const std::string cuda =
        package.cuda ? "CUDA " + (package.cuda->size() > 2 ? package.cuda->first(2) : *package.cuda).text() : "";
    const bool cpu_only = package.gpu_build == false && catalog::known_package(package.name) != nullptr &&
                          catalog::known_package(package.name)->cpu_build != catalog::KnownPackage::CpuBuild::harmless;
    return {mark(package_tone(package, environment, diagnosis, uses_gpu ? sound : Tone::faint)) +
                (package.name + " " + package.version),
            cpu_only ? say("check.cpu-only") : dotted({cuda, target_range(targets, host.gpus.empty())})};
}

}  // namespace

std::vector<const Package*> packages_to_show(const PythonEnvironment& environment, const Diagnosis& diagnosis) {
    std::vector<const Package*> shown;
    for (const auto& package : environment.packages) {
        const bool has_kernels = !package.name.starts_with("nvidia-") && !check::own_targets(package).empty();
        if (catalog::known_package(package.name) != nullptr || has_kernels ||
            package_tone(package, environment, diagnosis, Tone::good) != Tone::good) {
            shown.push_back(&package);
        }
    }
    const auto rank = [](const Package* package) {
        return package->name.starts_with("torch") ? 0 : (package->name == "numpy" ? 2 : 1);
    };
    std::ranges::stable_sort(shown, {}, rank);
    if (shown.size() == 1 && shown.front()->name == "numpy") shown.clear();
    return shown;
}

Tone worst_tone(const Diagnosis& diagnosis, const std::function<bool(const Finding&)>& concerns, Tone otherwise) {
    Severity worst = Severity::note;
    for (const auto& finding : diagnosis.findings) {
        if (concerns(finding) || std::ranges::any_of(finding.consequences, std::cref(concerns)))
            worst = std::min(worst, finding.severity);
    }
    return worst == Severity::note ? otherwise : tone_of(worst);
}

void add_environment(Document& document, const Text& lead, const PythonEnvironment& environment,
                     const Snapshot& snapshot) {
    constexpr std::array kinds{"", "", "venv", "uv", "conda", "pyenv", "portable"};
    // Picked out once, so that the time does not grow with environments times packages times findings.
    const auto is_here = [&](const Finding& finding) { return finding.environment == environment.prefix; };
    const auto reaches_here = [&](const Finding& cause) {
        return is_here(cause) || std::ranges::any_of(cause.consequences, is_here);
    };
    const Diagnosis own{filtered(document.diagnosis.findings, reaches_here), document.diagnosis.undecided};

    const auto packages = packages_to_show(environment, own);
    const auto concerns = [&](const Finding& finding) { return finding.layer != Layer::toolkit && is_here(finding); };
    const Tone sound = own.undecided ? Tone::unknown : Tone::good;
    document.paragraph(
        dotted({short_path(environment.prefix, snapshot.host.system),
                environment.version ? environment.version->text() + (environment.free_threaded ? "t" : "") : "",
                kinds.at(static_cast<std::size_t>(environment.kind)),
                environment.active && snapshot.software.environments.size() > 1 ? say("check.active") : "",
                packages.empty() ? say("check.no-gpu-packages") : ""}),
        lead + mark(worst_tone(own, concerns, packages.empty() ? Tone::faint : sound)));
    Rows rows;
    for (const Package* package : packages) rows.push_back(package_row(*package, environment, snapshot.host, own));
    document.table(std::move(rows), padded({}, layer_name_width + 2));
}

std::string short_path(const std::string& path, const System& system) {
    const std::string home = normal_path(system.home);
    const bool in_home = !system.is_windows() && home.size() > 1 && path.starts_with(home) && is_inside(path, home);
    return in_home ? "~" + path.substr(home.size()) : path;
}

}  // namespace cudafit::report
