// Which of a project's files count, and what they and its code come to.
#include "core/projects/project.hpp"

#include <set>

#include "core/base/lists.hpp"
#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "core/projects/checkout/lists.hpp"
#include "core/projects/checkout/local_folders.hpp"
#include "core/projects/checkout/package.hpp"
#include "core/projects/formats/names.hpp"

namespace cudafit::projects {
namespace {

Result<Manifest> read_list(const std::string& path, const Choices& choices, const Disk& disk) {
    switch (format_of(path).value_or(Format::requirements)) {
        case Format::pyproject: return read_pyproject(path, disk);
        case Format::conda: return read_conda_file(path, disk);
        case Format::uv_lock: return read_uv_lock(path, choices, disk);
        case Format::pylock: return read_pylock(path, choices, disk);
        case Format::setup_cfg: return read_setup_cfg(path, disk);
        case Format::setup_py: return read_setup_py(path, disk);
        case Format::unread: return fail("projects.unread-format", {{"path", path}});
        case Format::python_version:
            return disk.read(path).map([&](const std::string& text) {
                return Manifest{.files = {path}, .python_used = read_python_version(text), .declares = true};
            });
        default: return read_requirements(path, disk);
    }
}

using RequirementsByName = std::multimap<std::string, python::Requirement>;

RequirementsByName by_name(const Dependencies& list) {
    RequirementsByName named;
    for (const python::Requirement& wanted : mapped(list, requirement_of)) named.emplace(wanted.name, wanted);
    return named;
}

bool is_own_folder(const python::Requirement& wanted) { return normal_path(wanted.address) == "."; }

// Whether the list pins the package, and only to what `wanted` does not allow.
bool pins_against(const RequirementsByName& list, const python::Requirement& wanted) {
    const auto [first, last] = list.equal_range(wanted.name);
    return first != last && wanted.marker.empty() && std::all_of(first, last, [&](const auto& named) {
               const std::string pin = named.second.versions.pinned();
               return !pin.empty() && !contains(pin, "*") && !wanted.versions.releases().allows(pin);
           });
}

class ProjectReader {
public:
    ProjectReader(const std::string& folder, const Choices& choices, const Disk& disk)
        : choices_{mapped(choices.extras, python::normal_package_name),
                   mapped(choices.groups, python::normal_package_name)},
          disk_(disk),
          project_{.folder = folder} {}

    Result<Project> read_folder() {
        const ListFiles files = list_files_in(project_.folder, disk_);
        const auto package = read_package();
        if (const auto chosen = choose_list(files); !chosen) return fail(chosen.error());
        if (!package && project_.files_read.empty()) return fail(package.error());
        // Another list does without the package's files.
        if (!package)
            project_.notes.push_back({.id = FindingId::input_unreadable,
                                      .severity = Severity::warning,
                                      .subject = project_.folder,
                                      .message = package.error()});
        for (const std::string& path : files.beside) {
            const auto more = is_among(path, project_.files_read) ? Manifest{} : read_requirements(path, disk_);
            if (!more) return fail(more.error());
            take(*more, more->dependencies);
        }
        take_python(files.conda);
        const auto settled = settle({project_.folder}, empty_submodules(project_.folder, disk_));
        if (!settled) return fail(settled.error());
        add_what_its_code_needs();
        if (project_.dependencies.empty() && project_.files_read.empty())
            return fail(files.all.empty() ? "projects.no-list" : "projects.only-other-lists",
                        {{"path", project_.folder}, {"names", mapped(files.all, file_name)}});
        std::vector<std::string> others = filtered(
            files.all, [&](const std::string& path) {  // Most setup.cfg files hold the settings of tools alone.
                return !is_among(path, project_.files_read) &&
                       (format_of(path) != Format::setup_cfg || is_among(path, package_.files));
            });
        add_note(project_.notes, "projects.passed-over",
                 mapped(others, [&](const std::string& path) { return from_folder(path); }));
        return std::move(project_);
    }

    Result<Project> read_file(const std::string& path) {
        const Format format = format_of(path).value_or(Format::requirements);
        const bool is_package_file =
            format == Format::setup_py || format == Format::setup_cfg || file_name(path) == "pyproject.toml";
        if (is_package_file || format == Format::uv_lock) {
            if (const auto read = read_package(); !read) return fail(read.error());
        }
        auto list = read_list(path, choices_, disk_);
        if (!list) return fail(list.error());
        if (is_package_file && (!list->declares || is_among(normal_path(path), package_.files))) {
            take_package({});
        } else {
            take(*list, chosen_dependencies(*list, choices_));
            if (format == Format::uv_lock) take_locked_package();
        }
        if (!list->declares && project_.dependencies.empty()) return fail("projects.lists-nothing", {{"path", path}});
        if (format != Format::requirements) take_python({});
        // pip takes a requirements file's paths from the current folder.
        return settle({project_.folder, "."}, {}).map([&] { return std::move(project_); });
    }

private:
    std::string from_folder(const std::string& path) const {
        const std::string folder = normal_path(project_.folder);
        return folder != "." && is_inside(path, folder) ? path.substr(std::min(folder.size() + 1, path.size())) : path;
    }

