#include "core/report/stack_python.hpp"

#include <array>

#include "core/base/display.hpp"
#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "core/catalog/gpus.hpp"
#include "core/catalog/known_packages.hpp"
#include "core/check/packages/package_code.hpp"
#include "core/report/findings.hpp"

namespace cudafit::report {
namespace {

std::string capability_with_generation(Capability capability, bool with_generation) {
    const auto* architecture = with_generation ? catalog::architecture_of(capability) : nullptr;
    return architecture == nullptr ? capability.text() : capability.text() + " (" + architecture->name + ")";
}

std::string built_for_text(const Page& page, const std::vector<Target>& targets, bool with_generations) {
    if (targets.empty()) return {};
    const auto [lowest, highest] = std::ranges::minmax(targets, {}, &Target::capability);
    const bool open_ended = std::ranges::any_of(
        targets, [](const Target& target) { return target.kind == CodeKind::ptx && target.suffix == 0; });
    const Message range{lowest.capability == highest.capability ? "check.built-for-one" : "check.built-for",
                        {{"first", capability_with_generation(lowest.capability, with_generations)},
                         {"last", capability_with_generation(highest.capability, with_generations)}}};
    return open_ended ? page.say("check.with-ptx", {{"range", range}}) : page.say(range);
}

std::vector<std::string> package_row(const Page& page, const Package& package, const PythonEnvironment& environment,
                                     const Snapshot& snapshot, const Diagnosis& diagnosis) {
    const auto concerns = [&](const Finding& finding) {
        return finding.environment == environment.prefix && finding.subject == package.name;
    };
    const auto targets = check::own_targets(package);
    const bool uses_gpu = package.gpu_build == true || !targets.empty();
    const Tone sound = diagnosis.undecided ? Tone::unknown : Tone::good;
    const std::string cuda =
        package.cuda ? "CUDA " + (package.cuda->size() > 2 ? package.cuda->first(2) : *package.cuda).text() : "";
    const bool cpu_only = package.gpu_build == false && catalog::known_package(package.name) != nullptr &&
                          catalog::known_package(package.name)->cpu_build != catalog::KnownPackage::CpuBuild::harmless;
    return {page.mark(worst_tone(diagnosis, concerns, uses_gpu ? sound : Tone::faint)) + " " +
                printable(package.name + " " + package.version),
            cpu_only ? page.say("check.cpu-only")
                     : page.dotted({cuda, built_for_text(page, targets, snapshot.host.gpus.empty())})};
}

std::string python_text(const PythonEnvironment& environment) {
    if (!environment.version) return {};
    return environment.version->text() + (environment.free_threaded ? "t" : "");
}

}  // namespace

std::vector<const Package*> packages_to_show(const PythonEnvironment& environment, const Diagnosis& diagnosis) {
    std::vector<const Package*> shown;
    for (const auto& package : environment.packages) {
        const auto concerns = [&](const Finding& finding) {
            return finding.environment == environment.prefix && finding.subject == package.name;
        };
        const bool has_kernels = !package.name.starts_with("nvidia-") && !check::own_targets(package).empty();
        if (catalog::known_package(package.name) != nullptr || has_kernels ||
            worst_tone(diagnosis, concerns, Tone::good) != Tone::good) {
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
        if (concerns(finding) || std::ranges::any_of(finding.consequences, concerns))
            worst = std::min(worst, finding.severity);
    }
    return worst == Severity::note ? otherwise : tone_of(worst);
}

void write_environment(Page& page, const std::string& lead, const PythonEnvironment& environment,
                       const Snapshot& snapshot, const Diagnosis& diagnosis) {
    constexpr std::array kinds{"", "", "venv", "uv", "conda", "pyenv", "portable"};
    const auto packages = packages_to_show(environment, diagnosis);
    const auto concerns = [&](const Finding& finding) {
        return finding.layer != Layer::toolkit && finding.environment == environment.prefix;
    };
    const Tone sound = diagnosis.undecided ? Tone::unknown : Tone::good;
    page.paragraph(
        page.dotted({short_path(environment.prefix, snapshot.host.system), python_text(environment),
                     kinds.at(static_cast<std::size_t>(environment.kind)),
                     environment.active && snapshot.software.environments.size() > 1 ? page.say("check.active") : "",
                     packages.empty() ? page.say("check.no-gpu-packages") : ""}),
        lead + page.mark(worst_tone(diagnosis, concerns, packages.empty() ? Tone::faint : sound)) + " ");
    std::vector<std::vector<std::string>> rows(packages.size());
    std::ranges::transform(packages, rows.begin(), [&](const Package* package) {
        return package_row(page, *package, environment, snapshot, diagnosis);
    });
    page.table(rows, std::string(display_width(lead) + 2, ' '));
}

std::string short_path(const std::string& path, const System& system) {
    const std::string home = normal_path(system.home);
    const bool in_home = !system.is_windows() && home.size() > 1 && path.starts_with(home) && is_inside(path, home);
    return printable(in_home ? "~" + path.substr(home.size()) : path);
}

}  // namespace cudafit::report
