#include "core/check/toolkit/use.hpp"

#include "core/base/lists.hpp"
#include "core/base/paths.hpp"
#include "core/catalog/builds.hpp"
#include "core/catalog/extensions.hpp"
#include "core/catalog/libraries.hpp"
#include "core/compat/runtime.hpp"
#include "core/compat/stack.hpp"

namespace cudafit::check {
namespace {

class UseFinder {
public:
    UseFinder(const Snapshot& snapshot, const PythonEnvironment& environment, ToolkitUse& use)
        : snapshot_(snapshot), environment_(environment), use_(use) {}

    void add(const Package& package) {
        if (compat::is_nvidia_wheel(package.name) || serves_on_the_cpu(package)) return;
        if (package.binaries.empty() && is_built_for_a_toolkit(package)) use_ = {true, true};
        for (const Binary& binary : package.binaries) {
            if (binary.role == Binary::Role::plugin) continue;
            for (const Library& library : binary.libraries) add(package, library);
        }
    }

private:
    // As Numba does for the packages that bring it.
    bool serves_on_the_cpu(const Package& package) const {
        const System& system = snapshot_.host.system;
        return !package.binaries.empty() &&
               !catalog::opening_of(package.name, package.release(), system.is_windows()).yields_to.empty() &&
               compat::Stack(environment_, system).is_required(package.name);
    }

    // For a package whose files were not read.
    bool is_built_for_a_toolkit(const Package& package) const {
        const std::string family = catalog::framework_of(package.name);
        const auto is_wheel = [](const Package& other) { return compat::is_nvidia_wheel(other.name); };
        if (family.empty() || package.gpu_build == false || !compat::uses_gpu(package) ||
            std::ranges::any_of(environment_.packages, is_wheel))
            return false;
        const auto& builds = catalog::builds_of(family, catalog::platform_of(snapshot_.host.system));
        const bool listed = find_by(builds, &catalog::Build::version, package.version) != nullptr;
        return std::ranges::any_of(builds, [&](const catalog::Build& build) {
            return build.libraries == catalog::Libraries::toolkit && (!listed || build.version == package.version);
        });
    }

    void add(const Package& package, const Library& library) {
        if (library.need == Library::Need::optional || !library.owner.empty()) return;
        const std::string& path = library.path.empty() ? library.other_copy : library.path;
        if (!package.folder.empty() && is_inside(path, package.folder)) return;
        const auto* component = catalog::component_of(library.name);
        if (component == nullptr || !component->is_nvidia()) return;
        // On Windows, what is wrong with PATH or with a copy of cuDNN is often why a DLL is not found.
        const bool may_explain = library.path.empty() && snapshot_.host.system.is_windows();
        if (path.empty() && !may_explain) return;
        if (!may_explain && is_for_another_cuda(package, component->is_cudnn())) return;
        if (component->is_cudnn()) {
            use_.cudnn = use_.cudnn || may_explain || !is_condas(path);
        } else {
            use_.toolkit = use_.toolkit || may_explain || may_be_selected_toolkits(path);
        }
    }

    // A package that comes upon another CUDA's files does not need them: its own finding brings the right ones.
    bool is_for_another_cuda(const Package& package, bool cudnn) const {
        const Toolkit* selected = snapshot_.selected_toolkit();
        if (!package.cuda) return false;
        if (!cudnn)
            return selected != nullptr && selected->version && selected->version->major() != package.cuda->major();
        return std::ranges::any_of(package.binaries, [&](const Binary& binary) {
            return std::ranges::any_of(binary.libraries, [&](const Library& library) {
                return library.cuda_major && *library.cuda_major != package.cuda->major();
            });
        });
    }

    bool is_condas(const std::string& path) const {
        return environment_.kind == PythonEnvironment::Kind::conda && is_inside(path, environment_.prefix);
    }

    // Links and the system's own folders lead to a toolkit too, so only a file that is another's does not count.
    bool may_be_selected_toolkits(const std::string& path) const {
        const auto holds_it = [&](const Toolkit& toolkit) {
            return !toolkit.root.empty() && is_inside(path, toolkit.root);
        };
        const Toolkit* selected = snapshot_.selected_toolkit();
        if (selected != nullptr && holds_it(*selected)) return true;
        return !is_condas(path) && std::ranges::none_of(snapshot_.software.toolkits, holds_it);
    }

    const Snapshot& snapshot_;
    const PythonEnvironment& environment_;
    ToolkitUse& use_;
};

bool is_about_cudnn(const Finding& finding) {
    return finding.subject == about_cudnn.subject || finding.subject == "zlibwapi.dll";
}

// The gravest first, but a fault of the toolkit itself before those of how it is selected.
auto weight_as_only_line(const Finding& finding) {
    return std::tuple(finding.id == FindingId::versions_differ_harmlessly, finding.id == FindingId::toolkit_not_on_path,
                      finding.id == FindingId::toolkit_selection_conflict, finding.severity);
}

}  // namespace

ToolkitUse toolkit_use(const Snapshot& snapshot) {
    const auto& environments = snapshot.software.environments;
    const auto has_gpu_package = [](const PythonEnvironment& environment) {
        return std::ranges::any_of(environment.packages, compat::uses_gpu);
    };
    if (snapshot.building || !snapshot.complete || std::ranges::none_of(environments, has_gpu_package))
        return {true, true};
    ToolkitUse use;
    for (const PythonEnvironment& environment : environments) {
        use.toolkit = use.toolkit || compat::nvcc_user(environment) != nullptr;
        UseFinder finder(snapshot, environment, use);
        for (const Package& package : environment.packages) finder.add(package);
    }
    return use;
}

void quieten_unused_toolkit(const Snapshot& snapshot, Findings& findings) {
    // A finding about what one package needs for compiling is that package's.
    const auto is_about_toolkit = [](const Finding& finding) {
        return finding.layer == Layer::toolkit &&
               (finding.environment.empty() || finding.subject == about_toolkit.subject);
    };
    if (std::ranges::none_of(findings, is_about_toolkit)) return;
    const ToolkitUse use = toolkit_use(snapshot);
    const auto is_idle = [&](const Finding& finding) {
        return is_about_toolkit(finding) && !(is_about_cudnn(finding) ? use.cudnn : use.toolkit);
    };
    const Findings idle = filtered(findings, is_idle);
    if (idle.empty()) return;
    const Finding& gravest = *std::ranges::min_element(idle, {}, weight_as_only_line);
    Message message = gravest.message;
    if (gravest.severity != Severity::note || !gravest.evidence.empty())
        message = {is_about_cudnn(gravest) ? "toolkit.cudnn-unused" : "toolkit.unused", {{"fault", gravest.message}}};
    std::erase_if(findings, is_idle);
    findings.push_back(Topic{Layer::toolkit, gravest.subject, gravest.environment}.note(gravest.id, message));
}

}  // namespace cudafit::check
