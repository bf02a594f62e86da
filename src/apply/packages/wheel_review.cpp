#include "apply/packages/wheel_review.hpp"

#include "core/base/lists.hpp"
#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "core/catalog/builds.hpp"
#include "core/check/checks.hpp"
#include "sources/python/incoming.hpp"
#include "system/files.hpp"

namespace cudafit::apply {
namespace {

// One GPU that takes it is enough, since the others can be hidden.
std::optional<Finding> refusal_by_every_gpu(const Package& package, const Host& host) {
    std::optional<Finding> first;
    for (const Gpu& gpu : host.gpus) {
        Snapshot alone{.host = host};
        alone.host.gpus = {gpu};
        const auto findings = check::judge_gpu_code(alone, package, Severity::note);
        const Finding* error = find_by(findings, &Finding::severity, Severity::error);
        if (error == nullptr) return std::nullopt;
        if (!first) first = *error;
    }
    return first;
}

std::optional<Finding> refusal_by_torch(const Package& package, const Package& torch, const Host& host) {
    if (std::ranges::none_of(package.binaries, &Binary::missing_symbol_count)) return std::nullopt;
    Snapshot snapshot{.host = host};
    snapshot.software.environments = {{.packages = {{.name = torch.name, .version = torch.version}, package}}};
    check::Findings findings;
    check::check_libraries(snapshot, findings);
    const Finding* error = find_first(findings, [](const Finding& finding) {
        return finding.id == FindingId::extension_abi_mismatch && finding.severity == Severity::error;
    });
    return error == nullptr ? std::nullopt : std::optional(*error);
}

// Nothing where the tables do not list its build.
std::optional<Package> as_listed(const Package& package, const System& system) {
    const catalog::Build* build = catalog::find_build(package.name, package.version, catalog::platform_of(system));
    if (build == nullptr) return std::nullopt;
    return Package{.name = package.name, .version = package.version, .cuda = build->cuda, .targets = build->targets};
}

bool holds_kernels(const Binary& binary) { return binary.code.has_kernels(); }

bool has_kernels_for_torch(const Package& package) {
    return std::ranges::any_of(package.binaries, [](const Binary& binary) {
        return holds_kernels(binary) && binary.torch_abi != Binary::TorchAbi::none &&
               binary.use == Binary::Use::extension;
    });
}

bool stays_on_the_cpu(const Package& torch, const Host& host) {
    const Package known = torch.binaries.empty() ? as_listed(torch, host.system).value_or(torch) : torch;
    return known.gpu_build == false || refusal_by_every_gpu(known, host);
}

WheelFault wheel_fault(const Package& package, const Finding& finding, bool stops) {
    const std::string wheel =
        package.folder.ends_with(".whl") ? file_name(package.folder) : package.name + " " + package.version;
    Message reason{"wheels.unfit", {{"wheel", wheel}, {"fault", finding.message}}};
    if (const Evidence* needs = find_by(finding.evidence, &Evidence::label, Evidence::Label::needs))
        reason = {"wheels.unfit-needs", {{"wheel", wheel}, {"fault", finding.message}, {"needs", needs->text}}};
    return {finding.id, package.name, reason, stops};
}

// Conda and a project's manager do not say beforehand which files they will replace.
std::vector<Package> packages_that_stay(const PackageJob& job) {
    const PackageChange& change = job.change;
    if (change.uses_conda() || change.edit) return {};
    return filtered(job.environment.packages, [&](const Package& package) {
        return !is_among(package.name, change.removals) &&
               find_by(change.repairs.packages, &PlannedPackage::name, package.name) == nullptr;
    });
}

}  // namespace

Host host_after(const std::vector<Action>& actions, Host host) {
    if (!actions_of<InstallDriver>(actions).empty()) host.driver = {};
    return host;
}

std::vector<WheelFault> review_wheels(const std::string& folder, const std::vector<PlannedPackage>& planned,
                                      const Host& host, const std::vector<Package>& staying,
                                      const Variables& variables) {
    const auto plan_for = [&](const Package& package) {
        const PlannedPackage* found = find_by(planned, &PlannedPackage::name, package.name);
        return found == nullptr ? PlannedPackage{} : *found;
    };
    // A table may spare the reading, but only the real code refuses a wheel.
    const auto wants_code = [&](const Package& package) {
        const auto listed = plan_for(package).given_wheel ? std::nullopt : as_listed(package, host.system);
        return !host.gpus.empty() && (!listed || refusal_by_every_gpu(*listed, host));
    };
    std::vector<Package> incoming = sources::list_incoming(folder);
    for (Package& package : incoming) {
        const auto listed = package.name == "torch" && !package.cuda ? as_listed(package, host.system) : std::nullopt;
        if (listed && !plan_for(package).given_wheel) package.cuda = listed->cuda;
    }
    const auto beside = filtered(
        staying, [&](const Package& package) { return find_by(incoming, &Package::name, package.name) == nullptr; });
    sources::read_incoming(incoming, beside, host.system, variables, wants_code);

    const Package* torch = find_by(beside, &Package::name, "torch");
    if (torch == nullptr) torch = find_by(incoming, &Package::name, "torch");
    const bool torch_on_cpu = torch != nullptr && stays_on_the_cpu(*torch, host);
    std::vector<WheelFault> faults;
    for (const Package& package : incoming) {
        if (const auto refusal = torch == nullptr ? std::nullopt : refusal_by_torch(package, *torch, host)) {
            faults.push_back(wheel_fault(package, *refusal, true));
            continue;
        }
        if (std::ranges::none_of(package.binaries, holds_kernels)) continue;
        const PlannedPackage plan = plan_for(package);
        const bool is_for_the_gpu = plan.kind == PlannedPackage::Kind::wheel || plan.given_wheel ||
                                    (has_kernels_for_torch(package) && !torch_on_cpu);
        if (const auto refusal = refusal_by_every_gpu(package, host))
            faults.push_back(wheel_fault(package, *refusal, is_for_the_gpu));
    }
    return faults;
}

Result<> refuse_unfit_wheels(const PackageJob& job, const Host& host, Observer& observer) {
    const std::string& packed = job.bundled_wheels.empty() ? job.fetched_wheels() : job.bundled_wheels;
    const std::string folder = is_folder(job.unpacked_wheels()) ? job.unpacked_wheels() : packed;
    std::vector<Message> reasons;
    for (const WheelFault& fault :
         review_wheels(folder, job.change.packages, host, packages_that_stay(job), job.machine.variables)) {
        if (fault.stops) reasons.push_back(fault.reason);
        if (!fault.stops) observer.say({"wheels.installed-anyway", {{"reason", fault.reason}}});
    }
    if (reasons.empty()) return {};
    return fail("wheels.refused", {{"reasons", reasons}});
}

}  // namespace cudafit::apply
