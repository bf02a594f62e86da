// What installing packages does to an environment.
#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "core/catalog/builds.hpp"
#include "core/catalog/extensions.hpp"
#include "core/catalog/known_packages.hpp"
#include "core/catalog/libraries.hpp"
#include "core/catalog/toolkits.hpp"
#include "core/fix/simulate.hpp"
#include "core/fix/simulate_imports.hpp"
#include "core/python/requirement.hpp"
#include "core/solve/solver.hpp"

namespace cudafit::fix {
namespace {

// The CUDA major version for which a package of pip or conda holds this library; 0 if its name does not tell.
std::optional<int> holds_library(const std::string& package, std::string_view library) {
    const catalog::Component* component = catalog::component_of(library);
    if (component == nullptr || package.empty()) return std::nullopt;
    if (package == component->conda || (package == "cudatoolkit" && component->is_nvidia() && !component->is_cudnn()))
        return 0;
    if (package == "torch" && component->kind == catalog::Component::Kind::torch) return 0;
    for (const catalog::CudaVersion& cuda : catalog::cuda_versions()) {
        if (package == component->pip_package(cuda.version.major())) return cuda.version.major();
    }
    return std::nullopt;
}

// `elsewhere`: the package is installed so that its libraries take the place of copies outside the environment.
void renew_libraries(PythonEnvironment& environment, const std::string& name, const std::optional<Version>& version,
                     bool elsewhere) {
    const auto renew = [&](Library& library) {
        if (!elsewhere && !library.path.empty() && !is_inside(library.path, environment.prefix)) return;
        const auto cuda_major = holds_library(name, library.name);
        if (!cuda_major && library.owner != name) return;
        const bool is_cudnn = library.cudnn || library.cuda_major;
        library = {.name = library.name,
                   .path = join_path(environment.prefix, library.name),
                   .needed_by = library.needed_by,
                   .need = library.need};
        // cuDNN's wheels for two CUDA versions write the same files, so all its users get this one.
        if (!is_cudnn || cuda_major.value_or(0) == 0) return;
        library.cudnn = version;
        library.cuda_major = cuda_major;
    };
    for (Package& package : environment.packages) {
        for (Binary& binary : package.binaries) std::ranges::for_each(binary.libraries, renew);
    }
}

void put_package(PythonEnvironment& environment, Package package) {
    Package* present = environment.find(package.name);
    (present != nullptr ? *present : environment.packages.emplace_back()) = std::move(package);
}

// A framework is judged with the NVIDIA libraries that it loads, so what was read from those that go, goes too.
void replace_support_files(PythonEnvironment& environment, const std::string& name, bool same_release, bool elsewhere) {
    for (Package& package : environment.packages) {
        const auto is_replaced = [&](const Binary& binary) {
            return binary.role == Binary::Role::support && (elsewhere || is_inside(binary.path, environment.prefix)) &&
                   holds_library(name, file_name(binary.path));
        };
        if (!same_release) std::erase_if(package.binaries, is_replaced);
        for (Binary& binary : package.binaries) {
            if (package.name == name || is_replaced(binary)) binary.damage = {};
        }
    }
}

void install_plain(PythonEnvironment& environment, const PlannedPackage& planned, const InstallPackages& action,
                   const System& system) {
    const bool by_conda = action.environment.tool == Destination::Tool::conda;
    const bool satisfied = !by_conda && solve::is_satisfied(environment, planned);
    if (satisfied && action.mode == InstallPackages::Mode::missing) return;
    const auto wanted = python::parse_requirement(planned.requirement);
    const auto version = wanted && !by_conda ? top_of(wanted->versions) : std::nullopt;
    const bool same_release = satisfied && (action.mode == InstallPackages::Mode::again ||
                                            environment.find(planned.name)->release() == version);
    const std::string exact = wanted ? wanted->versions.pinned() : "";
    if (!same_release)
        put_package(environment,
                    {.name = planned.name, .version = exact.empty() ? version.value_or(Version{}).text() : exact});
    follow_installation(environment, planned.name, same_release, system);
    replace_support_files(environment, planned.name, same_release, true);
    renew_libraries(environment, planned.name, version, true);
}

Package package_of(const PlannedPackage& planned, const catalog::Build* build) {
    const bool names_variant = build != nullptr && build->suffix.starts_with('+');
    Package package{.name = planned.name,
                    .version = planned.version + (names_variant ? build->suffix : ""),
                    .gpu_build = planned.cuda ? std::optional(true) : std::nullopt,
                    .cuda = planned.cuda,
                    .cudnn = planned.cudnn,
                    .targets = planned.targets};
    if (build == nullptr) return package;
    const auto& torch = build->other_torch.empty() ? build->torch : build->other_torch;
    if (!torch.empty()) package.requirements.push_back("torch" + torch.text());
    // A build for NumPy 1 does not say so in its metadata.
    package.numpy_abi = build->numpy.allows("2.0") ? 2 : 1;
    if (package.numpy_abi == 2 && !build->numpy.empty()) package.requirements.push_back("numpy" + build->numpy.text());
    if (build->glibc)
        package.wheel_tags = {"py3-none-manylinux_" + replace_all(build->glibc->text(), ".", "_") + "_any"};
    return package;
}

// JAX comes in parts, which move together. pip leaves a plugin for another CUDA where it is.
void move_parts(PythonEnvironment& environment, const Package& whole, const catalog::Build& build) {
    for (Package& part : environment.packages) {
        const auto* known = catalog::known_package(part.name);
        if (known == nullptr || catalog::framework_of(part.name) != build.family) continue;
        if (!known->companion_of.empty() && part.cuda && part.cuda->major() != build.cuda.major()) continue;
        if (part.version == whole.version && part.gpu_build != false) continue;
        const std::string name = part.name;
        part = whole;
        part.name = name;
    }
}

void install_build(PythonEnvironment& environment, const PlannedPackage& planned, const System& system) {
    const auto* build =
        catalog::find_build(planned.name, planned.version + "+" + planned.variant, catalog::platform_of(system));
    Package package = package_of(planned, build);
    const bool has_parts = build != nullptr && build->family == "jax";
    if (!has_parts && solve::is_satisfied(environment, planned)) return;
    if (has_parts) move_parts(environment, package, *build);
    follow_build(environment, package, build, system);
    put_package(environment, package);
    follow_installation(environment, planned.name, false, system);
    renew_libraries(environment, planned.name, std::nullopt, false);
    if (build == nullptr || build->libraries != catalog::Libraries::pinned || !build->cudnn) return;
    const std::string cudnn = "nvidia-cudnn-cu" + build->cuda.first(1).text();
    // The tables lack the last part of the release, which does not count where it stays the same.
    if (Package* shared = environment.find(cudnn);
        shared != nullptr && !shared->release().value_or(Version{}).starts_with(*build->cudnn))
        *shared = {.name = cudnn, .version = build->cudnn->text()};
    replace_support_files(environment, cudnn, false, false);
    renew_libraries(environment, cudnn, build->cudnn, false);
}

}  // namespace

std::optional<Version> top_of(const python::VersionRange& range) {
    // A range ends at one of its own versions, just below one, at the end of one's series, or nowhere.
    constexpr int last = 999;
    std::vector<Version> ends{Version{last}};
    for (const auto& clause : range.clauses()) {
        const Version edge = Version::parse(clause.version).value_or(Version{0});
        ends.push_back(edge);
        for (std::size_t parts = 1; parts <= edge.size(); ++parts) {
            const std::string head = parts == 1 ? "" : edge.first(parts - 1).text() + ".";
            for (const int part : {edge.part(parts - 1), std::max(edge.part(parts - 1) - 1, 0)})
                ends.push_back(*Version::parse(head + std::to_string(part) + "." + std::to_string(last)));
        }
    }
    std::erase_if(ends, [&](const Version& end) { return !range.allows(end); });
    return ends.empty() ? std::nullopt : std::optional(std::ranges::max(ends));
}

void install_packages(PythonEnvironment& environment, const InstallPackages& action, const System& system) {
    for (const PlannedPackage& planned : action.packages) {
        if (planned.kept) continue;
        if (planned.kind == PlannedPackage::Kind::plain) {
            install_plain(environment, planned, action, system);
        } else {
            install_build(environment, planned, system);
        }
    }
}

}  // namespace cudafit::fix
