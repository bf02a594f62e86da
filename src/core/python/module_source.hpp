#pragma once

#include <string>
#include <string_view>
#include <vector>

// What can be told of a Python module from its text, without running it.
namespace cudafit::python {

// One module of `import a.b, c`, or all of `from ..a.b import c, d`.
struct Import {
    int level = 0;  // leading dots
    std::string module;
    std::vector<std::string> names;  // without "*"
    std::size_t offset = 0;          // of the statement in the text
};

struct ModuleSource {
    // Those that run whenever the module is imported, and whose failure ends that import: at the top level, in a `try`
    // whose handlers all raise, or on the running side of an `if` whose outcome is known.
    std::vector<Import> imports;
    bool unfinished = false;  // it ends inside a string or brackets
};

// `holding` is a condition that is known to be true, as it is written after `if`.
ModuleSource read_module_source(std::string_view text, std::string_view holding = "");

// Whether `from module import name` can work. `unlikely`: the text lacks the name, but makes names as it runs.
enum class Defines { possibly, unlikely, no };
Defines defines(std::string_view text, std::string_view name);

// Whether its code may make modules importable that the folders do not show.
bool changes_import_search(std::string_view text);
// Likewise, for those outside any package.
bool changes_top_level_search(std::string_view text);

}  // namespace cudafit::python
