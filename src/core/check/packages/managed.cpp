// What conda's records and a project's file ask for, beyond the packages' own metadata.
#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "core/check/libraries/library_findings.hpp"
#include "core/check/packages/rules.hpp"
#include "core/compat/requirements.hpp"

namespace cudafit::check {
namespace {

// People remove conda's build of a package on purpose, to put pip's in its place.
bool has_stand_in(const std::string& conda_name, const PythonEnvironment& environment) {
    const std::string name = conda_name == "pytorch" ? "torch" : normal_package_name(conda_name);
    return environment.find(name) != nullptr || std::ranges::any_of(environment.packages, [&](const Package& package) {
               return is_among(name, package.modules);
           });
}

void check_conda_dependencies(const PythonEnvironment& environment, const compat::Stack& stack, Findings& findings) {
    const auto& records = environment.management.conda_packages;
    std::vector<std::string> told = mapped(environment.import_failures, &ImportFailure::provider);
    for (const Package& package : environment.packages) {
        const CondaPackage* record = find_by(records, &CondaPackage::name, package.conda_name);
        if (record == nullptr || !stack.contains(package.name)) continue;
        for (const std::string& spec : record->lacks) {
            const std::string name(before(spec, " "));
            if (!is_plain_word(name) || has_stand_in(name, environment) || is_among(name, told)) continue;
            told.push_back(name);
            // While conda has a record of it, it must be told to write the files again.
            const bool recorded = find_by(records, &CondaPackage::name, name) != nullptr;
            Fix fix =
                installation_fix(environment, {{name, recorded ? "" : replace_all(trim(after(spec, " ")), " ", "=")}});
            auto& action = std::get<InstallPackages>(fix.actions.front());
            if (!recorded) action.environment.tool = Destination::Tool::conda;
            const Message message{"packages.requirement-missing",
                                  {{"package", name_and_version(package)}, {"requirement", spec}}};
            findings.push_back(Topic{Layer::python, package.name, environment.prefix}
                                   .warning(FindingId::python_package_missing, message)
                                   .offer(std::move(fix)));
        }
    }
}

void check_project(const PythonEnvironment& environment, const compat::Stack& stack, const System& system,
                   Findings& findings) {
    const auto& project = environment.management.project;
    if (!project || stack.tops().empty()) return;
    const auto facts = compat::marker_facts(system, environment.version);
    Requirements absent;
    for (const ProjectDependency& dependency : project->dependencies) {
        const auto wanted = python::parse_requirement(dependency.requirement);
        if (!wanted || dependency.from_conda || !dependency.group.empty() || stack.is_required(wanted->name)) continue;
        if (python::evaluate_marker(wanted->marker, facts) == python::Truth::yes &&
            compat::judge_presence("", *wanted, environment).refused())
            add_once(absent, {wanted->name, wanted->versions.text()});
    }
    if (absent.empty()) return;
    const auto names = mapped(absent, [](const auto& wanted) { return wanted.first; });
    const Message message{"packages.project-lacks", {{"file", file_name(project->files.file)}, {"names", names}}};
    findings.push_back(Topic{Layer::python, names.front(), environment.prefix}
                           .warning(FindingId::python_package_missing, message)
                           .offer(installation_fix(environment, absent)));
}

}  // namespace

void check_managed_packages(const Snapshot& snapshot, const PythonEnvironment& environment, const compat::Stack& stack,
                            Findings& findings) {
    check_conda_dependencies(environment, stack, findings);
    check_project(environment, stack, snapshot.host.system, findings);
}

}  // namespace cudafit::check
