#include "core/fix/simulate_imports.hpp"

#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "core/compat/requirements.hpp"

namespace cudafit::fix {

void follow_installation(PythonEnvironment& environment, const std::string& name, bool same_release,
                         const System& system) {
    std::erase_if(environment.import_failures, [&](const ImportFailure& failure) {
        if (failure.kind == ImportFailure::Kind::shadowed) return false;
        if (failure.kind == ImportFailure::Kind::file_damaged) return failure.provider == name;
        return !same_release && (failure.provider == name || failure.importer == name);
    });
    Package* package = environment.find(name);
    if (package == nullptr) return;
    package->damage = {.shared_with = package->damage.shared_with};
    if (same_release) return;
    for (const python::Requirement& requirement : compat::requirements_of(*package, &environment, system)) {
        if (!compat::judge_presence(name, requirement, environment).refused()) continue;
        environment.packages.push_back({.name = requirement.name});
        follow_installation(environment, requirement.name, false, system);
    }
}

void follow_removal(PythonEnvironment& environment, const std::string& name) {
    std::erase_if(environment.import_failures, [&](const ImportFailure& failure) {
        return failure.importer == name ||
               (failure.provider == name && failure.kind != ImportFailure::Kind::module_missing);
    });
    for (Package& other : environment.packages) {
        // The files that they share go with it.
        if (std::erase(other.damage.shared_with, name) > 0) other.damage.gone = std::max(other.damage.gone, 1);
        if (other.overwritten_by == name) other.overwritten_by.clear();
    }
}

void keep_missing_names(PythonEnvironment& environment, const PythonEnvironment& earlier) {
    const auto keeps_release = [&](const std::string& name) {
        const Package* was = earlier.find(name);
        const Package* is = environment.find(name);
        return was != nullptr && is != nullptr && was->release() == is->release();
    };
    for (const ImportFailure& failure : earlier.import_failures) {
        if (failure.kind == ImportFailure::Kind::name_missing && keeps_release(failure.provider) &&
            keeps_release(failure.importer) &&
            find_by(environment.import_failures, &ImportFailure::source, failure.source) == nullptr)
            environment.import_failures.push_back(failure);
    }
}

void follow_import_path(Snapshot& snapshot, const std::string& variable) {
    const std::string list = value_of(snapshot.software.variables, "PYTHONPATH").value_or("");
    const auto is_off_path = [&](const std::string& folder) {
        return !place_in_list(folder, list, snapshot.host.system.is_windows() ? ';' : ':');
    };
    for (PythonEnvironment& environment : snapshot.software.environments) {
        std::erase_if(environment.import_failures, [&](const ImportFailure& failure) {
            return variable == "PYTHONPATH" && failure.kind == ImportFailure::Kind::shadowed &&
                   is_off_path(parent_path(failure.path));
        });
        for (std::size_t index = 0; index < environment.packages.size(); ++index) {
            Package& package = environment.packages[index];
            if (package.hidden_version.empty() || !is_off_path(package.folder)) continue;
            // The copy that comes to light was not read.
            package = {.name = package.name, .version = package.hidden_version};
            follow_installation(environment, std::string(package.name), false, snapshot.host.system);
        }
    }
}

}  // namespace cudafit::fix
