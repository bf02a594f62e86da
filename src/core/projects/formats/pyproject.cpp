// pyproject.toml: PEP 621, dependency groups (PEP 735) and uv's tables.
#include "core/base/lists.hpp"
#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "core/catalog/builds.hpp"
#include "core/projects/formats/manifest.hpp"

namespace cudafit::projects {
namespace {

class PyprojectReader {
public:
    PyprojectReader(const Node& root, const std::string& path, const Disk& disk)
        : root_(root), uv_(root["tool"]["uv"]), path_(path), disk_(disk) {}

    Result<Manifest> read() {
        read_project_table();
        read_dynamic_lists();
        read_groups();
        if (const auto added = add_poetry(root_["tool"]["poetry"], path_, found_); !added) return fail(added.error());
        read_uv_tables();
        read_build_system();
        if (!error_.empty()) return fail(error_);
        return std::move(found_);
    }

private:
    // The first error is kept.
    template <class Value>
    Value checked(Result<Value> result) {
        if (!result && error_.empty()) error_ = result.error();
        return result ? std::move(*result) : Value{};
    }

    Dependency one(const Node& item) { return checked(dependency_at(item.text, path_, item.line)); }

    Dependencies listed(const Node& list) {
        if (list && list.kind != Node::Kind::list)
            return checked<Dependencies>(fail_at(path_, list.line, {"projects.not-a-list", {{"key", list.key}}}));
        return mapped(list.items, [&](const Node& item) { return one(item); });
    }

    void read_project_table() {
        const Node& project = root_["project"];
        found_.name = python::normal_package_name(project["name"].text);
        found_.version = project["version"].text;
        const Node& pythons = project["requires-python"];
        const auto range = python::VersionRange::parse(pythons.text);
        found_.pythons = checked<python::VersionRange>(
            range ? Result<python::VersionRange>(*range)
                  : fail_at(path_, pythons.line, {"projects.bad-versions", {{"text", pythons.text}}}));
        found_.declares = static_cast<bool>(project["dependencies"]);
        found_.dependencies = listed(project["dependencies"]);
        for (const Node& extra : project["optional-dependencies"].items)
            found_.extras[python::normal_package_name(extra.key)] = listed(extra);
    }

    Dependencies from_files(const Node& files) {
        Dependencies all;
        for (const Node* file : files.one_or_many()) {
            const std::string path = path_beside(path_, file->text);
            if (!disk_.find(path).empty()) {
                append(all, checked(include_requirements(path, disk_, found_)));
            } else {
                checked<bool>(fail_at(path_, file->line, {"projects.file-missing", {{"path", path}}}));
            }
        }
        return all;
    }

    // As setuptools, and Hatch's requirements_txt hook, take them from files.
    void read_dynamic_lists() {
        const Node& dynamic = root_["tool"]["setuptools"]["dynamic"];
        const Node& hook = root_["tool"]["hatch"]["metadata"]["hooks"]["requirements_txt"];
        for (const Node* files : {&dynamic["dependencies"]["file"], &hook["files"], &hook["filename"]}) {
            if (!*files || found_.declares) continue;
            found_.declares = true;
            found_.dependencies = from_files(*files);
        }
        // What an extra's file holds must not reach those who do not take it.
        const Manifest without_extras = found_;
        std::map<std::string, Dependencies> extras = found_.extras;
        const Message error = error_;
        for (const Node& extra : dynamic["optional-dependencies"].items)
            extras[python::normal_package_name(extra.key)] = from_files(extra["file"]);
        for (const Node& extra : hook["optional-dependencies"].items)
            extras[python::normal_package_name(extra.key)] = from_files(extra);
        found_ = without_extras;
        found_.extras = std::move(extras);
        error_ = error;
    }

    // `seen` keeps each included group to once, which also ends a circle.
    void add_group(const Node& group, std::vector<const Node*>& seen, Dependencies& all) {
        if (is_among(&group, seen) || std::ssize(seen) > deepest_node) return;
        seen.push_back(&group);
        for (const Node& item : group.items) {
            const std::string included = python::normal_package_name(item["include-group"].text);
            const Node* other = find_first(root_["dependency-groups"].items, [&](const Node& candidate) {
                return !included.empty() && python::normal_package_name(candidate.key) == included;
            });
            if (included.empty()) {
                all.push_back(one(item));
            } else if (other != nullptr) {
                add_group(*other, seen, all);
            } else {
                checked<bool>(fail_at(path_, item.line, {"projects.group-missing", {{"name", included}}}));
            }
        }
    }

    void read_groups() {
        std::size_t count = 0;
        for (const Node& group : root_["dependency-groups"].items) {
            std::vector<const Node*> seen;
            Dependencies& all = found_.groups[python::normal_package_name(group.key)];
            add_group(group, seen, all);
            if ((count += all.size() + 1) <= most_dependencies) continue;
            checked<bool>(fail("plan.too-many-requirements", {{"path", path_}}));
            return;
        }
    }

    void add_uv_index(const Node& index) {
        const char* option = index["default"].text == "true" ? "--index-url" : "--extra-index-url";
        add_index_option(found_, index["format"].text == "flat" ? "--find-links" : option, index["url"].text);
    }

    std::string address_in(const Node& source) const {
        const std::string& folder = source["subdirectory"].text;
        const std::string revision = source["rev"].text + source["tag"].text + source["branch"].text;
        if (source["git"]) return git_address(source["git"].text, revision, folder);
        if (source["url"]) return source["url"].text + (folder.empty() ? "" : "#subdirectory=" + folder);
        return source["path"] ? "./" + source["path"].text : "";
    }

