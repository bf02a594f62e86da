#include "core/projects/checkout/lists.hpp"

#include <re2/re2.h>

#include <array>

#include "core/base/lists.hpp"
#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "core/projects/checkout/tree.hpp"

namespace cudafit::projects {
namespace {

// Pins come before ranges. Names are in lower case.
constexpr std::array main_requirements{
    "requirements_versions.txt", "requirements-lock.txt", "requirements.txt",
    "requirement.txt",           "requirements.in",       "requirements/requirements.txt",
    "requirements/runtime.txt",  "requirements/base.txt", "requirements/main.txt",
    "requirements/common.txt",   "requirements/core.txt", "requirements/default.txt",
    "requirements/prod.txt"};
constexpr std::array main_conda_files{"environment.yml", "environment.yaml", "env.yml",
                                      "env.yaml",        "conda.yml",        "conda.yaml"};

// Of a variant: lower is better, and nothing for one that is not for NVIDIA's cards or not for users.
std::optional<int> variant_rank(const std::string& name) {
    static const RE2 other(
        R"((?:^|[^a-z])(?:cpu|amd|rocm|hip|dml|directml|ipex|xpu|npu|tpu|hpu|mac|macos|osx|mps|apple)"
        R"(|optional|extras?|build|constraints?|overrides?)(?:$|[^a-z]))");
    static const RE2 for_nvidia(R"(cuda|gpu|nvidia|cu\d\d)");
    if (is_for_developers(name) || RE2::PartialMatch(name, other)) return std::nullopt;
    return RE2::PartialMatch(name, for_nvidia) ? 0 : 1;
}

}  // namespace

std::optional<Format> format_of(std::string_view path) {
    constexpr std::array unread{"pipfile", "pipfile.lock", "pdm.lock", "poetry.lock", "pixi.toml", "pixi.lock"};
    const std::string name = lower(file_name(path));
    if (is_among(name, unread)) return Format::unread;
    if (name == "uv.lock") return Format::uv_lock;
    if (name == ".python-version") return Format::python_version;
    if (name == "setup.py" || name == "setup.cfg") return name == "setup.py" ? Format::setup_py : Format::setup_cfg;
    if (name.ends_with(".toml")) return name.starts_with("pylock.") ? Format::pylock : Format::pyproject;
    // ruamel.yaml is a package.
    if ((name.ends_with(".yml") || name.ends_with(".yaml")) && lower(path) != "ruamel.yaml") return Format::conda;
    return name.ends_with(".txt") || name.ends_with(".in") ? std::optional(Format::requirements) : std::nullopt;
}

bool is_list_name(std::string_view name) {
    static const RE2 list_name(
        R"(.*requirement.*\.(?:txt|in)|mminstall\.txt|(?:environment|env|conda)(?:[-_.].*)?\.ya?ml)"
        R"(|pylock\.(?:.*\.)?toml|pyproject\.toml|setup\.(?:py|cfg)|uv\.lock)");
    return RE2::FullMatch(lower(name), list_name) || format_of(name) == Format::unread;
}

ListFiles list_files_in(const std::string& folder, const Disk& disk) {
    std::map<std::string, std::string> paths;  // by the name in lower case
    for (const std::string place : {"", "requirements/"}) {
        for (const Listed& entry : disk.list(join_path(folder, place)).value_or(std::vector<Listed>{})) {
            const std::string name = place + lower(entry.name);
            if (!entry.is_folder && is_list_name(name))
                paths[name] = normal_path(join_path(folder, place + entry.name));
        }
    }
    ListFiles files{.all = mapped(paths, [](const auto& named) { return named.second; })};
    const auto take = [&](const auto& names) {
        std::vector<std::string> found;
        for (const char* name : names) {
            if (const auto taken = paths.extract(name)) found.push_back(taken.mapped());
        }
        return found;
    };
    files.locks = take(std::array{"uv.lock", "pylock.toml"});
    files.requirements = take(main_requirements);
    files.conda = take(main_conda_files);
    files.package = take(std::array{"pyproject.toml", "setup.cfg", "setup.py"});
    // OpenMMLab's projects keep there what their own installer adds.
    files.beside = take(std::array{"mminstall.txt", "requirements/mminstall.txt"});
    for (const int rank : {0, 1}) {
        for (const auto& [name, path] : paths) {
            if (format_of(name) != Format::unread && variant_rank(name) == rank) files.variants.push_back(path);
        }
    }
    return files;
}

bool is_project_folder(const std::string& folder, const Disk& disk) { return !list_files_in(folder, disk).all.empty(); }

}  // namespace cudafit::projects