    const Tree& tree() {
        if (!tree_) tree_ = read_tree(project_.folder, disk_);
        return *tree_;
    }

    Result<> read_package() {
        return read_package_files(project_.folder, disk_).map([&](Manifest package) {
            package_ = std::move(package);
            project_.name = package_.name;
            for (const std::string& group : package_.default_groups) {
                if (!is_for_developers(group)) add_once(choices_.groups, group);
            }
        });
    }

    void take(const Manifest& manifest, Dependencies dependencies) {
        for (const std::string& path : manifest.files) add_once(project_.files_read, path);
        append(dependencies, mapped(manifest.constraints, [](Dependency constraint) {
                   constraint.constraint = true;
                   return constraint;
               }));
        std::set<std::string> had;
        for (const Dependency& old : project_.dependencies) had.insert(old.constraint ? "" : old.text);
        append(project_.dependencies,
               filtered(dependencies, [&](const Dependency& added) { return !had.contains(added.text); }));
        append(project_.overrides, manifest.overrides);
        append(project_.options, manifest.options);
        append(project_.notes, manifest.notes);
        project_.variables.insert(manifest.variables.begin(), manifest.variables.end());
        project_.pythons = project_.pythons.empty() ? manifest.pythons : project_.pythons;
        if (!project_.python_used) project_.python_used = manifest.python_used;
        if (project_.name.empty()) project_.name = manifest.name;
        for (const auto& [name, list] : manifest.extras) add_once(project_.offered.extras, name);
        for (const auto& [name, list] : manifest.groups) add_once(project_.offered.groups, name);
    }

    // The project itself, unless a list names it already.
    void wish_for_package() {
        if (!package_.is_package || !has_source(package_, tree())) return;
        const std::string folder = normal_path(disk_.find(project_.folder));
        for (const char* name : {"pyproject.toml", "setup.py"}) {
            const std::string path = normal_path(join_path(project_.folder, name));
            if (disk_.find(path).empty() || (package_.backend.empty() && name[0] == 'p')) continue;
            add_once(project_.files_read, path);
        }
        if (std::ranges::any_of(mapped(project_.dependencies, requirement_of), [&](const auto& wanted) {
                return is_own_folder(wanted) || (!wanted.name.empty() && wanted.name == package_.name);
            }))
            return;
        const auto extras =
            filtered(choices_.extras, [&](const std::string& name) { return package_.extras.contains(name); });
        Dependency own{{.text = folder + (extras.empty() ? "" : "[" + join(extras, ",") + "]"),
                        .editable = true,
                        .path = project_.folder}};
        own.source = source_package_of(package_, tree(), disk_);
        project_.dependencies.push_back(std::move(own));
    }

    // Beside another list, it counts only if it is installed, and is installed only if the two agree.
    void take_package(const Dependencies& list) {
        const auto itself = filtered(mapped(list, requirement_of), is_own_folder);
        for (const python::Requirement& wanted : itself)
            append(choices_.extras,
                   mapped(split(before(after(wanted.extras, "["), "]"), ','), python::normal_package_name));
        const Dependencies own = chosen_dependencies(package_, choices_);
        const auto disagrees = [](const Dependencies& one, const Dependencies& other) {
            const RequirementsByName named = by_name(one);
            return std::ranges::any_of(
                other, [&](const Dependency& wanted) { return pins_against(named, requirement_of(wanted)); });
        };
        if (!list.empty()) {
            const bool is_installed = package_.is_package && has_source(package_, tree());
            const bool is_asked_for = !itself.empty() || std::ranges::any_of(choices_.extras, [&](const auto& name) {
                return package_.extras.contains(name);
            }) || std::ranges::any_of(choices_.groups, [&](const auto& name) {
                return package_.groups.contains(name);
            });
            if (project_.pythons.empty()) project_.pythons = package_.pythons;
            if (!is_installed && !is_asked_for) return;
            if (!is_asked_for && (disagrees(list, own) || disagrees(own, list)))
                return add_note(project_.notes, "projects.package-disagrees", {project_.files_read.front()});
        }
        // What the list says of a package is closer to the truth than a name alone.
        const RequirementsByName listed = by_name(list);
        take(package_, filtered(own, [&](const Dependency& dependency) {
                 const python::Requirement wanted = requirement_of(dependency);
                 const auto same = listed.find(wanted.name);
                 return same == listed.end() || !wanted.extras.empty() ||
                        (same->second.versions.pinned().empty() && !wanted.versions.empty());
             }));
        wish_for_package();
    }

    void take_locked_package() {
        for (const std::string& path : package_.files) add_once(project_.files_read, path);
        project_.overrides = package_.overrides;
        wish_for_package();
    }

    // Whether the package has come to need what the lock lacks.
    bool is_stale(const Manifest& lock) const {
        const RequirementsByName locked = by_name(lock.dependencies);
        const RequirementsByName overridden = by_name(package_.overrides);
        return std::ranges::any_of(
            mapped(chosen_dependencies(package_, choices_), requirement_of), [&](const auto& wanted) {
                if (!wanted.marker.empty() || !wanted.address.empty() || overridden.contains(wanted.name)) return false;
                return !locked.contains(wanted.name) || pins_against(locked, wanted);
            });
    }

