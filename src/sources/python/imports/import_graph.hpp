#pragma once

#include <deque>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/python/module_source.hpp"
#include "sources/python/imports/module_finder.hpp"

namespace cudafit::sources {

// A module that an import is certain to ask for, whether or not it is there.
struct ImportedModule {
    std::string name;
    const ModulePlace* place = nullptr;
    python::ModuleSource source;  // its imports are absolute
    std::size_t size = 0;
    bool ends_abruptly = false;  // it is empty, or stops in the middle of a line
    bool unreadable = false;
    std::vector<std::size_t> leads_to;

    std::string top() const { return name.substr(0, name.find('.')); }
};

// All that importing some modules leads to.
class ImportGraph {
public:
    using Conditions = std::map<std::string, std::string>;  // by top-level module

    explicit ImportGraph(ModuleFinder& finder) : finder_(finder) {}

    // Adds the module and the packages around it, and returns its place in `modules`.
    std::size_t add(const std::string& name);
    // Reads what was added, and what that imports, until nothing new comes up.
    void follow(const Conditions& holding);

    const std::deque<ImportedModule>& modules() const { return modules_; }
    // By place in `modules`.
    std::vector<bool> reached_from(const std::vector<std::size_t>& starts) const;

private:
    void link(std::size_t index);

    ModuleFinder& finder_;
    std::deque<ImportedModule> modules_;
    std::unordered_map<std::string, std::size_t> by_name_;
    std::size_t followed_ = 0;
};

}  // namespace cudafit::sources
