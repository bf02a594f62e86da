#include "core/catalog/builds.hpp"
#include "core/catalog/cudnn.hpp"
#include "core/catalog/extensions.hpp"
#include "core/check/checks.hpp"
#include "core/compat/driver.hpp"
#include "core/compat/toolkit.hpp"

namespace cudafit::check {
namespace {

Draft cudnn_fault(FindingId id, Message message) {
    return about_cudnn.error(id, std::move(message)).advise("toolkit.install-cudnn-again");
}

Evidence found_library(const Cudnn& cudnn) {
    return Evidence::found({"toolkit.cudnn-library", {{"version", *cudnn.library_version}}}, cudnn.library);
}

void check_cudnn_files(const Snapshot& snapshot, const Cudnn& cudnn, Findings& findings) {
    if (!cudnn.header_version) return;
    const Evidence header =
        Evidence::found({"toolkit.cudnn-header", {{"version", *cudnn.header_version}}}, cudnn.header);
    if (cudnn.library.empty() && snapshot.complete) {
        Draft finding = cudnn_fault(FindingId::library_missing, Message{"toolkit.cudnn-header-alone"});
        add_toolkit_finding(snapshot, ToolkitFault::hinders, finding.with(header), findings);
    } else if (cudnn.library_version) {
        const std::size_t known_parts = std::min<std::size_t>(cudnn.library_version->size(), 2);
        if (cudnn.header_version->first(known_parts) == cudnn.library_version->first(known_parts)) return;
        Draft finding = cudnn_fault(FindingId::cudnn_version_mismatch, Message{"toolkit.cudnn-mixed"});
        add_toolkit_finding(snapshot, ToolkitFault::hinders, finding.with(header).with(found_library(cudnn)), findings);
    }
}

void check_cudnn_fit(const Snapshot& snapshot, const Cudnn& cudnn, const Toolkit& toolkit, Findings& findings) {
    if (!cudnn.library_version || !toolkit.version) return;
    const auto built_for = cudnn.cuda_major ? std::optional(Version{*cudnn.cuda_major}) : std::nullopt;
    const compat::Verdict verdict = compat::judge_cudnn_file(cudnn.library_version->first(3), built_for,
                                                             *toolkit.version, compat::machine_of(snapshot.host));
    if (!verdict.refused()) return;
    const bool for_other_cuda = built_for && verdict.id == FindingId::cudnn_version_mismatch;
    add_toolkit_finding(snapshot, for_other_cuda ? ToolkitFault::fatal : ToolkitFault::hinders,
                        cudnn_fault(verdict.id, verdict.reason).with(found_library(cudnn)), findings);
}

// The one that it loads where that was read, else the one that it was built with.
std::optional<Version> cudnn_run_by(const Package& package) {
    for (const Binary& binary : package.binaries) {
        for (const Library& library : binary.libraries) {
            if (library.cudnn && library.cudnn->size() > 1) return library.cudnn;
        }
    }
    return package.cudnn && package.cudnn->size() > 1 ? package.cudnn : std::nullopt;
}

// What makes `plan` pass a build over. It is a note here: nothing is known to fail, and a fix would undo what works.
void check_pinned_cudnn(const Snapshot& snapshot, const PythonEnvironment& environment, const Package& package,
                        Findings& findings) {
    const auto cudnn = package.cuda ? cudnn_run_by(package) : std::nullopt;
    const auto* build = cudnn ? catalog::cudnn_build(cudnn->first(2), *package.cuda) : nullptr;
    if (build == nullptr || !build->linux_driver) return;
    if (compat::reaches_driver(compat::machine_of(snapshot.host), *build->linux_driver)) return;
    const auto& builds =
        catalog::builds_of(catalog::framework_of(package.name), catalog::platform_of(snapshot.host.system));
    if (std::ranges::none_of(builds, [](const catalog::Build& one) { return one.cudnn_driver.has_value(); })) return;
    const Message message{"toolkit.cudnn-wants-driver",
                          {{"name", package.name}, {"cudnn", cudnn->first(2)}, {"needed", *build->linux_driver}}};
    findings.push_back(Topic{Layer::python, package.name, environment.prefix}.note(FindingId::untested, message));
}

}  // namespace

// A cuDNN that a package loads is judged with that package's libraries, and one in an unused toolkit harms nobody.
void check_cudnns(const Snapshot& snapshot, Findings& findings) {
    const Toolkit* toolkit = snapshot.selected_toolkit();
    for (const auto& cudnn : snapshot.software.cudnns) {
        const bool in_selected = toolkit != nullptr && !toolkit->root.empty() && cudnn.toolkit_root == toolkit->root;
        const bool system_wide =
            cudnn.toolkit_root.empty() && cudnn.origin != Origin::pip && cudnn.origin != Origin::conda;
        const std::size_t earlier = findings.size();
        if (in_selected || system_wide) check_cudnn_files(snapshot, cudnn, findings);
        if (in_selected && findings.size() == earlier) check_cudnn_fit(snapshot, cudnn, *toolkit, findings);
    }
    for (const PythonEnvironment& environment : snapshot.software.environments) {
        for (const Package& package : environment.packages)
            check_pinned_cudnn(snapshot, environment, package, findings);
    }
}

}  // namespace cudafit::check
