#include "core/projects/checkout/package.hpp"

#include <re2/re2.h>

#include <set>

#include "core/base/lists.hpp"
#include "core/base/paths.hpp"
#include "core/base/strings.hpp"

namespace cudafit::projects {
namespace {

void fill_in(Manifest& package, Manifest more) {
    if (package.name.empty()) package.name = more.name;
    if (package.version.empty()) package.version = more.version;
    if (package.pythons.empty()) package.pythons = more.pythons;
    if (package.backend.empty()) package.backend = more.backend;
    if (more.declares || !more.groups.empty() || !more.overrides.empty() || !more.constraints.empty())
        append(package.files, package.declares ? std::vector<std::string>{} : more.files);
    if (!package.declares) {
        package.declares = more.declares;
        package.dependencies = std::move(more.dependencies);
        append(package.options, more.options);
        append(package.constraints, more.constraints);
        append(package.notes, more.notes);
        package.variables.merge(more.variables);
    }
    package.extras.merge(more.extras);
    package.groups.merge(more.groups);
    append(package.default_groups, more.default_groups);
    append(package.overrides, more.overrides);
    for (const std::string& requirement : more.build_requirements) add_once(package.build_requirements, requirement);
    package.is_package |= more.is_package;
    package.places_source |= more.places_source;
    package.has_extension |= more.has_extension;
    package.mentions_cuda |= more.mentions_cuda;
}

// `taken` keeps each extra to once under each marker.
void add_expanded(const Manifest& package, const Dependencies& list, const std::string& marker,
                  std::set<std::pair<std::string, std::string>>& taken, Dependencies& all) {
    constexpr std::size_t most_lists = 200;
    for (const Dependency& dependency : list) {
        const python::Requirement wanted = requirement_of(dependency);
        if (package.name.empty() || wanted.name != package.name || !wanted.address.empty()) {
            all.push_back(only_where(dependency, marker));
            continue;
        }
        const std::string where = both_markers(marker, wanted.marker);
        for (const std::string& extra : split(before(after(wanted.extras, "["), "]"), ',')) {
            const auto named = package.extras.find(python::normal_package_name(extra));
            if (named != package.extras.end() && taken.size() < most_lists && all.size() <= most_dependencies &&
                taken.emplace(named->first, where).second)
                add_expanded(package, named->second, where, taken, all);
        }
    }
}

// What building the source distribution recorded, which is surer than its scripts.
Manifest recorded_metadata(const std::string& folder, const Disk& disk) {
    Manifest recorded = read_package_info(disk.peek(join_path(folder, "PKG-INFO"), std::size_t{256} << 10));
    for (const char* place : {"", "src", "python", "lib"}) {
        for (const Listed& entry : disk.list(join_path(folder, place)).value_or(std::vector<Listed>{})) {
            const std::string name = python::normal_package_name(before(entry.name, ".egg-info"));
            if (recorded.declares || !entry.name.ends_with(".egg-info") ||
                (!recorded.name.empty() && name != recorded.name))
                continue;
            if (const auto text = disk.read(join_path(join_path(folder, place), entry.name + "/requires.txt"))) {
                recorded.dependencies = read_egg_requires(*text).dependencies;
                recorded.declares = true;
            }
        }
    }
    return recorded;
}

// Whether its CMake or Meson project has CUDA among its languages, whatever the options.
bool always_enables_cuda(const std::string& folder, const Disk& disk) {
    static const RE2 language(R"((?im)^(?:project|enable_language) *\([^)]*[\s(']cuda[\s)']|^enable_language *\(cuda)");
    const auto has_it = [&](const char* name) {
        return RE2::PartialMatch(disk.peek(join_path(folder, name), std::size_t{64} << 10), language);
    };
    return has_it("CMakeLists.txt") || has_it("meson.build");
}

}  // namespace

Result<Manifest> read_package_files(const std::string& folder, const Disk& disk) {
    Manifest package;
    for (const auto& [name, read] :
         {std::pair{"pyproject.toml", &read_pyproject}, {"setup.cfg", &read_setup_cfg}, {"setup.py", &read_setup_py}}) {
        const std::string path = normal_path(join_path(folder, name));
        if (disk.find(path).empty()) continue;
        auto more = read(path, disk);
        if (!more) return more;
        fill_in(package, std::move(*more));
    }
    return package;
}

bool has_source(const Manifest& package, const Tree& tree) {
    const auto is_its_code = [&](const std::string& path) {
        if (package.places_source) return path != "setup.py";
        const auto top = before(before(path.starts_with("src/") ? path.substr(4) : path, "/"), ".py").size();
        return path.starts_with("src/") || python::normal_package_name(path.substr(0, top)) == package.name;
    };
    return package.is_package &&
           (std::ranges::any_of(tree.python, is_its_code) || (package.places_source && !tree.native.empty()));
}

SourcePackage source_package_of(const Manifest& package, const Tree& tree, const Disk& disk) {
    SourcePackage source{
        .name = package.name, .version = package.version, .build_requirements = package.build_requirements};
    const auto add = [&](const Dependencies& list, const std::string& marker) {
        for (const Dependency& dependency : list) {
            python::Requirement wanted = requirement_of(only_where(dependency, marker));
            // Requires-Dist has no paths.
            if (!python::is_url(wanted.address)) wanted.address.clear();
            if (!wanted.address.empty()) wanted.spelling = wanted.name;
            if (!wanted.name.empty()) source.requirements.push_back(requirement_line(wanted));
        }
    };
    add(package.dependencies, "");
    for (const auto& [name, list] : package.extras) add(list, "extra == '" + name + "'");
    const bool has_native_backend = package.backend.starts_with("scikit_build_core") || package.backend == "mesonpy" ||
                                    package.backend == "maturin" || package.backend.starts_with("py_build_cmake");
    source.compiles = (package.has_extension || has_native_backend) && !tree.native.empty();
    source.compiles_cuda =
        source.compiles && !tree.cuda.empty() && (package.mentions_cuda || always_enables_cuda(tree.folder, disk));
    return source;
}

Dependencies chosen_dependencies(const Manifest& package, const Choices& choices) {
    Dependencies all;
    std::set<std::pair<std::string, std::string>> taken;
    add_expanded(package, package.dependencies, "", taken, all);
    for (const auto& [name, list] : package.extras) {
        if (is_among(name, choices.extras) && taken.emplace(name, "").second)
            add_expanded(package, list, "", taken, all);
    }
    for (const auto& [name, list] : package.groups) {
        if (is_among(name, choices.groups)) add_expanded(package, list, "", taken, all);
    }
    return all;
}

Result<SourcePackage> read_source_package(const std::string& folder, const Disk& disk) {
    Manifest recorded = recorded_metadata(folder, disk);
    auto package = read_package_files(folder, disk);
    if (!package && recorded.name.empty()) return fail(package.error());
    const auto has = [&](const char* name) { return !disk.find(join_path(folder, name)).empty(); };
    if (recorded.name.empty() && !has("setup.py") && !has("pyproject.toml"))
        return fail("projects.no-package", {{"path", folder}});
    const bool is_recorded = recorded.declares;
    fill_in(recorded, package.value_or(Manifest{}));
    if (is_recorded) recorded.extras.clear();
    return source_package_of(recorded, read_tree(folder, disk), disk);
}

}  // namespace cudafit::projects
