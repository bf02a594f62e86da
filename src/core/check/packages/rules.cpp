#include "core/check/packages/rules.hpp"

#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "core/catalog/known_packages.hpp"
#include "core/compat/runtime.hpp"

namespace cudafit::check {

std::string name_and_version(const Package& package) { return std::string(trim(package.name + " " + package.version)); }

Evidence found_package(const Package& package) { return Evidence::found(Message::verbatim(name_and_version(package))); }

const ImportFailure* failure_in(const PythonEnvironment& environment, ImportFailure::Kind kind,
                                std::string_view package) {
    const ImportFailure* surest = nullptr;
    for (const ImportFailure& failure : environment.import_failures) {
        if (failure.kind == kind && failure.provider == package && (surest == nullptr || surest->doubtful))
            surest = &failure;
    }
    return surest;
}

bool stops_a_program(const ImportFailure& failure, const PythonEnvironment& environment, const compat::Stack& stack) {
    return !failure.doubtful && std::ranges::any_of(failure.breaks, [&](const std::string& name) {
        const Package* package = environment.find(name);
        // torch takes a Triton that misses a module for none, and loses only torch.compile.
        const bool done_without = compat::provides_triton(name) && failure.kind == ImportFailure::Kind::module_missing;
        return package != nullptr && stack.contains(name) &&
               ((compat::uses_gpu(*package) && !done_without) || stack.demands_on(name).empty());
    });
}

bool holds_torch_operators(const Package& package, const std::string& path) {
    return compat::uses_gpu(package) && file_name(path).starts_with("_C.");
}

Evidence broken_imports(const ImportFailure& failure) {
    constexpr std::size_t most_named = 4;
    std::vector<std::string> names = failure.breaks;
    std::ranges::stable_sort(names, {},
                             [](const std::string& name) { return catalog::known_package(name) == nullptr; });
    names.resize(std::min(names.size(), most_named));
    const char* key = failure.doubtful ? "packages.import-may-fail" : "packages.import-fails";
    return Evidence::found({key, {{"packages", names}}}, failure.source.empty() ? failure.path : failure.source);
}

void check_package_versions(const Snapshot& snapshot, Findings& findings) {
    for (const PythonEnvironment& environment : snapshot.software.environments) {
        const compat::Stack stack(environment, snapshot.host.system);
        check_installation(snapshot, environment, stack, findings);
        check_package_versions(snapshot, environment, stack, findings);
        check_requirements(snapshot, environment, stack, findings);
        check_managed_packages(snapshot, environment, stack, findings);
    }
}

}  // namespace cudafit::check
