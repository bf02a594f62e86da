#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/model/finding.hpp"
#include "core/model/source_package.hpp"
#include "core/python/requirements_file.hpp"
#include "core/python/version_range.hpp"

// What a Python project needs, from the files in which it says so. None of them is run.
namespace cudafit::projects {

struct Listed {
    std::string name;
    bool is_folder = false;
    bool is_link = false;
};

// All that reading a project needs of the world.
struct Disk : python::FileAccess {
    // Sorted by name; nothing for what is no folder or cannot be read.
    std::function<std::optional<std::vector<Listed>>(const std::string& folder)> list;
    // The first bytes of a file as they are; empty if it cannot be read.
    std::function<std::string(const std::string& path, std::size_t count)> peek;
};

// The optional lists to take. Those that a project does not have are ignored.
struct Choices {
    std::vector<std::string> extras;
    std::vector<std::string> groups;
};

struct Dependency : python::RequirementsFile::Entry {
    bool from_conda = false;
    std::optional<SourcePackage> source;  // of a local folder, whose absolute path `text` then is
};

struct Project {
    std::string name;
    std::string folder;
    std::vector<std::string> files_read;
    std::vector<Dependency> dependencies;  // with the constraints
    std::vector<Dependency> overrides;
    std::vector<python::RequirementsFile::Option> options;
    std::map<std::string, std::string> variables;  // those that were put in for "${NAME}"
    python::VersionRange pythons;
    std::optional<Version> python_used;
    Choices offered;
    std::vector<Finding> notes;
};

enum class Format { requirements, pyproject, conda, uv_lock, pylock, setup_cfg, setup_py, python_version, unread };

// By the file's name; nothing for one that no format has. `unread`: a tool's own list, such as Pipfile.
std::optional<Format> format_of(std::string_view path);

// Whether projects commonly list their packages in a file of that name.
bool is_list_name(std::string_view name);
// Whether the folder has a file that may list packages, by the names alone.
bool is_project_folder(const std::string& folder, const Disk& disk);

// A folder, among whose files it chooses, or one file. A file of no known name is a requirements file.
Result<Project> read_project(const std::string& path, const Choices& choices, const Disk& disk);

// An unpacked source distribution or a checkout.
Result<SourcePackage> read_source_package(const std::string& folder, const Disk& disk);

}  // namespace cudafit::projects