    // The first of these files that lists something.
    Result<Manifest> first_list(const std::vector<std::string>& paths) const {
        for (const std::string& path : paths) {
            auto list = read_list(path, choices_, disk_);
            if (!list || !list->dependencies.empty()) return list;
        }
        return Manifest{};
    }

    Result<> choose_list(const ListFiles& files) {
        const auto lock = first_list(files.locks);
        if (!lock) return fail(lock.error());
        if (lock->declares && !is_stale(*lock)) {
            take(*lock, lock->dependencies);
            take_locked_package();
            return {};
        }
        add_note(project_.notes, "projects.stale-lock", lock->files);
        std::vector<std::string> candidates = files.requirements;
        append(candidates, files.conda);
        if (package_.dependencies.empty()) append(candidates, files.variants);
        auto list = first_list(candidates);
        if (!list) return fail(list.error());
        // An environment file that reads the requirements file says all that it does, and more.
        const auto conda =
            list->declares && !files.conda.empty() ? read_conda_file(files.conda.front(), disk_) : Manifest{};
        if (conda && conda->declares && is_among(list->files.front(), conda->files)) list = conda;
        take(*list, list->dependencies);
        has_other_list_ = list->declares;
        if (has_other_list_) package_.notes.clear();
        take_package(list->dependencies);
        return {};
    }

    // An environment file that was passed over still tells which Python the makers had.
    void take_python(const std::vector<std::string>& conda_files) {
        const std::string path = normal_path(join_path(project_.folder, ".python-version"));
        const auto named = disk_.find(path).empty() ? std::nullopt : read_python_version(disk_.read(path).value_or(""));
        if (named) {
            project_.python_used = named;
            add_once(project_.files_read, path);
        }
        if (project_.python_used || conda_files.empty()) return;
        project_.python_used = read_conda_file(conda_files.front(), disk_).value_or(Manifest{}).python_used;
        if (project_.python_used && !is_among(conda_files.front(), project_.files_read))
            add_note(project_.notes, "projects.python-from", {from_folder(conda_files.front())});
    }

    Result<> settle(const std::vector<std::string>& roots, std::vector<std::string> empty) {
        if (project_.dependencies.size() > most_dependencies)
            return fail("plan.too-many-requirements", {{"path", project_.folder}});
        const auto missing = settle_local_folders(project_, roots, disk_);
        if (!missing) return fail(missing.error());
        for (const std::string& path : *missing) add_once(empty, path);
        std::vector<std::string> command{"git", "submodule", "update", "--init", "--recursive"};
        if (normal_path(project_.folder) != ".") command.insert(command.begin() + 1, {"-C", project_.folder});
        add_warning(project_.notes, "projects.empty-submodules", empty, std::move(command));
        const auto is_open = [&](const std::string& name) {
            return !is_among(name, choices_.extras) && !is_for_developers(name);
        };
        add_note(project_.notes, "projects.extras-not-taken", filtered(project_.offered.extras, is_open));
        if (project_.name.empty()) project_.name = file_name(normal_path(disk_.find(project_.folder)));
        return {};
    }

    void add_what_its_code_needs() {
        const auto add = [&](const std::string& text) {
            project_.dependencies.push_back({{.text = text, .path = project_.folder}});
        };
        const bool names_framework = std::ranges::any_of(project_.dependencies, [](const Dependency& dependency) {
            return !dependency.constraint &&
                   is_framework(dependency.source ? dependency.source->name : requirement_of(dependency).name);
        });
        // A package leaves a framework out of its list on purpose if only a corner of it imports that.
        const std::size_t least_percent = package_.is_package && !has_other_list_ ? 25 : 0;
        const auto imported =
            names_framework ? std::vector<std::string>{} : frameworks_imported(tree(), least_percent, disk_);
        std::ranges::for_each(imported, add);
        add_note(project_.notes, "projects.imported", imported);
        if (tree().cuda.empty()) return;
        if (!by_name(project_.dependencies).contains("cuda")) add("cuda");
        constexpr std::size_t most_named = 3;
        std::vector<std::string> places;
        for (const std::string& path : tree().cuda) {
            if (places.size() < most_named) add_once(places, contains(path, "/") ? parent_path(path) : path);
        }
        add_note(project_.notes, "projects.cuda-sources", places);
    }

    Choices choices_;
    const Disk& disk_;
    Project project_;
    Manifest package_;
    bool has_other_list_ = false;  // than the package's own
    std::optional<Tree> tree_;
};

}  // namespace

Result<Project> read_project(const std::string& path, const Choices& choices, const Disk& disk) {
    if (disk.list(path)) return ProjectReader(path, choices, disk).read_folder();
    std::string folder = parent_path(path);
    if (file_name(folder) == "requirements") folder = parent_path(folder);
    return ProjectReader(folder.empty() ? "." : folder, choices, disk).read_file(path);
}

}  // namespace cudafit::projects
