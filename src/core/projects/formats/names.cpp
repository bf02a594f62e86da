#include "core/projects/formats/names.hpp"

#include <re2/re2.h>

#include <array>

#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "core/projects/project.hpp"

namespace cudafit::projects {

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

bool is_for_developers(std::string_view name) {
    static const RE2 word(
        R"((?i)(?:^|[^a-z])(?:dev|devel|develop|development|docs?|documentation|readthedocs|tests?|testing)"
        R"(|lint|linting|style|format|typing|types|mypy|ci|coverage|release|benchmarks?|examples?)(?:$|[^a-z]))");
    return RE2::PartialMatch(std::string(name), word);
}

bool is_side_list(std::string_view name) {
    static const RE2 other(
        R"((?:^|[^a-z])(?:cpu|amd|rocm|hip|dml|directml|ipex|xpu|npu|tpu|hpu|mac|macos|osx|mps|apple)"
        R"(|optional|extras?|build|constraints?|overrides?)(?:$|[^a-z]))");
    return is_for_developers(name) || RE2::PartialMatch(lower(name), other);
}

}  // namespace cudafit::projects
