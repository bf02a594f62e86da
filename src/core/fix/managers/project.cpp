// A fix as a change to a uv, Poetry or pixi project.
#include "core/base/lists.hpp"
#include "core/base/strings.hpp"
#include "core/compat/requirements.hpp"
#include "core/fix/managers/conversions.hpp"
#include "core/fix/managers/staying.hpp"
#include "core/fix/simulate.hpp"

namespace cudafit::fix {
namespace {

using python::VersionRange;

// The project's own limits stay, but for those that the fix contradicts or states anew.
VersionRange with_declared_limits(const VersionRange& wanted, const VersionRange& declared) {
    if (!wanted.pinned().empty()) return wanted;
    VersionRange both = wanted;
    for (const auto& clause : declared.clauses()) {
        const bool restated = std::ranges::any_of(
            wanted.clauses(), [&](const auto& other) { return other.relation.front() == clause.relation.front(); });
        const auto limit = VersionRange::parse(clause.relation + clause.version);
        if (limit && !restated && top_of(both.with(*limit))) both = both.with(*limit);
    }
    return both;
}

std::string_view without_last_slash(std::string_view address) {
    return address.ends_with('/') ? address.substr(0, address.size() - 1) : address;
}

// Each step tells whether the project's tool has a command for it.
class ProjectEditor {
public:
    ProjectEditor(const PythonEnvironment& environment, const System& system)
        : environment_(environment), system_(system), project_(*environment.management.project) {
        edit.project = project_.files;
    }

    EditProject edit;

    bool take(const std::vector<Action>& actions) {
        for (const auto& removal : actions_of<RemovePackages>(actions)) {
            edit.environment = removal.environment;
            append(edit.removals, removal.names);
            for (const auto& name : removal.conda_names) drop(name, true);
        }
        edit.installations = actions_of<InstallPackages>(actions);
        std::vector<std::string> installed;
        for (const InstallPackages& action : edit.installations) {
            edit.environment = action.environment;
            if (!action.pypi_mirror.empty()) edit.pypi_mirror = action.pypi_mirror;
            for (const PlannedPackage& package : action.packages) {
                if (package.kept) continue;
                if (!(action.environment.tool == Destination::Tool::conda ? take_conda(package, action.mode)
                                                                          : take_pypi(package, action.mode)))
                    return false;
                installed.push_back(package.name);
            }
        }
        std::erase_if(edit.removals, [&](const std::string& name) { return is_among(name, installed); });
        for (const auto& name : edit.removals) drop(name, false);
        add_groups_in_use();
        // The sync would bring back what another package requires.
        return std::ranges::none_of(
            demands_to_keep(environment_, system_, installed, edit.removals), [&](const auto& demand) {
                return !demand.optional && !demand.by->editable && is_among(demand.requirement.name, edit.removals) &&
                       (is_pixis() || !locked_versions(demand.by->name).empty());
            });
    }

private:
    bool is_pixis() const { return project_.files.tool == ProjectFiles::Tool::pixi; }

    static python::Requirement parsed(const ProjectDependency& dependency) {
        return python::parse_requirement(dependency.requirement).value_or(python::Requirement{});
    }

    // Those whose marker holds here.
    std::vector<ProjectDependency> declared(const std::string& name, bool from_conda) const {
        const auto facts = compat::marker_facts(system_, environment_.version);
        return filtered(project_.dependencies, [&](const ProjectDependency& dependency) {
            return dependency.name == name && dependency.from_conda == from_conda &&
                   python::evaluate_marker(parsed(dependency).marker, facts) != python::Truth::no;
        });
    }

    std::vector<std::string> locked_versions(const std::string& name) const {
        std::vector<std::string> versions;
        for (const std::string& pin : project_.locked) {
            if (before(pin, "==") == name) versions.emplace_back(after(pin, "=="));
        }
        return versions;
    }

    void drop(const std::string& name, bool from_conda) { append(edit.dropped, declared(name, from_conda)); }

    bool take_conda(const PlannedPackage& package, InstallPackages::Mode mode) {
        if (!is_pixis()) return false;
        if (mode == InstallPackages::Mode::again) {
            edit.reinstalled.push_back(package.name);
            return true;
        }
        auto lines = declared(package.name, true);
        if (lines.empty()) lines.push_back({.name = package.name, .from_conda = true});
        for (ProjectDependency& line : lines) line.requirement = package.requirement;
        append(edit.added, lines);
        if (package.name == conda_cuda_package) {
            const auto cuda = Version::parse(package.requirement.substr(package.requirement.find('=') + 1));
            if (cuda) edit.cuda = Version{cuda->major(), 0};
        }
        return true;
    }

    // Someone has changed the environment behind the project's back, and a sync is enough.
    bool lock_has_it(const PlannedPackage& package, const python::Requirement& wanted) const {
        const Package* present = environment_.find(package.name);
        const auto versions = locked_versions(package.name);
        const bool is_build = package.kind == PlannedPackage::Kind::wheel;
        return !versions.empty() && std::ranges::all_of(versions, [&](const std::string& version) {
            return (present == nullptr || present->version != version) && wanted.versions.allows(version) &&
                   (!is_build || after(version, "+") == wanted.versions.local());
        });
    }