    // The folder of the workspace's member of that name.
    std::string member_named(const std::string& name) const {
        for (const std::string& pattern : uv_["workspace"]["members"].texts()) {
            const std::string parent(before(pattern, "*"));
            std::vector<std::string> folders{pattern};
            for (const Listed& entry : disk_.list(path_beside(path_, parent)).value_or(std::vector<Listed>{})) {
                if (parent != pattern && entry.is_folder) folders.push_back(parent + entry.name);
            }
            for (const std::string& folder : folders) {
                const auto member = read_toml_file(path_beside(path_, folder + "/pyproject.toml"), disk_);
                if (member && python::normal_package_name((*member)["project"]["name"].text) == name)
                    return "./" + folder;
            }
        }
        return {};
    }

    // The planner has its own index for each build of the packages that it knows.
    void take_index_of(const Node& source, const std::string& name) {
        if (!source["index"] || !catalog::family_of(name).empty()) return;
        for (const Node& index : uv_["index"].items) {
            if (index["name"].text == source["index"].text) add_uv_index(index);
        }
    }

    // A source may hold for one extra or group, which `kind` and `list_name` tell.
    static bool holds_for(const Node& source, const char* kind, const std::string& list_name) {
        return (!source["extra"] && !source["group"]) || python::normal_package_name(source[kind].text) == list_name;
    }

    static std::string without_needless_dot(const std::string& path) {
        return path.starts_with("./") && is_absolute_path(path.substr(2)) ? path.substr(2) : path;
    }

    void take_sources(Dependencies& list, const char* kind, const std::string& list_name) {
        Dependencies placed;
        for (const Dependency& dependency : list) {
            const python::Requirement wanted = requirement_of(dependency);
            const Node* sources = find_first(uv_["sources"].items, [&](const Node& source) {
                return python::normal_package_name(source.key) == wanted.name;
            });
            bool from_index = true;
            for (const Node* source : sources == nullptr ? std::vector<const Node*>{} : sources->one_or_many()) {
                if (!holds_for(*source, kind, list_name)) continue;
                if (&list == &found_.dependencies) take_index_of(*source, wanted.name);
                const bool is_member = (*source)["workspace"].text == "true" && wanted.name != found_.name;
                python::Requirement located = wanted;
                located.address = is_member ? member_named(wanted.name) : address_in(*source);
                if (located.address.empty()) continue;
                located.address = without_needless_dot(located.address);
                placed.push_back(dependency);
                placed.back().text = requirement_line(located);
                placed.back().editable = is_member || (*source)["editable"].text == "true";
                placed.back() = only_where(placed.back(), (*source)["marker"].text);
                from_index &= static_cast<bool>((*source)["marker"]);
            }
            if (from_index) placed.push_back(dependency);
        }
        list = std::move(placed);
    }

    void read_uv_tables() {
        if (uv_["dev-dependencies"]) append(found_.groups["dev"], listed(uv_["dev-dependencies"]));
        found_.default_groups = mapped(uv_["default-groups"].texts(), python::normal_package_name);
        if (uv_["default-groups"].text == "all")
            found_.default_groups = mapped(found_.groups, [](const auto& group) { return group.first; });
        found_.overrides = listed(uv_["override-dependencies"]);
        append(found_.constraints, listed(uv_["constraint-dependencies"]));
        for (const Node& index : uv_["index"].items) {
            if (index["explicit"].text != "true") add_uv_index(index);
        }
        for (const char* option : {"index-url", "extra-index-url", "find-links"}) {
            for (const std::string& address : uv_[option].texts())
                add_index_option(found_, std::string("--") + option, address);
        }
        if (!uv_["sources"]) return;
        take_sources(found_.dependencies, "extra", "-");
        for (auto& [name, list] : found_.extras) take_sources(list, "extra", name);
        for (auto& [name, list] : found_.groups) take_sources(list, "group", name);
    }

    void read_build_system() {
        const Node& tool = root_["tool"];
        found_.backend = root_["build-system"]["build-backend"].text;
        found_.build_requirements = root_["build-system"]["requires"].texts();
        const bool is_built = root_["build-system"] || tool["setuptools"] || uv_["package"].text == "true";
        found_.is_package = is_built && !found_.name.empty() && uv_["package"].text != "false" &&
                            tool["poetry"]["package-mode"].text != "false";
        found_.places_source = tool["setuptools"]["packages"] || tool["setuptools"]["py-modules"] ||
                               tool["setuptools"]["package-dir"] || tool["hatch"]["build"] ||
                               tool["poetry"]["packages"] || tool["flit"]["module"] || tool["pdm"]["build"] ||
                               uv_["build-backend"] || tool["maturin"] || tool["scikit-build"];
        found_.has_extension = tool["setuptools"]["ext-modules"] || tool["setuptools-rust"] || tool["poetry"]["build"];
    }

    const Node& root_;
    const Node& uv_;
    const std::string& path_;
    const Disk& disk_;
    Manifest found_{.files = {path_}};
    Message error_;
};

}  // namespace

Result<Manifest> read_pyproject(const std::string& path, const Disk& disk) {
    return read_toml_file(path, disk).and_then([&](const Node& root) {
        return PyprojectReader(root, path, disk).read();
    });
}

}  // namespace cudafit::projects
