// setup.py, as far as its text tells.
#include <re2/re2.h>

#include <array>

#include "core/base/lists.hpp"
#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "core/projects/formats/manifest.hpp"
#include "core/projects/formats/names.hpp"
#include "core/projects/script/setup_script.hpp"

namespace cudafit::projects {
namespace {

constexpr std::size_t longest_script = std::size_t{1} << 20;

// pkg_resources is deprecated, and setuptools warns those who need it to stay below 81.
constexpr std::array<std::pair<const char*, const char*>, 5> build_imports{{{"numpy", "numpy"},
                                                                            {"Cython", "Cython"},
                                                                            {"torch", "torch"},
                                                                            {"pybind11", "pybind11"},
                                                                            {"pkg_resources", "setuptools<81"}}};

struct ScriptList {
    Dependencies dependencies;
    bool is_known = true;
};

// From the files that the value was read from.
void add_script_files(const Value& value, const std::string& path, const Disk& disk, Manifest& manifest,
                      ScriptList& list) {
    const std::size_t had = list.dependencies.size();
    bool has_file = false;
    const auto names = Value::made_from({value}).files;
    for (const std::string& name : names) {
        // Of several, the script may choose one by the hardware.
        if (names.size() > 1 && is_side_list(name)) continue;
        std::string file = path_beside(path, name.starts_with('/') ? name.substr(1) : name);
        if (disk.find(file).empty()) file = path_beside(path, "requirements/" + file_name(name));
        const auto included = disk.find(file).empty() ? fail(Message{}) : include_requirements(file, disk, manifest);
        has_file |= included.has_value();
        append(list.dependencies, included.value_or(Dependencies{}));
    }
    for (std::size_t place = had; place < list.dependencies.size(); ++place)
        list.dependencies[place] = only_where(list.dependencies[place], value.only_where);
    list.is_known &= has_file;
}

ScriptList script_list(const Value* value, const std::string& path, const Disk& disk, Manifest& manifest) {
    ScriptList list;
    if (value == nullptr || value->kind == Value::Kind::word) return list;
    for (const Value& item : value->is_collection() ? value->items : std::vector{*value}) {
        if (list.dependencies.size() > most_dependencies) break;
        if (item.kind != Value::Kind::text) {
            add_script_files(item, path, disk, manifest, list);
            continue;
        }
        for (const auto line : split_lines(item.doubtful ? std::string_view() : item.text)) {
            if (const auto dependency = dependency_at(before(line, " #"), path, item.line))
                list.dependencies.push_back(only_where(*dependency, item.only_where));
        }
    }
    return list;
}

// "name:marker" is an extra's list for where the marker holds, and ":marker" everyone's.
void add_script_extras(const Value& extras, const std::string& path, const Disk& disk, Manifest& manifest) {
    for (const Value& extra : extras.items) {
        Manifest aside;
        if (extra.key.empty()) continue;
        const std::string name = python::normal_package_name(before(extra.key, ":"));
        Dependencies& list = name.empty() ? manifest.dependencies : manifest.extras[name];
        for (const Dependency& dependency : script_list(&extra, path, disk, aside).dependencies)
            list.push_back(only_where(dependency, std::string(after(extra.key, ":"))));
    }
}

bool builds_extension(const SetupScript& script) {
    const auto names = [&](const char* pattern) {
        const RE2 form(pattern);
        return std::ranges::any_of(script.names, [&](const std::string& name) { return RE2::FullMatch(name, form); });
    };
    const bool makes_one = names(R"((?:[^B]\w*)?Extension|cythonize)");
    if (script.has_optional_extension) return false;
    if (script.imports.contains("skbuild")) return true;
    // A script that was not followed to its end is judged by its names.
    if (!script.arguments) return makes_one;
    return std::ranges::any_of(std::array{"ext_modules", "cffi_modules", "rust_extensions"}, [&](const char* key) {
        const Value* modules = script.arguments->find(key);
        if (modules == nullptr) return makes_one && script.arguments->items.back().key.empty();
        if (modules->truth() == false) return false;
        return makes_one || !modules->is_collection() || !std::ranges::all_of(modules->items, &Value::doubtful);
    });
}

}  // namespace

Result<Manifest> read_setup_py(const std::string& path, const Disk& disk) {
    const auto text = disk.read(path);
    if (!text) return fail(text.error());
    SetupScript script = follow_setup_script(std::string_view(*text).substr(0, longest_script));
    if (script.arguments && script.arguments->items.empty()) script.arguments->set("name", {});
    const Value arguments = script.arguments.value_or(Value{});
    const auto literal = [&](const char* key) {
        const Value* value = arguments.find(key);
        return value != nullptr && value->kind == Value::Kind::text ? value->text : "";
    };
    // Many a project's setup.py is an installer of its own. One that imports pip finds none where pip builds it.
    const bool uses_setuptools =
        contains(*text, "setuptools") || contains(*text, "distutils") || contains(*text, "skbuild");
    Manifest manifest{
        .files = {path},
        .name = python::normal_package_name(literal("name")),
        .version = literal("version"),
        .pythons = python::VersionRange::parse(literal("python_requires")).value_or(python::VersionRange{}),
        .is_package = uses_setuptools && contains(*text, "setup(") && !script.imports.contains("pip"),
        .places_source = true,
        .has_extension = builds_extension(script),
        .mentions_cuda = script.names_cuda_source || script.names.contains("CUDAExtension")};
    const Value* needed = arguments.find("install_requires");
    ScriptList list = script_list(needed, path, disk, manifest);
    manifest.declares = needed != nullptr && (list.is_known || !list.dependencies.empty());
    manifest.dependencies = std::move(list.dependencies);
    if (!list.is_known) add_warning(manifest.notes, "projects.computed", {path});
    if (const Value* extras = arguments.find("extras_require")) add_script_extras(*extras, path, disk, manifest);

    Manifest aside;
    manifest.build_requirements =
        mapped(script_list(arguments.find("setup_requires"), path, disk, aside).dependencies, &Dependency::text);
    for (const auto& [module, requirement] : build_imports) {
        if (script.imports.contains(module)) manifest.build_requirements.emplace_back(requirement);
    }
    // Its extensions are made by CMake, which knows the sources.
    manifest.mentions_cuda |= script.names.contains("CMakeExtension") && contains(lower(*text), "cuda");
    return manifest;
}

}  // namespace cudafit::projects
