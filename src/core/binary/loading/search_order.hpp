#pragma once

#include <string>
#include <vector>

#include "core/base/variables.hpp"
#include "core/binary/file_tree.hpp"
#include "core/binary/formats/module.hpp"

namespace cudafit::binary {

// The system in which a program would run.
struct LoaderContext {
    Variables variables;
    std::string root;  // stands before /etc and /usr/lib; empty on a real machine
    bool windows = false;
    std::string architecture;  // of its own programs, as `Module` names it
    std::string linker_cache;  // the bytes of /etc/ld.so.cache
    std::string nvcc;          // the one on PATH, if any
};

// A folder that the loader tries, and why.
struct Place {
    std::string folder;
    Library::Route route = Library::Route::none;
    std::string variable;
    std::string entry;
    std::string file;  // where the file's name is not the library's
};

// A loaded file, as far as it bears on the search for what it needs.
struct Requester {
    std::string origin;  // its folder
    const Module* module = nullptr;
};

// glibc's order. `chain` runs from the file that asks, through those that loaded it, to the program.
std::vector<Place> elf_search_order(const LoaderContext& context, const std::vector<Requester>& chain,
                                    const std::string& name);

struct DllSearch {
    std::string program_folder;
    std::string first_folder;        // of the DLL that was loaded by its full path
    std::vector<std::string> added;  // by os.add_dll_directory
    bool uses_path = true;           // false for Python 3.8 and later
};

std::vector<Place> dll_search_order(const LoaderContext& context, const DllSearch& search, bool wide);
// The folders of PATH.
std::vector<Place> path_places(const LoaderContext& context);
// Where the toolkit that variables or nvcc select keeps its libraries, and with `all` the other toolkits too.
std::vector<std::string> toolkit_library_folders(const FileTree& tree, const LoaderContext& context, bool all);

}  // namespace cudafit::binary
