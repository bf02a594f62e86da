// What a new torch, or a new release of a package that is tied to torch, means for the other packages.
#include "core/base/lists.hpp"
#include "core/base/strings.hpp"
#include "core/catalog/builds.hpp"
#include "core/catalog/extensions.hpp"
#include "core/compat/requirements.hpp"
#include "core/fix/simulate.hpp"

namespace cudafit::fix {
namespace {

// The installer replaces it with a release that the tables do not name.
void forget_release(Package& package) {
    if (package.damage) return;
    package = {
        .name = package.name, .folder = package.folder, .modules = package.modules, .gpu_build = package.gpu_build};
}

// Forgets the release of each package that `outgoing` requires and that `moves(requirement, package)` picks.
void forget_parts(PythonEnvironment& environment, const Package& outgoing, const System& system, const auto& moves) {
    for (const auto& required : compat::requirements_of(outgoing, &environment, system)) {
        Package* part = environment.find(required.name);
        if (part != nullptr && moves(required, *part)) forget_release(*part);
    }
}

// From CUDA 13 on, most of NVIDIA's wheels no longer have it in their names.
bool is_pinned_by(const catalog::Build& torch, const std::string& name) {
    if (torch.libraries != catalog::Libraries::pinned ||
        catalog::neighbour_named(name, "").role != catalog::Neighbour::Role::part_of_torch)
        return false;
    if (name == "triton" || name.ends_with("-cu" + torch.cuda.first(1).text())) return true;
    return torch.cuda.major() >= 13 && !contains(name, "-cu1");
}

void follow_torch(PythonEnvironment& environment, Package& torch, const catalog::Build& build, const System& system) {
    for (Package& package : environment.packages) {
        if (is_pinned_by(build, package.name)) {
            forget_release(package);
            if (!package.name.starts_with("nvidia-cudnn-cu") || !build.cudnn) continue;
            package.version = build.cudnn->text();
            torch.requirements.push_back(package.name + "==" + package.version);
            continue;
        }
        if (package.binaries.empty() || !is_made_for(package, torch, environment, system)) continue;
        for (Binary& binary : package.binaries) {
            binary.missing_symbols.clear();
            binary.missing_symbol_count = 0;
        }
    }
}

// A release from before NumPy 2 has limits of its own for the parts that its successor limits, as TensorFlow has for
// ml-dtypes, and the installer lowers those with it.
void follow_older_numpy(PythonEnvironment& environment, const Package& incoming, const System& system) {
    const Package* outgoing = environment.find(incoming.name);
    if (outgoing == nullptr || incoming.numpy_abi != 1 || outgoing->release() <= incoming.release()) return;
    const auto refuses_numpy_1 = [](const python::Requirement& one) {
        return one.name == "numpy" && !one.versions.allows("1.26.4");
    };
    forget_parts(environment, *outgoing, system, [&](const python::Requirement& required, const Package& part) {
        return !required.versions.empty() &&
               std::ranges::any_of(compat::requirements_of(part, &environment, system), refuses_numpy_1);
    });
}

void follow_tied(PythonEnvironment& environment, Package& incoming, const catalog::TiedRelease& release,
                 const System& system) {
    incoming.requirements = mapped(release.requirements, &python::Requirement::text);
    const Package* outgoing = environment.find(incoming.name);
    if (outgoing == nullptr) return;
    forget_parts(environment, *outgoing, system, [](const python::Requirement& required, const Package& part) {
        return !required.versions.pinned().empty() && catalog::framework_of(part.name).empty();
    });
}

}  // namespace

bool is_made_for(const Package& extension, const Package& torch, const PythonEnvironment& environment,
                 const System& system) {
    if (extension.cuda && torch.cuda && extension.cuda->major() != torch.cuda->major()) return false;
    if (!extension.built_for_torch.empty()) return Version::parse(extension.built_for_torch) == torch.release();
    const auto requirements = compat::requirements_of(extension, &environment, system);
    const auto* required = find_by(requirements, &python::Requirement::name, "torch");
    return required != nullptr && Version::parse(required->versions.pinned()) == torch.release();
}

void follow_build(PythonEnvironment& environment, Package& incoming, const catalog::Build* build,
                  const System& system) {
    if (build != nullptr) {
        if (build->family == "torch") follow_torch(environment, incoming, *build, system);
        return follow_older_numpy(environment, incoming, system);
    }
    const auto releases = catalog::tied_releases(incoming.name, catalog::platform_of(system));
    if (const auto* release = find_by(releases, &catalog::TiedRelease::version, incoming.version))
        follow_tied(environment, incoming, *release, system);
}

}  // namespace cudafit::fix
