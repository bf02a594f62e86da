#pragma once

#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/model/python.hpp"
#include "sources/python/imports/records.hpp"
#include "system/files.hpp"

namespace cudafit::sources {

// Where Python would find a module.
struct ModulePlace {
    // `portions`: folders without an __init__.py. `opaque`: built in, unreadable, or made by code that is not run here.
    enum class Kind { absent, source, extension, portions, opaque };
    Kind kind = Kind::absent;
    std::string file;
    std::vector<std::string> folders;  // of its sub-modules
    bool users_own = false;            // it is in the current folder or on PYTHONPATH
    bool standard = false;
    std::string kept_in;  // the top-level folder of the package whose hook serves it, if one does
};

// Python's search by path (PEP 302 and 420), loading nothing.
class ModuleFinder {
public:
    // `user_folders` come first. Python's own modules are opaque unless a file there is named like one.
    ModuleFinder(const PythonEnvironment& environment, std::vector<std::string> user_folders, const GoneModules& gone);

    const ModulePlace& find(const std::string& dotted_name);
    // Whether `from a import b` means the module a.b: it is there, or should be.
    bool has(const std::string& dotted_name) {
        return find(dotted_name).kind != ModulePlace::Kind::absent || gone_.contains(dotted_name);
    }

private:
    ModulePlace find_top_level(const std::string& name);
    ModulePlace find_served(const std::string& dotted_name);
    ModulePlace search(const std::vector<std::string>& folders, const std::string& name);
    // Null if it cannot be read.
    const std::vector<FolderEntry>* listing(const std::string& folder);
    void read_startup_module(const std::string& site, const std::string& module);
    void read_import_hooks();
    void admit_standard_library();
    void follow_startup_imports();

    const PythonEnvironment& environment_;
    std::vector<std::string> user_folders_;
    const GoneModules& gone_;
    std::vector<std::string> standard_folders_;
    std::vector<std::string> started_;  // the modules that .pth files lead to
    std::string hooks_;                 // the code that .pth files run to redirect imports
    std::unordered_map<std::string, ModulePlace> places_;
    std::unordered_map<std::string, Result<std::vector<FolderEntry>>> listings_;
};

}  // namespace cudafit::sources
