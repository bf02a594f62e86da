#include "core/projects/checkout/lists.hpp"

#include <re2/re2.h>

#include <array>

#include "core/base/lists.hpp"
#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "core/projects/formats/names.hpp"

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
    static const RE2 for_nvidia(R"(cuda|gpu|nvidia|cu\d\d)");
    if (is_side_list(name)) return std::nullopt;
    return RE2::PartialMatch(name, for_nvidia) ? 0 : 1;
}

}  // namespace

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
