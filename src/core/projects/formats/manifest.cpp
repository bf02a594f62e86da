#include "core/projects/formats/manifest.hpp"

#include "core/base/lists.hpp"
#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "core/catalog/builds.hpp"

namespace cudafit::projects {

Result<Node> read_toml_file(const std::string& path, const Disk& disk) {
    return disk.read(path).and_then([&](const std::string& text) { return parse_toml(text, path); });
}

Result<Dependency> dependency_at(std::string_view text, const std::string& path, int line) {
    if (trim(text).starts_with('-') || !python::parse_pip_argument(trim(text)))
        return fail_at(path, line, {"plan.bad-requirement", {{"text", text.substr(0, 200)}}});
    return Dependency{{.text = std::string(trim(text)), .path = path, .line = line}};
}

Result<Dependencies> include_requirements(const std::string& path, const Disk& disk, Manifest& manifest) {
    python::FileAccess access = disk;
    access.read = [&](const std::string& file) -> Result<std::string> {
        if (file != path && format_of(file).value_or(Format::requirements) != Format::requirements)
            return fail("projects.not-requirements", {{"path", file}});
        add_once(manifest.files, file);
        return disk.read(file);
    };
    auto file = python::read_requirements_files({path}, access);
    if (!file) return fail(file.error());
    Dependencies found;
    for (auto& entry : file->entries) (entry.constraint ? manifest.constraints : found).push_back({std::move(entry)});
    append(manifest.options, std::move(file->options));
    manifest.variables.merge(file->variables);
    return found;
}

Result<Manifest> read_requirements(const std::string& path, const Disk& disk) {
    Manifest manifest{.declares = true};
    return include_requirements(path, disk, manifest).map([&](Dependencies found) {
        manifest.dependencies = std::move(found);
        return std::move(manifest);
    });
}

std::optional<Version> read_python_version(std::string_view text) {
    for (const auto line : split_lines(text)) {
        // "3.10.4", "cpython-3.10.4-linux-x86_64-gnu", "python3.10", "3.10.4/envs/name". Not "miniconda3-4.7.12".
        std::string_view word = trim(line);
        for (const std::string_view prefix : {"cpython", "python", "-", "@"}) {
            if (word.starts_with(prefix)) word.remove_prefix(prefix.size());
        }
        const auto version = Version::parse(word);
        if (version && version->size() > 1 && version->major() <= 3) return version->first(2);
    }
    return std::nullopt;
}

std::string path_beside(const std::string& path, std::string_view relative) {
    return normal_path(is_absolute_path(relative) ? std::string(relative) : join_path(parent_path(path), relative));
}

python::Requirement requirement_of(const Dependency& dependency) {
    return python::parse_pip_argument(dependency.text).value_or(python::Requirement{});
}

std::string requirement_line(const python::Requirement& requirement) {
    if (requirement.marker.empty()) return requirement.text();
    return requirement.text() + (requirement.address.empty() ? "; " : " ; ") + requirement.marker;
}

std::string both_markers(const std::string& left, const std::string& right) {
    if (left.empty() || right.empty() || left == right) return left.empty() ? right : left;
    const auto term = [](const std::string& marker) { return contains(marker, " or") ? "(" + marker + ")" : marker; };
    return term(left) + " and " + term(right);
}

Dependency only_where(Dependency dependency, const std::string& marker) {
    auto requirement = marker.empty() ? std::nullopt : python::parse_pip_argument(dependency.text);
    if (!requirement) return dependency;
    requirement->marker = both_markers(requirement->marker, marker);
    dependency.text = requirement_line(*requirement);
    return dependency;
}

std::string git_address(std::string_view url, std::string_view revision, std::string_view folder) {
    std::string address(url.starts_with("git+") ? url.substr(4) : url);
    // As scp writes it: "git@host:owner/name.git".
    if (!contains(address, "://")) address = "ssh://" + replace_all(address, ":", "/");
    if (!revision.empty()) address.append("@").append(revision);
    if (!folder.empty()) address.append("#subdirectory=").append(folder);
    return "git+" + address;
}

void add_index_option(Manifest& manifest, const std::string& option, const std::string& address) {
    const bool is_pypi = address.starts_with("https://pypi.org/") || address.starts_with("https://pypi.python.org/");
    if (!is_pypi && !address.empty() && !find_by(manifest.options, &python::RequirementsFile::Option::value, address))
        manifest.options.push_back({option, address});
}

std::string without_variant(const std::string& name, const std::string& version) {
    return catalog::family_of(name).empty() ? version : std::string(before(version, "+"));
}

void add_note(std::vector<Finding>& notes, const char* key, const std::vector<std::string>& names) {
    if (names.empty()) return;
    notes.push_back({.id = FindingId::usage,
                     .severity = Severity::note,
                     .subject = names.front(),
                     .message = {key, {{"names", names}}}});
}

void add_warning(std::vector<Finding>& notes, const char* key, const std::vector<std::string>& names,
                 std::vector<std::string> command) {
    if (names.empty()) return;
    add_note(notes, key, names);
    notes.back().severity = Severity::warning;
    if (!command.empty()) notes.back().fixes.push_back({.actions = {Manual::run(std::move(command))}});
}

}  // namespace cudafit::projects
