#include "sources/editors/editors.hpp"

#include <re2/re2.h>

#include <deque>

#include "core/base/lists.hpp"
#include "core/base/strings.hpp"
#include "core/catalog/builds.hpp"
#include "core/catalog/extensions.hpp"
#include "sources/python/python.hpp"
#include "system/files.hpp"
#include "system/input_file.hpp"
#include "system/process.hpp"

namespace cudafit::sources {
namespace {

constexpr std::size_t recent_projects = 3;

// Breadth first and bounded, since a project may hold its data set.
std::vector<std::string> python_sources_in(const std::string& project) {
    constexpr int most_folders = 40;
    constexpr std::size_t most_files = 200;
    std::vector<std::string> files;
    std::deque<std::string> pending{project};
    for (int visited = 0; visited < most_folders && !pending.empty() && files.size() < most_files;
         ++visited, pending.pop_front()) {
        const auto entries = list_folder(pending.front()).value_or(std::vector<FolderEntry>{});
        const auto marks_environment = [](const FolderEntry& entry) {
            return entry.name == "pyvenv.cfg" || entry.name == "conda-meta";
        };
        if (std::ranges::any_of(entries, marks_environment)) continue;
        for (const FolderEntry& entry : entries) {
            if (entry.name.starts_with('.')) continue;
            if (entry.kind == FileKind::folder && !entry.is_link) pending.push_back(entry.path);
            if (entry.kind == FileKind::file && (entry.name.ends_with(".py") || entry.name.ends_with(".ipynb")))
                files.push_back(entry.path);
        }
    }
    files.resize(std::min(files.size(), most_files));
    return files;
}

std::optional<std::vector<std::string>> families_imported_in(const std::string& project) {
    // In a notebook, a line stands in quotation marks.
    static const RE2 statement(R"((?m)^\s*"?\s*(?:import|from) +(\w+))", RE2::Latin1);
    constexpr std::size_t head_size = std::size_t{32} << 10;
    const auto files = project.empty() ? std::vector<std::string>{} : python_sources_in(project);
    if (files.empty()) return std::nullopt;
    std::vector<std::string> modules;
    for (const std::string& path : files) {
        const auto file = InputFile::open(path);
        const std::string head = file ? replace_all(file->read(0, head_size), "\xEF\xBB\xBF", "") : "";
        std::string module;
        for (re2::StringPiece rest = head; RE2::FindAndConsume(&rest, statement, &module);) add_once(modules, module);
    }
    std::vector<std::string> families;
    for (const std::string& module : modules) {
        const std::string name = normal_package_name(module);
        std::vector<std::string> needed = catalog::families_needed_by(catalog::framework_of(name));
        append(needed, catalog::neighbour_named(name, "[torch]").needs);
        append(needed, {catalog::framework_of(name), catalog::framework_of(name + "-gpu")});
        for (const std::string& family : needed) {
            if (!family.empty()) add_once(families, family);
        }
    }
    return families;
}

// The current folder and those above it, short of the home folder.
std::vector<std::string> folders_around_here(const Machine& machine) {
    std::vector<std::string> folders;
    for (std::string folder = current_folder(); folder != parent_path(folder) && !same_path(folder, machine.home());
         folder = parent_path(folder))
        folders.push_back(folder);
    return folders;
}

}  // namespace

std::vector<Editor> find_editors(const Machine& machine, const std::vector<PythonEnvironment>& environments,
                                 bool elsewhere) {
    const auto here = folders_around_here(machine);
    const std::size_t recent = elsewhere ? recent_projects : 0;
    std::vector<Editor> editors = pycharm_choices(machine, here, recent);
    append(editors, vscode_choices(machine, here, recent));
    for (Editor& editor : editors) editor.imports = families_imported_in(editor.name);
    if (elsewhere) append(editors, jupyter_kernels(machine, environments));
    for (Editor& editor : editors) {
        if (!is_absolute_path(editor.interpreter))
            editor.interpreter = find_program(editor.interpreter, machine.variables).value_or(editor.interpreter);
        const bool is_there = is_absolute_path(editor.interpreter) && kind_of(editor.interpreter) != FileKind::missing;
        if (const auto environment = is_there ? read_environment(editor.interpreter, machine) : std::nullopt)
            editor.environment = environment->prefix;
    }
    // What is left is a wrapper script, or a name that only the editor can resolve.
    std::erase_if(editors, [](const Editor& editor) {
        return editor.environment.empty() &&
               (!is_absolute_path(editor.interpreter) || kind_of(editor.interpreter) != FileKind::missing);
    });
    return editors;
}

}  // namespace cudafit::sources
