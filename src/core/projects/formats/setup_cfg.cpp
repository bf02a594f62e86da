// setuptools' setup.cfg.
#include "core/base/lists.hpp"
#include "core/base/strings.hpp"
#include "core/projects/formats/manifest.hpp"

namespace cudafit::projects {
namespace {

// Sections of keys, each a list of its lines. An indented line continues the value before it.
Node parse_ini(std::string_view text) {
    Node root{.kind = Node::Kind::table};
    int number = 0;
    std::size_t key_indent = 0;
    for (const auto line : split_lines(text)) {
        ++number;
        std::string_view value = trim(before(line, " #"));
        if (value.empty() || value.starts_with('#') || value.starts_with(';')) continue;
        const std::size_t indent = line.find_first_not_of(" \t");
        const bool continues = !root.items.empty() && !root.items.back().items.empty() && indent > key_indent;
        if (!continues && value.starts_with('[')) {
            root.items.push_back({Node::Kind::table, std::string(before(value.substr(1), "]"))});
            continue;
        }
        const std::size_t sign = value.find_first_of("=:");
        if (root.items.empty() || (!continues && sign == std::string_view::npos)) continue;
        auto& keys = root.items.back().items;
        if (!continues) {
            keys.push_back({Node::Kind::list, replace_all(trim(value.substr(0, sign)), "-", "_")});
            key_indent = indent;
            value = trim(value.substr(sign + 1));
        }
        if (!value.empty()) keys.back().items.push_back({Node::Kind::text, "", std::string(value), {}, number});
    }
    return root;
}

Result<Dependencies> ini_requirements(const Node& value, const std::string& path, const Disk& disk,
                                      Manifest& manifest) {
    Dependencies all;
    if (const std::string whole = join(value.texts(), ","); whole.starts_with("file:")) {
        for (const std::string& name : split_words(replace_all(whole.substr(5), ",", " "))) {
            auto included = include_requirements(path_beside(path, name), disk, manifest);
            if (!included) return fail_at(path, value.items.front().line, included.error());
            append(all, std::move(*included));
        }
        return all;
    }
    for (const Node& item : value.items) {
        // "%(name)s" stands for another key, and on one line ";" divides requirements.
        const bool is_several = value.items.size() == 1 && !python::parse_requirement(item.text);
        for (const std::string& text : is_several ? split(item.text, ';') : std::vector{item.text}) {
            if (contains(text, "%(") || trim(text).empty()) continue;
            auto dependency = dependency_at(text, path, item.line);
            if (!dependency) return fail(dependency.error());
            all.push_back(std::move(*dependency));
        }
    }
    return all;
}

}  // namespace

Result<Manifest> read_setup_cfg(const std::string& path, const Disk& disk) {
    const auto root = disk.read(path).map(parse_ini);
    if (!root) return fail(root.error());
    const Node& options = (*root)["options"];
    const auto text_of = [](const Node& value) { return join(value.texts(), ""); };
    const std::string version = text_of((*root)["metadata"]["version"]);
    Manifest manifest{
        .files = {path},
        .name = python::normal_package_name(text_of((*root)["metadata"]["name"])),
        .version = contains(version, ":") ? "" : version,
        .pythons = python::VersionRange::parse(text_of(options["python_requires"])).value_or(python::VersionRange{}),
        .declares = static_cast<bool>(options["install_requires"]),
        .places_source = options["packages"] || options["py_modules"]};
    Manifest aside;
    auto needed = ini_requirements(options["install_requires"], path, disk, manifest);
    if (!needed) return fail(needed.error());
    manifest.dependencies = std::move(*needed);
    for (const auto& tool : ini_requirements(options["setup_requires"], path, disk, aside).value_or(Dependencies{}))
        manifest.build_requirements.push_back(tool.text);
    for (const Node& extra : (*root)["options.extras_require"].items)
        manifest.extras[python::normal_package_name(extra.key)] =
            ini_requirements(extra, path, disk, aside).value_or(Dependencies{});
    return manifest;
}

}  // namespace cudafit::projects
