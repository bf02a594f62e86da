#include "sources/python/imports/import_graph.hpp"

#include <utility>

#include "system/parallel.hpp"

namespace cudafit::sources {
namespace {

// Generated tables can be far larger, and import nothing of interest.
constexpr std::uint64_t largest_source = 8 << 20;

void make_absolute(python::Import& statement, const ImportedModule& module) {
    if (statement.level == 0) return;
    std::string package = module.name;
    for (int level = module.place->folders.empty() ? 0 : 1; level < statement.level; ++level)
        package.resize(package.rfind('.') == std::string::npos ? 0 : package.rfind('.'));
    statement.module = package.empty() || statement.module.empty() ? package : package + "." + statement.module;
}

void read_module(ImportedModule& module, const ImportGraph::Conditions& holding) {
    if (module.place->kind != ModulePlace::Kind::source) return;
    const auto text = read_file(module.place->file, largest_source);
    module.unreadable = !text;
    if (!text) return;
    const auto condition = holding.find(module.top());
    module.source = python::read_module_source(*text, condition == holding.end() ? "" : condition->second);
    module.size = text->size();
    module.ends_abruptly = !text->ends_with('\n');
    for (python::Import& statement : module.source.imports) make_absolute(statement, module);
    std::erase_if(module.source.imports, [](const python::Import& statement) { return statement.module.empty(); });
}

}  // namespace

std::size_t ImportGraph::add(const std::string& name) {
    const auto [known, is_new] = by_name_.emplace(name, modules_.size());
    const std::size_t index = known->second;
    if (!is_new) return index;
    modules_.push_back({.name = name, .place = &finder_.find(name)});
    if (const std::size_t dot = name.rfind('.'); dot != std::string::npos) {
        const std::size_t parent = add(name.substr(0, dot));
        modules_[index].leads_to.push_back(parent);
    }
    return index;
}

void ImportGraph::link(std::size_t index) {
    ImportedModule& module = modules_[index];
    for (const python::Import& statement : module.source.imports) {
        module.leads_to.push_back(add(statement.module));
        if (finder_.find(statement.module).folders.empty()) continue;
        for (const std::string& name : statement.names) {
            const std::string inner = statement.module + "." + name;
            if (finder_.has(inner)) module.leads_to.push_back(add(inner));
        }
    }
}

void ImportGraph::follow(const Conditions& holding) {
    while (followed_ < modules_.size()) {
        const std::size_t first = std::exchange(followed_, modules_.size());
        constexpr std::size_t files_a_thread = 16;
        const std::size_t count = followed_ - first;
        for_each_index(
            count, [&](std::size_t index) { read_module(modules_[first + index], holding); },
            std::min<std::size_t>(count / files_a_thread + 1, 8));
        for (std::size_t index = first; index < followed_; ++index) link(index);
    }
}

std::vector<bool> ImportGraph::reached_from(const std::vector<std::size_t>& starts) const {
    std::vector<bool> reached(modules_.size());
    for (std::vector<std::size_t> pending = starts; !pending.empty();) {
        const std::size_t index = pending.back();
        pending.pop_back();
        if (reached[index]) continue;
        reached[index] = true;
        pending.insert(pending.end(), modules_[index].leads_to.begin(), modules_[index].leads_to.end());
    }
    return reached;
}

}  // namespace cudafit::sources
