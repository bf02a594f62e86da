// An editable install leaves a .pth file that names its folder, or a hook that names each module's place: setuptools,
// hatchling, flit, pdm, Poetry, maturin, scikit-build-core and meson-python all write those as plain literals.
#include <re2/re2.h>

#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "core/catalog/python_modules.hpp"
#include "sources/python/python.hpp"
#include "system/files.hpp"

namespace cudafit::sources {
namespace {

void read_hook(const std::string& text, Package& package) {
    static const RE2 pair(R"(['"](\w+)['"]\s*[:,]\s*r?['"]((?:/|[A-Za-z]:)[^'"\n]+)['"])");
    re2::StringPiece rest(text);
    for (std::string module, path; RE2::FindAndConsume(&rest, pair, &module, &path);) {
        path = replace_all(path, R"(\\)", R"(\)");
        package.module_paths.emplace(module, file_name(path) == "__init__.py" ? parent_path(path) : path);
    }
}

// A project's folder holds more than its package: tests, scripts, setup.py.
void find_modules_in(const std::string& folder, Package& package) {
    const auto declared = split_words(read_file_or_empty(join_path(package.source, "top_level.txt")));
    if (!is_folder(folder)) package.module_paths.emplace(replace_all(package.name, "-", "_"), folder);
    for (const std::string& path : entries_of(folder)) {
        const std::string module(before(file_name(path), "."));
        const bool importable = path.ends_with(".py") || is_file(join_path(path, "__init__.py"));
        if (importable &&
            (file_name(folder) == "src" || is_among(module, declared) || catalog::may_provide(package.name, module)))
            package.module_paths.emplace(module, path);
    }
}

}  // namespace

void locate_editable(Package& package, const std::vector<std::string>& installed_files) {
    for (const std::string& file : installed_files) {
        const std::string text = read_file_or_empty(file);
        if (file.ends_with(".py")) {
            std::erase(package.modules, before(file_name(file), "."));
            read_hook(text, package);
        }
        for (const auto line : file.ends_with(".pth") ? split_lines(text) : std::vector<std::string_view>{}) {
            if (is_absolute_path(trim(line))) find_modules_in(std::string(trim(line)), package);
        }
    }
    for (const auto& [module, path] : package.module_paths) {
        add_once(package.modules, module);
        // Where its build records are looked for.
        if (catalog::may_provide(package.name, module) && is_folder(path)) package.folder = parent_path(path);
    }
}

}  // namespace cudafit::sources
