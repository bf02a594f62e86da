#pragma once

#include <map>

#include "core/projects/formats/node.hpp"
#include "core/projects/project.hpp"
#include "core/python/requirement.hpp"

// One reader a format. Each turns what its file says into pip's syntax.
namespace cudafit::projects {

using Dependencies = std::vector<Dependency>;

inline constexpr std::size_t most_dependencies = 10000;

// What a file says, with those that it names.
struct Manifest {
    std::vector<std::string> files;
    std::string name;
    std::string version;
    python::VersionRange pythons;
    std::optional<Version> python_used;

    bool declares = false;  // it says what it needs, which may be nothing
    Dependencies dependencies;
    std::map<std::string, Dependencies> extras;
    std::map<std::string, Dependencies> groups;
    std::vector<std::string> default_groups;
    Dependencies constraints;
    Dependencies overrides;
    std::vector<python::RequirementsFile::Option> options;
    std::map<std::string, std::string> variables;
    std::vector<Finding> notes;

    bool is_package = false;     // it is meant to be installed
    bool places_source = false;  // it says where its code is, which is otherwise under its name
    std::string backend;         // "mesonpy"
    std::vector<std::string> build_requirements;
    bool has_extension = false;  // a plain install builds one
    bool mentions_cuda = false;  // in what a plain install runs
};

Result<Manifest> read_requirements(const std::string& path, const Disk& disk);
Result<Manifest> read_pyproject(const std::string& path, const Disk& disk);
Result<Manifest> read_conda_file(const std::string& path, const Disk& disk);
Result<Manifest> read_setup_cfg(const std::string& path, const Disk& disk);
Result<Manifest> read_setup_py(const std::string& path, const Disk& disk);
// The chosen extras and groups are among the dependencies of these two, and their own lists are empty.
Result<Manifest> read_uv_lock(const std::string& path, const Choices& choices, const Disk& disk);
Result<Manifest> read_pylock(const std::string& path, const Choices& choices, const Disk& disk);
// PKG-INFO, and an egg's requires.txt. A requirement that is none is left out.
Manifest read_package_info(std::string_view text);
Manifest read_egg_requires(std::string_view text);
// The first Python that a .python-version names.
std::optional<Version> read_python_version(std::string_view text);

// Adds the tables under [tool.poetry].
Result<> add_poetry(const Node& poetry, const std::string& path, Manifest& manifest);

// For the readers.

Result<Node> read_toml_file(const std::string& path, const Disk& disk);
// The requirement `text`, which stands at that place.
Result<Dependency> dependency_at(std::string_view text, const std::string& path, int line);
// The requirements of a file that `manifest` names. Its options, constraints and name go to `manifest`.
Result<Dependencies> include_requirements(const std::string& path, const Disk& disk, Manifest& manifest);
// A path as the file at `path` means it.
std::string path_beside(const std::string& path, std::string_view relative);
// Empty if the dependency is malformed.
python::Requirement requirement_of(const Dependency& dependency);
// With its marker.
std::string requirement_line(const python::Requirement& requirement);
std::string both_markers(const std::string& left, const std::string& right);
Dependency only_where(Dependency dependency, const std::string& marker);
// "git+URL@REVISION#subdirectory=FOLDER".
std::string git_address(std::string_view url, std::string_view revision, std::string_view folder);
// As the option of pip's for that index, unless it is PyPI.
void add_index_option(Manifest& manifest, const std::string& option, const std::string& address);
// "cu121", "cpu": the planner chooses among those builds, whichever the project's makers had.
std::string without_variant(const std::string& name, const std::string& version);
// Nothing is noted of no names.
void add_note(std::vector<Finding>& notes, const char* key, const std::vector<std::string>& names);
// A warning, with the command that settles it.
void add_warning(std::vector<Finding>& notes, const char* key, const std::vector<std::string>& names,
                 std::vector<std::string> command = {});

}  // namespace cudafit::projects