    bool take_pypi(const PlannedPackage& package, InstallPackages::Mode mode) {
        auto wanted = python::parse_requirement(package.requirement);
        if (!wanted || package.kind == PlannedPackage::Kind::compiled) return false;
        const Package* present = environment_.find(package.name);
        if (present != nullptr && (mode == InstallPackages::Mode::again || is_among(package.name, edit.removals)))
            edit.reinstalled.push_back(package.name);
        if (mode == InstallPackages::Mode::again || (wanted->address.empty() && lock_has_it(package, *wanted)))
            return true;
        if (present != nullptr && mode == InstallPackages::Mode::upgrade && wanted->versions.allows(present->version))
            wanted->versions = wanted->versions.with(
                VersionRange::parse(">" + std::string(before(present->version, "+"))).value_or(VersionRange{}));

        std::string index = package.index.empty() ? package.extra_index : package.index;
        // pixi has no command for an index, and none of the three has one for a page of links.
        if (wanted->address.empty() && (!package.links.empty() || (is_pixis() && !index.empty()))) {
            if (package.url.empty()) return false;
            wanted->address = package.url;
        }
        if (!wanted->address.empty()) index.clear();
        return add_lines(package, *wanted, index);
    }

    bool add_lines(const PlannedPackage& package, const python::Requirement& wanted, const std::string& index) {
        auto lines = declared(package.name, false);
        const bool tied = std::ranges::any_of(lines, [](const auto& line) { return !line.index.empty(); });
        const bool other_source = package.kind == PlannedPackage::Kind::wheel && (tied || !index.empty());
        // Extras such as "cpu" and "cu124" each have their own index, and one command would overwrite them all.
        if (other_source && tied && lines.size() > 1) return false;
        // Only removing a package unties it.
        if (other_source && tied && index.empty()) drop(package.name, false);
        if (lines.empty()) lines.push_back({.name = package.name});
        for (ProjectDependency& line : lines) {
            const python::Requirement earlier = parsed(line);
            python::Requirement next = wanted;
            if (next.extras.empty()) next.extras = earlier.extras;
            next.versions =
                next.address.empty() ? with_declared_limits(wanted.versions, earlier.versions) : VersionRange{};
            line.requirement = next.text() + (earlier.marker.empty() ? "" : " ; " + earlier.marker);
            line.index = index.empty() ? "" : index_name(index, package);
        }
        append(edit.added, lines);
        return true;
    }

    std::string index_name(const std::string& address, const PlannedPackage& package) {
        const auto is_it = [&](const ProjectIndex& index) {
            return !index.name.empty() && without_last_slash(index.address) == without_last_slash(address);
        };
        if (const auto* index = find_first(edit.indexes, is_it)) return index->name;
        if (const auto* index = find_first(project_.indexes, is_it)) return edit.indexes.emplace_back(*index).name;
        const std::string stem = package.name + (package.variant.empty() ? "" : "-" + package.variant);
        std::string name = stem;
        for (int number = 2; find_by(project_.indexes, &ProjectIndex::name, name) != nullptr; ++number)
            name = stem + "-" + std::to_string(number);
        edit.new_indexes.push_back({name, address});
        return edit.indexes.emplace_back(edit.new_indexes.back()).name;
    }

    // A sync leaves out extras and groups unless it is told of them. One is in use if all of it is installed; but
    // two that ask for one package may exclude each other, so the first of those that is met is taken.
    void add_groups_in_use() {
        if (is_pixis()) return;
        std::vector<std::string> claimed;
        for (const ProjectDependency& first : project_.dependencies) {
            const auto is_beside = [&](const ProjectDependency& other) {
                return other.group == first.group && other.is_extra == first.is_extra;
            };
            if (first.group.empty() || std::ranges::any_of(edit.synced, is_beside)) continue;
            const auto members = filtered(project_.dependencies, is_beside);
            const bool in_use = std::ranges::all_of(members, [&](const ProjectDependency& member) {
                const Package* present = environment_.find(member.name);
                const bool alternative = !member.index.empty() && declared(member.name, false).size() > 1;
                return !alternative && !is_among(member.name, claimed) &&
                       (present != nullptr ? parsed(member).versions.allows(present->version)
                                           : declared(member.name, false).empty());
            });
            if (!in_use) continue;
            edit.synced.push_back(first);
            append(claimed, mapped(members, &ProjectDependency::name));
        }
    }

    const PythonEnvironment& environment_;
    const System& system_;
    const PythonProject& project_;
};

// A package that was installed by hand is not in the lock file, so no sync can repair it.
bool repairs_stranger(const Action& action, const PythonProject& project) {
    const auto* installation = std::get_if<InstallPackages>(&action);
    if (installation == nullptr || installation->mode != InstallPackages::Mode::again) return false;
    return project.files.tool != ProjectFiles::Tool::pixi &&
           std::ranges::any_of(installation->packages, [&](const PlannedPackage& package) {
               return std::ranges::none_of(project.locked,
                                           [&](const auto& pin) { return before(pin, "==") == package.name; });
           });
}

}  // namespace

void hand_to_project(Fix& fix, const PythonEnvironment& environment, const System& system) {
    const PythonProject& project = *environment.management.project;
    const auto is_projects = [&](const Action& action) {
        return destination_of(action) != nullptr && !repairs_stranger(action, project);
    };
    const auto first = std::ranges::find_if(fix.actions, is_projects);
    if (first == fix.actions.end()) return;
    ProjectEditor editor(environment, system);
    if (!editor.take(filtered(fix.actions, is_projects))) {
        fix.actions.emplace_back(Manual::say({"managers.sync-takes-back", {{"file", project.files.file}}}));
        fix.proof = Proof::unproved;
        return;
    }
    const auto place = first - fix.actions.begin();
    std::erase_if(fix.actions, is_projects);
    fix.actions.emplace(fix.actions.begin() + place, std::move(editor.edit));
}

}  // namespace cudafit::fix
