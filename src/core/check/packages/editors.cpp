// The editor runs one Python, and the GPU build is in another.
#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "core/catalog/builds.hpp"
#include "core/catalog/extensions.hpp"
#include "core/check/checks.hpp"

namespace cudafit::check {
namespace {

struct GpuFramework {
    std::string family;
    const PythonEnvironment* environment;
    const Package* package;
};

// One environment for each framework that has a GPU build anywhere, the active one if that has it.
std::vector<GpuFramework> gpu_frameworks(const Snapshot& snapshot) {
    std::vector<GpuFramework> found;
    for (const PythonEnvironment& environment : snapshot.software.environments) {
        for (const Package& package : environment.packages) {
            if (package.gpu_build != true || !environment.start_failure.empty()) continue;
            const std::string family = catalog::framework_of(package.name);
            if (!family.empty() && catalog::families_needed_by(family).empty() &&
                find_by(found, &GpuFramework::family, family) == nullptr)
                found.push_back({family, &environment, &package});
        }
    }
    return found;
}

bool can_use_gpu(const Editor& editor, const std::string& family, const Snapshot& snapshot) {
    const auto* environment = find_by(snapshot.software.environments, &PythonEnvironment::prefix, editor.environment);
    if (environment == nullptr) return false;
    return !environment->packages_complete || std::ranges::any_of(environment->packages, [&](const Package& package) {
        return package.gpu_build != false && catalog::framework_of(package.name) == family;
    });
}

// Of a project without sources, or of a kernel, nothing tells which framework it is for, so any will do.
const GpuFramework* missed_by(const Editor& editor, const std::vector<GpuFramework>& frameworks,
                              const Snapshot& snapshot) {
    const auto has = [&](const GpuFramework& framework) { return can_use_gpu(editor, framework.family, snapshot); };
    if (!editor.imports) return std::ranges::any_of(frameworks, has) ? nullptr : &frameworks.front();
    return find_first(frameworks, [&](const GpuFramework& framework) {
        return is_among(framework.family, *editor.imports) && !has(framework);
    });
}

Fix remedy_for(const Editor& editor, const PythonEnvironment& environment) {
    if (editor.kind != Editor::Kind::jupyter) return {.summary = choosing_in(editor.kind, environment.interpreter)};
    const std::string name = file_name(environment.prefix);
    return {.summary = {"editors.add-kernel", {{"name", name}}},
            .actions = {RegisterKernel{destination_in(environment), name}}};
}

Finding other_python(const Editor& editor, const GpuFramework& missed) {
    const bool is_kernel = editor.kind == Editor::Kind::jupyter;
    // Where nothing shows that the framework is wanted there, it is only worth knowing.
    const bool is_sure = editor.in_use && (is_kernel || !editor.name.empty());
    const std::vector<Argument> facts{{"editor", editor.product()},
                                      {"package", missed.package->name},
                                      {"environment", missed.environment->prefix},
                                      {"name", editor.name},
                                      {"python", editor.interpreter}};
    const char* chosen = editor.name.empty() ? "editors.default-is" : "editors.choice-is";
    return Topic{Layer::program, editor.product()}
        .finding(is_sure ? Severity::warning : Severity::note, FindingId::editor_uses_other_python,
                 {is_kernel ? "editors.no-gpu-kernel" : "editors.other-python", facts})
        .found({editor.environment.empty() ? "editors.choice-is-gone" : chosen, facts}, editor.source)
        .offer(remedy_for(editor, *missed.environment));
}

}  // namespace

Message choosing_in(Editor::Kind editor, const std::string& interpreter) {
    return {editor == Editor::Kind::pycharm ? "editors.choose-in-pycharm" : "editors.choose-in-vscode",
            {{"interpreter", interpreter}}};
}

void check_editors(const Snapshot& snapshot, Findings& findings) {
    const auto& editors = snapshot.software.editors;
    const auto frameworks = editors.empty() ? std::vector<GpuFramework>{} : gpu_frameworks(snapshot);
    if (frameworks.empty()) return;
    std::vector<Editor> kernels;
    for (const Editor& editor : editors) {
        if (editor.kind == Editor::Kind::jupyter) {
            kernels.push_back(editor);
        } else if (const GpuFramework* missed = missed_by(editor, frameworks, snapshot)) {
            findings.push_back(other_python(editor, *missed));
        }
    }
    // A notebook chooses among the kernels, so one that serves is enough.
    const auto misses = [&](const Editor& kernel) { return missed_by(kernel, frameworks, snapshot) != nullptr; };
    if (!kernels.empty() && std::ranges::all_of(kernels, misses))
        findings.push_back(other_python(kernels.front(), frameworks.front()));
}

}  // namespace cudafit::check
