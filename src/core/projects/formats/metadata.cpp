// What building a source distribution left in it: PKG-INFO and an egg's requires.txt.
#include "core/base/strings.hpp"
#include "core/projects/formats/manifest.hpp"

namespace cudafit::projects {

Manifest read_package_info(std::string_view text) {
    Manifest manifest;
    for (const auto line : split_lines(text)) {
        if (line.empty()) break;
        const std::string field = lower(before(line, ":"));
        const std::string value(trim(after(line, ":")));
        if (field == "name") manifest.name = python::normal_package_name(value);
        if (field == "version") manifest.version = value;
        if (field == "requires-dist" && python::parse_requirement(value)) manifest.dependencies.push_back({{value}});
    }
    manifest.declares = !manifest.dependencies.empty();
    return manifest;
}

Manifest read_egg_requires(std::string_view text) {
    Manifest manifest{.declares = true};
    std::string marker;
    for (const auto written : split_lines(text)) {
        const std::string line(trim(written));
        if (line.starts_with('[') && line.ends_with(']')) {
            const std::string section = line.substr(1, line.size() - 2);
            const std::string extra = python::normal_package_name(before(section, ":"));
            marker = both_markers(std::string(after(section, ":")), extra.empty() ? "" : "extra == '" + extra + "'");
        } else if (python::parse_requirement(line)) {
            manifest.dependencies.push_back(only_where({{line}}, marker));
        }
    }
    return manifest;
}

}  // namespace cudafit::projects
