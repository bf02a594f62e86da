// Environments that work are full of unmet requirements, so one is an error only where it is known to stop a program.
#include "core/compat/requirements.hpp"
#include "core/base/strings.hpp"
#include "core/catalog/known_packages.hpp"
#include "core/catalog/python_modules.hpp"
#include "core/check/packages/requirement_faults.hpp"
#include "core/check/packages/rules.hpp"
#include "core/compat/runtime.hpp"

namespace cudafit::check {
namespace {

using compat::judge_demand;

bool has_own_rule(const compat::Demand& demand, const PythonEnvironment& environment, const System& system) {
    const std::string& name = demand.requirement.name;
    const auto* known = catalog::known_package(demand.by->name);
    const bool installed = environment.find(name) != nullptr;
    const auto lacks_library = [](const Binary& binary) {
        return std::ranges::any_of(binary.libraries, [](const Library& library) {
            return library.path.empty() && library.need != Library::Need::optional &&
                   !library.name.starts_with("libcuda.");
        });
    };
    return !demand.by->overwritten_by.empty() || (installed && known != nullptr && name == known->companion_of) ||
           (name == "numpy" && fails_under_its_numpy(*demand.by, environment, system)) ||
           (!installed && compat::is_nvidia_wheel(name) && std::ranges::any_of(demand.by->binaries, lacks_library));
}

// A later release of the same major serves whoever pinned an earlier one. Frameworks refuse an earlier cuDNN.
Severity severity_for_nvidia_wheel(const compat::Demand& demand, const Package& installed) {
    const auto floor = demand.requirement.versions.floor();
    const auto release = installed.release();
    if (!floor || !release || floor->major() != release->major()) return Severity::warning;
    if (release->first(2) >= floor->first(2)) return Severity::note;
    if (installed.name.starts_with("nvidia-cudnn-cu")) return Severity::error;
    return demand.optional && !demand.requirement.versions.pinned().empty() ? Severity::note : Severity::warning;
}

Severity severity_of_demand(const compat::Demand& demand, const PythonEnvironment& environment) {
    const Package& asker = *demand.by;
    const std::string& name = demand.requirement.name;
    const Package* installed = environment.find(name);
    if (compat::is_nvidia_wheel(name) && installed != nullptr) return severity_for_nvidia_wheel(demand, *installed);
    const catalog::Importing importing = catalog::importing_of(asker);
    const bool tolerated = installed != nullptr && is_among(name, importing.least) &&
                           installed->release() >= demand.requirement.versions.floor();
    if (tolerated) return Severity::warning;
    if (!demand.optional && is_among(name, importing.enforces))
        return compat::uses_gpu(asker) || catalog::known_package(asker.name) != nullptr ? Severity::error
                                                                                        : Severity::warning;
    // That the rest of an extra is installed may be chance.
    if (demand.optional && catalog::known_package(name) == nullptr) return Severity::note;
    // conda solves by records of its own.
    if (asker.installer == "conda") return Severity::note;
    if (environment.imports_followed || demand.optional || !compat::uses_gpu(asker) || compat::is_nvidia_wheel(name) ||
        !compat::feature_served(asker, name).empty())
        return Severity::warning;
    // With no code to go by, the metadata is believed.
    const bool is_sure = installed == nullptr ? environment.files_examined : catalog::known_package(name) != nullptr;
    return is_sure ? Severity::error : Severity::warning;
}

RequirementFault& fault_about(std::vector<RequirementFault>& faults, const std::string& name) {
    RequirementFault* known = name.empty() ? nullptr : find_by(faults, &RequirementFault::name, name);
    return known != nullptr ? *known : faults.emplace_back(RequirementFault{.name = name});
}

void add_import_failure(std::vector<RequirementFault>& faults, const ImportFailure& failure,
                        const PythonEnvironment& environment, const compat::Stack& stack) {
    const Package* importer = environment.find(failure.importer);
    const bool missing = failure.kind == ImportFailure::Kind::module_missing;
    if (importer == nullptr || (!missing && failure.kind != ImportFailure::Kind::name_missing)) return;
    const bool foretold =
        !failure.provider.empty() && find_by(faults, &RequirementFault::name, failure.provider) != nullptr;
    if (failure.doubtful && !foretold && (missing || !stack.contains(importer->name))) return;
    // The rule for companions tells that.
    const auto* known = catalog::known_package(importer->name);
    if (!missing && known != nullptr && known->companion_of == failure.provider) return;

    ImportFailure confirmed = failure;
    confirmed.doubtful = failure.doubtful && !foretold;
    const Severity severity = stops_a_program(confirmed, environment, stack) ? Severity::error : Severity::warning;
    RequirementFault& fault = fault_about(faults, failure.provider);
    fault.missing = environment.find(failure.provider) == nullptr;
    if (fault.failure != nullptr && fault.severity <= severity) return;
    fault.failure = &failure;
    fault.severity = std::min(fault.severity, severity);
    const auto own = std::ranges::find(fault.unmet, importer, &compat::Demand::by);
    if (own != fault.unmet.end()) std::rotate(fault.unmet.begin(), own, own + 1);
    fault.asker = fault.unmet.empty() ? importer : fault.unmet.front().by;
}

Message message_of(const RequirementFault& fault, const PythonEnvironment& environment) {
    if (!fault.unmet.empty()) return judge_demand(fault.unmet.front(), environment).reason;
    const ImportFailure& failure = *fault.failure;
    const Argument asker{"package", name_and_version(*fault.asker)};
    if (fault.missing) return {"packages.module-missing", {asker, {"module", failure.module}}};
    return {"packages.name-missing",
            {asker,
             {"name", failure.name.empty() ? failure.module : failure.module + "." + failure.name},
             {"provider", name_and_version(*environment.find(fault.name))}}};
}

Finding finding_of(const RequirementFault& fault, const PythonEnvironment& environment) {
    constexpr std::size_t most_askers_shown = 3;
    const FindingId id = fault.missing ? FindingId::python_package_missing : FindingId::python_package_conflict;
    Draft finding = Topic{Layer::python, fault.asker->name, environment.prefix}.finding(fault.severity, id,
                                                                                        message_of(fault, environment));
    if (fault.severity == Severity::note) return finding;
    for (std::size_t index = 1; index < std::min(fault.unmet.size(), most_askers_shown); ++index) {
        const compat::Demand& demand = fault.unmet[index];
        if (demand.by == fault.asker) continue;
        finding.needs(
            {"packages.required-by", {{"requirement", demand.requirement.text()}, {"package", demand.by->name}}});
    }
    if (fault.failure != nullptr) {
        ImportFailure failure = *fault.failure;
        failure.doubtful = failure.doubtful && fault.unmet.empty();
        finding.with(broken_imports(failure));
    } else if (Message feature = compat::feature_served(*fault.asker, fault.name); !feature.empty()) {
        finding.note(std::move(feature));
    } else if (fault.severity == Severity::warning) {
        finding.note(Message{"packages.may-fail-later"});
    }
    return finding;
}

// This is not `pip check`: all that is unmet elsewhere, or does no harm, makes one line.
std::optional<Finding> lesser_conflicts(const std::vector<RequirementFault>& faults,
                                        const PythonEnvironment& environment, const compat::Stack& stack) {
    std::vector<compat::Demand> lesser;
    for (const RequirementFault& fault : faults) {
        if (fault.severity == Severity::note && !fault.unmet.front().optional) lesser.push_back(fault.unmet.front());
    }
    for (const compat::Demand& demand : stack.demands()) {
        if (!demand.optional && !stack.contains(demand.by->name) && judge_demand(demand, environment).refused())
            lesser.push_back(demand);
    }
    if (lesser.empty() || stack.tops().empty()) return std::nullopt;
    const Message first = judge_demand(lesser.front(), environment).reason;
    const char* key = lesser.size() == 1 ? "packages.lesser-conflict" : "packages.lesser-conflicts";
    return Topic{Layer::python, lesser.front().by->name, environment.prefix}.note(
        FindingId::python_package_conflict, {key, {{"first", first}, {"count", lesser.size()}}});
}

}  // namespace

std::vector<RequirementFault> requirement_faults(const PythonEnvironment& environment, const compat::Stack& stack,
                                                 const System& system) {
    std::vector<RequirementFault> faults;
    for (const compat::Demand& demand : stack.demands()) {
        const auto shows_it = [&](const ImportFailure& failure) {
            return failure.importer == demand.by->name && failure.provider == demand.requirement.name;
        };
        const bool counts =
            stack.contains(demand.by->name) || std::ranges::any_of(environment.import_failures, shows_it);
        if (!counts || !judge_demand(demand, environment).refused() || has_own_rule(demand, environment, system))
            continue;
        RequirementFault& fault = fault_about(faults, demand.requirement.name);
        const Severity severity = severity_of_demand(demand, environment);
        const bool weighs_most =
            fault.asker == nullptr || severity < fault.severity ||
            (severity == fault.severity && compat::uses_gpu(*demand.by) && !compat::uses_gpu(*fault.asker));
        fault.unmet.insert(weighs_most ? fault.unmet.begin() : fault.unmet.end(), demand);
        fault.asker = fault.unmet.front().by;
        fault.missing = environment.find(fault.name) == nullptr;
        fault.severity = std::min(fault.severity, severity);
    }
    for (const ImportFailure& failure : environment.import_failures)
        add_import_failure(faults, failure, environment, stack);
    return faults;
}

bool is_told_by(const RequirementFault& fault, const Finding& finding, const PythonEnvironment& environment) {
    return fault.asker->name == finding.subject && message_of(fault, environment) == finding.message;
}

void check_requirements(const Snapshot& snapshot, const PythonEnvironment& environment, const compat::Stack& stack,
                        Findings& findings) {
    const auto faults = requirement_faults(environment, stack, snapshot.host.system);
    const RequirementFault* elsewhere = nullptr;
    for (const RequirementFault& fault : faults) {
        if (fault.severity == Severity::note) continue;
        if (stack.contains(fault.asker->name)) {
            findings.push_back(finding_of(fault, environment));
        } else if (elsewhere == nullptr) {
            elsewhere = &fault;
        }
    }
    // An import that is certain to fail takes the one line that the other packages get.
    auto line =
        elsewhere != nullptr ? finding_of(*elsewhere, environment) : lesser_conflicts(faults, environment, stack);
    if (line) findings.push_back(std::move(*line));
}

}  // namespace cudafit::check
