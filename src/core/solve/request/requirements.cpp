#include "core/solve/request/requirements.hpp"

#include <re2/re2.h>

#include <array>

#include "core/base/lists.hpp"
#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "core/catalog/mirrors.hpp"
#include "core/solve/compose/indexes.hpp"

namespace cudafit::solve {
namespace {

// They go with one line or with every file that pip fetches, and the plan's commands can keep to neither.
constexpr std::array line_options{"--hash", "--require-hashes", "--no-require-hashes", "--config-settings"};

// `pip freeze` names what conda installed by the folder in which conda's makers built it.
bool is_conda_build_folder(const std::string& address) {
    static const RE2 folder(R"(^file:.*(?:/croot/|/conda-bld/|/feedstock_root/|_\d{10,}/work\b))");
    return RE2::PartialMatch(address, folder);
}

// The last of a file's indexes counts. A mirror of PyPI may carry torch too, and --mirror outranks a public one.
void add_index(const std::string& address, Request& request, bool has_own_mirror) {
    if (is_torch_index(address)) return add_once(request.pip_options, "--extra-index-url=" + address);
    if (has_own_mirror && !catalog::mirror_named(address).empty()) return request.unused_indexes.push_back(address);
    const bool mirrors_pypi = !has_own_mirror && catalog::check_mirror(address) && catalog::own_supply(address, "pypi");
    if (!request.index.empty()) request.unused_indexes.push_back(request.index);
    request.index = mirrors_pypi ? pypi_address(address) : address;
    if (mirrors_pypi) request.mirror = address;
}

}  // namespace

Result<> check_format(std::string_view path) {
    constexpr std::array project_files{"setup.py", "setup.cfg", "Pipfile",    "Pipfile.lock",
                                       "uv.lock",  "pdm.lock",  "poetry.lock"};
    // ruamel.yaml is a package.
    if ((path.ends_with(".yml") || path.ends_with(".yaml")) && lower(path) != "ruamel.yaml")
        return fail("plan.conda-file", {{"path", path}});
    if (path.ends_with(".toml") || is_among(file_name(path), project_files))
        return fail("plan.project-file", {{"path", path}});
    return {};
}

Result<> add_requirements(const python::RequirementsFile& file, Request& request) {
    std::vector<std::string> from_conda;
    for (const auto& entry : file.entries) {
        auto wish = entry.editable ? Wish{.text = "--editable=" + entry.text} : parse_wish(entry.text);
        if (!wish) return fail("plan.in-file", {{"path", entry.path}, {"line", entry.line}, {"error", wish.error()}});
        if (!wish->address.empty() && !wish->name.empty() && is_conda_build_folder(wish->address)) {
            from_conda.push_back(wish->name);
            *wish = with_versions(*wish, wish->versions.text());
        }
        (entry.constraint ? request.constraints : request.wishes).push_back(std::move(*wish));
    }
    std::vector<std::string> left_out;
    const bool has_own_mirror = !request.mirror.empty();
    for (const auto& option : file.options) {
        if (!option.known || is_among(option.name, line_options)) {
            add_once(left_out, option.name);
        } else if (option.name == "--index-url") {
            add_index(option.value, request, has_own_mirror);
        } else {
            add_once(request.pip_options, option.value.empty() ? option.name : option.name + "=" + option.value);
        }
    }
    request.variables = file.variables;

    request.note("plan.conda-folders", from_conda);
    request.note("plan.options-left-out", left_out);
    request.note("plan.variables-shown", mapped(file.variables, &Variables::value_type::first));
    return {};
}

}  // namespace cudafit::solve
