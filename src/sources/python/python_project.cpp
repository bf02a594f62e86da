// Which uv, Poetry or pixi project an environment belongs to, and what its files ask for.
#include <fmt/format.h>
#include <toml++/toml.h>

#include "core/base/lists.hpp"
#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "sources/python/management.hpp"
#include "sources/python/python.hpp"
#include "system/files.hpp"

namespace cudafit::sources {
namespace {

using TomlNode = toml::node_view<const toml::node>;
using ProjectTool = ProjectFiles::Tool;

// Empty for a file that is missing or malformed.
toml::table read_toml(const std::string& path) {
    try {
        return toml::parse(read_file_or_empty(path));
    } catch (const toml::parse_error&) {
        return {};
    }
}

std::string text_of(TomlNode node) { return node.value_or(std::string()); }

std::vector<TomlNode> items_of(TomlNode node) {
    if (node.is_array()) return mapped(*node.as_array(), [](const toml::node& item) { return TomlNode(item); });
    return node ? std::vector{node} : std::vector<TomlNode>{};
}

std::vector<std::pair<std::string, TomlNode>> members_of(TomlNode node) {
    std::vector<std::pair<std::string, TomlNode>> members;
    if (!node.is_table()) return members;
    for (const auto& [key, value] : *node.as_table()) members.emplace_back(std::string(key.str()), TomlNode(value));
    return members;
}

void add_listed(PythonProject& project, TomlNode list, const std::string& group, bool is_extra) {
    for (const TomlNode item : items_of(list)) {
        auto requirement = python::parse_requirement(text_of(item));
        if (!requirement) continue;
        // An address may hold a password.
        requirement->address.clear();
        const std::string marker = requirement->marker.empty() ? "" : "; " + requirement->marker;
        project.dependencies.push_back({requirement->name, requirement->text() + marker, group, is_extra});
    }
}

// The lists of PEP 621 and PEP 735.
void add_standard_lists(PythonProject& project, const toml::table& file) {
    add_listed(project, file["project"]["dependencies"], "", false);
    for (const auto& [extra, list] : members_of(file["project"]["optional-dependencies"]))
        add_listed(project, list, extra, true);
    for (const auto& [group, list] : members_of(file["dependency-groups"])) add_listed(project, list, group, false);
}

// NAME = VERSIONS, as Poetry and pixi have them. Each has its own syntax for versions, so only the extras are kept.
void add_tabled(PythonProject& project, TomlNode table, const std::string& group, bool from_conda) {
    for (const auto& [key, value] : members_of(table)) {
        const std::string name = from_conda ? key : normal_package_name(key);
        // Poetry lists the interpreter among the packages.
        if (name == "python" && !from_conda) continue;
        const std::string extras = join(mapped(items_of(value["extras"]), text_of), ",");
        ProjectDependency* listed = find_first(project.dependencies, [&](const ProjectDependency& other) {
            return other.name == name && other.from_conda == from_conda && (other.group == group || other.is_extra);
        });
        if (listed == nullptr) {
            listed = &project.dependencies.emplace_back(ProjectDependency{
                name, extras.empty() ? name : fmt::format("{}[{}]", name, extras), group, false, from_conda});
        }
        for (const TomlNode choice : items_of(value)) {
            if (choice["source"]) listed->index = text_of(choice["source"]);
        }
    }
}

void add_indexes(PythonProject& project, TomlNode list) {
    for (const TomlNode index : items_of(list))
        project.indexes.push_back({text_of(index["name"]), without_credentials(text_of(index["url"]))});
}

// A lock file can be megabytes, and both tools write these lines alike, so it is not parsed as TOML.
std::vector<std::string> locked_in(const std::string& lock_file) {
    const std::string text = read_file_or_empty(lock_file);
    const auto lines = split_lines(text);
    std::vector<std::string> locked;
    for (std::size_t at = 0; at + 2 < lines.size(); ++at) {
        if (lines[at] != "[[package]]" || !lines[at + 2].starts_with("version")) continue;
        locked.push_back(normal_package_name(before(after(lines[at + 1], "\""), "\"")) +
                         "==" + std::string(before(after(lines[at + 2], "\""), "\"")));
    }
    return locked;
}

bool is_same_folder(const std::string& one, const std::string& other) {
    return same_path(real_path(one), real_path(other));
}

std::optional<PythonProject> uv_project_in(const std::string& folder, const toml::table& file,
                                           const PythonEnvironment& environment, const Machine& machine) {
    const TomlNode settings = file["tool"]["uv"];
    const std::string lock_file = join_path(folder, "uv.lock");
    const std::string place = machine.variable("UV_PROJECT_ENVIRONMENT");
    const std::string own = is_absolute_path(place) ? place : join_path(folder, place.empty() ? ".venv" : place);
    // Many have a pyproject.toml beside a venv that they fill by hand.
    const bool synced = is_file(lock_file) || (settings && environment.kind == PythonEnvironment::Kind::uv);
    if (!synced || !settings["managed"].value_or(true) || !is_same_folder(own, environment.prefix)) return {};
    PythonProject project{
        .files = {ProjectTool::uv, find_manager("uv", machine), join_path(folder, "pyproject.toml"), lock_file},
        .locked = locked_in(lock_file)};
    add_standard_lists(project, file);
    add_listed(project, settings["dev-dependencies"], "dev", false);
    add_indexes(project, settings["index"]);
    for (const auto& [name, sources] : members_of(settings["sources"])) {
        for (ProjectDependency& dependency : project.dependencies) {
            if (dependency.name != normal_package_name(name)) continue;
            for (const TomlNode source : items_of(sources)) {
                if (source["index"]) dependency.index = text_of(source["index"]);
            }
        }
    }
    return project;
}

// It is the project's .venv, or NAME-HASH-py3.N in Poetry's cache, or another that Poetry installed the project into.
bool is_poetrys_for(const std::string& folder, const toml::table& file, const PythonEnvironment& environment) {
    const TomlNode named = file["project"]["name"] ? file["project"]["name"] : file["tool"]["poetry"]["name"];
    const std::string name = normal_package_name(named.value_or(std::string("non-package-mode")));
    const std::string own = file_name(environment.prefix);
    constexpr std::size_t longest_name = 42;
    constexpr std::size_t hash_size = 8;
    const std::string stem = name.substr(0, longest_name) + "-";
    if (own.starts_with(stem) && own.rfind("-py3") == stem.size() + hash_size) return true;
    const Package* itself = environment.find(name);
    return is_same_folder(join_path(folder, ".venv"), environment.prefix) ||
           (itself != nullptr && lower(itself->installer).starts_with("poetry"));
}

std::optional<PythonProject> poetry_project_in(const std::string& folder, const toml::table& file,
                                               const PythonEnvironment& environment, const Machine& machine) {
    const std::string lock_file = join_path(folder, "poetry.lock");
    if (!is_file(lock_file) || !is_poetrys_for(folder, file, environment)) return {};
    PythonProject project{
        .files = {ProjectTool::poetry, find_manager("poetry", machine), join_path(folder, "pyproject.toml"), lock_file},
        .locked = locked_in(lock_file)};
    const TomlNode settings = file["tool"]["poetry"];
    add_standard_lists(project, file);
    add_tabled(project, settings["dependencies"], "", false);
    add_tabled(project, settings["dev-dependencies"], "dev", false);
    for (const auto& [group, table] : members_of(settings["group"]))
        add_tabled(project, table["dependencies"], group, false);
    add_indexes(project, settings["source"]);
    return project;
}

// The prefix is FOLDER/.pixi/envs/NAME, unless pixi was told to keep it elsewhere.
std::optional<PythonProject> pixi_project_of(const std::string& prefix, const Machine& machine) {
    const std::string hidden = parent_path(parent_path(prefix));
    const std::string path =
        file_name(hidden) == ".pixi"
            ? first_file(parent_path(hidden), {"pixi.toml", "pyproject.toml"})
            : replace_all(literal_of(read_file_or_empty(join_path(prefix, "conda-meta/pixi")), "manifest_path"), "\\\\",
                          "\\");
    if (path.empty() || !is_file(path)) return {};
    PythonProject project{.files = {ProjectTool::pixi, find_manager("pixi", machine), path,
                                    join_path(parent_path(path), "pixi.lock"), file_name(prefix)}};
    const toml::table file = read_toml(path);
    const TomlNode settings = file_name(path) == "pixi.toml" ? TomlNode(file) : file["tool"]["pixi"];
    add_listed(project, file["project"]["dependencies"], "", false);
    const auto add_tables = [&](TomlNode holder, const std::string& feature) {
        add_tabled(project, holder["dependencies"], feature, true);
        add_tabled(project, holder["pypi-dependencies"], feature, false);
    };
    add_tables(settings, "");
    const TomlNode definition = settings["environments"][project.files.environment];
    for (const TomlNode feature : items_of(definition.is_table() ? definition["features"] : definition))
        add_tables(settings["feature"][text_of(feature)], text_of(feature));
    return project;
}

// The one that holds the environment, those installed from their folder, and the one that the terminal is in.
std::vector<std::string> project_folders_near(const PythonEnvironment& environment) {
    std::vector<std::string> folders{parent_path(environment.prefix)};
    for (const Package& package : environment.packages) {
        if (package.editable && is_absolute_path(package.origin)) add_once(folders, package.origin);
    }
    for (std::string folder = current_folder(); folder != parent_path(folder); folder = parent_path(folder)) {
        if (!is_file(join_path(folder, "pyproject.toml"))) continue;
        add_once(folders, folder);
        break;
    }
    return folders;
}

}  // namespace

std::optional<PythonProject> project_of(const PythonEnvironment& environment, const Machine& machine) {
    if (auto project = pixi_project_of(environment.prefix, machine)) return project;
    for (const std::string& folder : project_folders_near(environment)) {
        const toml::table file = read_toml(join_path(folder, "pyproject.toml"));
        if (file.empty()) continue;
        auto by_uv = uv_project_in(folder, file, environment, machine);
        auto by_poetry = poetry_project_in(folder, file, environment, machine);
        // A project that is moving from one to the other has both lock files.
        if (by_uv && (!by_poetry || environment.kind == PythonEnvironment::Kind::uv)) return by_uv;
        if (by_poetry) return by_poetry;
    }
    return {};
}

}  // namespace cudafit::sources
