#include "sources/python/imports/import_failures.hpp"

#include <tuple>

#include "core/base/lists.hpp"
#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "core/catalog/python_modules.hpp"
#include "sources/python/imports/import_graph.hpp"
#include "system/input_file.hpp"

namespace cudafit::sources {
namespace {

using FailureKind = ImportFailure::Kind;

std::string top_of_module(const std::string& name) { return std::string(before(name, ".")); }
std::string parent_module(const std::string& name) { return name.substr(0, contains(name, ".") ? name.rfind('.') : 0); }
std::string name_or_empty(const Package* package) { return package == nullptr ? "" : package->name; }

class FailureSearch {
public:
    FailureSearch(PythonEnvironment& environment, const compat::Stack& stack, const GoneModules& gone,
                  std::vector<std::string> user_folders)
        : environment_(environment),
          stack_(stack),
          gone_(gone),
          records_(environment),
          finder_(environment, std::move(user_folders), gone) {}

    std::vector<ImportFailure> run(const std::vector<const Package*>& packages) {
        const auto starts = mapped(packages, [&](const Package* top) {
            return std::pair(top, mapped(entry_modules(*top), [&](const auto& name) { return graph_.add(name); }));
        });
        graph_.follow(holding_conditions());
        for (const auto& [top, entries] : starts) {
            if (!entries.empty()) judge_entry(*top, entries.front());
        }
        for (std::size_t index = 0; index < graph_.modules().size(); ++index) judge_file(index);
        for (std::size_t index = 0; index < graph_.modules().size(); ++index) judge_statements(index);

        for (const auto& [top, entries] : starts) {
            const std::vector<bool> reached = graph_.reached_from(entries);
            for (auto& [index, failure] : found_) {
                if (reached[index]) add_once(failure.breaks, top->name);
            }
        }
        note_hidden_libraries();
        std::vector<ImportFailure> extensions;
        for (auto& [index, failure] : found_) {
            if (failure.kind == FailureKind::numpy_abi) {
                extensions.push_back(std::move(failure));
            } else {
                merge(std::move(failure));
            }
        }
        return extensions;
    }

private:
    // A package may ship tools and tests beside the module that it is named after.
    std::vector<std::string> entry_modules(const Package& package) {
        std::vector<std::string> names =
            filtered(package.modules, [&](const auto& module) { return catalog::may_provide(package.name, module); });
        if (names.empty() && package.modules.size() == 1) names = package.modules;
        if (names.empty() || !package.overwritten_by.empty()) return {};
        names = {std::ranges::max(names, {}, &std::string::size)};
        const catalog::Importing importing = catalog::importing_of(package);
        if (environment_.find(importing.with) != nullptr)
            append(names, filtered(importing.entries, [&](const auto& entry) { return finder_.has(entry); }));
        return names;
    }

    ImportGraph::Conditions holding_conditions() const {
        ImportGraph::Conditions conditions;
        for (const Package& package : environment_.packages) {
            const std::string optional = catalog::importing_of(package).optional;
            if (optional.empty() || environment_.find(optional) == nullptr) continue;
            for (const std::string& module : package.modules) conditions[module] = "is_" + optional + "_available()";
        }
        return conditions;
    }

    const Package* owner_of(const std::string& name) {
        const auto [known, is_new] = owners_.try_emplace(name);
        const ModulePlace& place = finder_.find(name);
        if (is_new && !place.file.empty())
            known->second = records_.owner_of(place.kept_in.empty() ? top_of_module(name) : place.kept_in, place.file);
        return known->second;
    }

    const std::string& text_of(const std::string& name) {
        const auto [known, is_new] = texts_.try_emplace(name);
        const ModulePlace& place = finder_.find(name);
        if (is_new && place.kind == ModulePlace::Kind::source) known->second = read_file_or_empty(place.file);
        return known->second;
    }

    // Whether the module or a package around it may make modules appear.
    bool conjures_modules(std::string name, bool (*changes_search)(std::string_view)) {
        for (; !name.empty(); name = parent_module(name)) {
            if (finder_.find(name).kind == ModulePlace::Kind::extension || changes_search(text_of(name))) return true;
        }
        return false;
    }

    // The user's file that stands in for a module of Python's or of a package. A checkout of a package that needs no
    // compiling is as good as the installed one.
    std::optional<ImportFailure> shadow_over(const std::string& top) {
        const ModulePlace& place = finder_.find(top);
        const Package* hidden = records_.provider_of(top);
        if (!place.users_own || owner_of(top) != nullptr || (hidden == nullptr && !place.standard)) return std::nullopt;
        const auto is_inner = [&](const FolderEntry& entry) {
            return entry.name.ends_with(".py") && entry.name != "__init__.py" &&
                   is_file(join_path(hidden->folder, top + "/" + entry.name));
        };
        if (hidden != nullptr && hidden->native_files.empty() && !place.folders.empty() &&
            std::ranges::any_of(list_folder(place.folders.front()).value_or(std::vector<FolderEntry>{}), is_inner))
            return std::nullopt;
        return ImportFailure{.kind = FailureKind::shadowed,
                             .module = top,
                             .provider = name_or_empty(hidden),
                             .path = place.folders.empty() ? place.file : place.folders.front(),
                             .doubtful = true};
    }

    // Nobody hides a compiled package on purpose, as projects do with `datasets` or `utils`.
    void note_hidden_libraries() {
        for (const Package& package : environment_.packages) {
            const auto entries = package.native_files.empty() ? std::vector<std::string>{} : entry_modules(package);
            if (entries.empty() || !catalog::may_provide(package.name, entries.front())) continue;
            auto shadow = shadow_over(entries.front());
            if (!shadow) continue;
            shadow->breaks = {package.name};
            found_.emplace_back(0, std::move(*shadow));
        }
    }

    // What the user's own `import` meets.
    void judge_entry(const Package& package, std::size_t index) {
        const ImportedModule& module = graph_.modules()[index];
        if (auto shadow = shadow_over(module.name)) {
            shadow->doubtful = false;
            found_.emplace_back(index, *shadow);
        } else if (module.place->kind == ModulePlace::Kind::absent && !gone_.contains(module.name) &&
                   (package.damage.gone > 0 || package.module_paths.contains(module.name))) {
            const auto& paths = package.module_paths;
            const std::string path = paths.empty() ? join_path(package.folder, module.name) : paths.begin()->second;
            found_.emplace_back(
                index,
                ImportFailure{
                    .kind = FailureKind::file_damaged, .module = module.name, .provider = package.name, .path = path});
        }
    }

    void judge_file(std::size_t index) {
        const ImportedModule& module = graph_.modules()[index];
        const ModulePlace& place = *module.place;
        const Package* owner = owner_of(module.name);
        ImportFailure failure{.kind = FailureKind::file_damaged,
                              .module = module.name,
                              .provider = name_or_empty(owner),
                              .path = place.file};
        const auto gone = gone_.find(module.name);
        if (gone != gone_.end() && place.file.empty() && place.kind != ModulePlace::Kind::opaque) {
            failure.provider = gone->second.package;
            failure.path = gone->second.path;
            // Without its __init__.py a folder is still imported, as an empty package.
            failure.doubtful = place.kind == ModulePlace::Kind::portions && contains(module.name, ".");
        } else if (owner != nullptr && place.kind == ModulePlace::Kind::extension) {
            failure.kind = FailureKind::numpy_abi;
        } else if (owner != nullptr && !module.unreadable && (module.ends_abruptly || module.source.unfinished) &&
                   records_.size_of(*owner, place.file) > static_cast<std::int64_t>(module.size)) {
            failure.doubtful = !module.source.unfinished;
            cut_modules_.insert(module.name);
        } else {
            if (module.unreadable && !InputFile::open(place.file))
                add_once(environment_.unreadable_folders, place.file);
            return;
        }
        found_.emplace_back(index, std::move(failure));
    }

    void judge_statements(std::size_t index) {
        const ImportedModule& module = graph_.modules()[index];
        const Package* owner = owner_of(module.name);
        if (owner == nullptr && !module.place->standard) return;
        for (const python::Import& statement : module.source.imports) {
            auto failure = judge_statement(module, statement);
            if (!failure || (owner == nullptr && failure->kind != FailureKind::shadowed)) continue;
            const std::string_view preceding = std::string_view(text_of(module.name)).substr(0, statement.offset);
            failure->importer = name_or_empty(owner);
            failure->source = module.place->file + ":" + std::to_string(std::ranges::count(preceding, '\n') + 1);
            found_.emplace_back(index, std::move(*failure));
        }
    }

    std::optional<ImportFailure> judge_statement(const ImportedModule& importer, const python::Import& statement) {
        const std::string top = top_of_module(statement.module);
        const ModulePlace& place = finder_.find(statement.module);
        if (place.standard && !place.users_own) return std::nullopt;
        auto failure = place.kind == ModulePlace::Kind::absent ? absent_module(importer, statement.module)
                                                               : absent_name(importer, statement);
        auto shadow = shadow_over(top);
        if (!shadow) return failure;
        // A single file has no sub-modules.
        shadow->doubtful = failure ? failure->doubtful : place.kind != ModulePlace::Kind::opaque;
        return shadow;
    }

    // The package that the importer, or else any other, requires in vain and that may have the module.
    std::string likely_provider(const std::string& module, const Package* importer) const {
        std::string found;
        for (const compat::Demand& demand : stack_.demands()) {
            const std::string& name = demand.requirement.name;
            if (environment_.find(name) != nullptr || !catalog::may_provide(name, module)) continue;
            if (found.empty() || (demand.by == importer && name.size() <= found.size())) found = name;
        }
        return found;
    }

    std::optional<ImportFailure> absent_module(const ImportedModule& importer, std::string name) {
        if (gone_.contains(name)) return std::nullopt;
        const std::string asked = name;
        while (contains(name, ".") && finder_.find(parent_module(name)).kind == ModulePlace::Kind::absent)
            name = parent_module(name);
        if (gone_.contains(name)) return std::nullopt;
        const Package* own = owner_of(importer.name);
        if (const Package* provider = contains(name, ".") ? owner_of(parent_module(name)) : nullptr) {
            environment_.imports_followed |= provider != own;
            if (conjures_modules(parent_module(name), python::changes_import_search)) return std::nullopt;
            if (provider == own && own->damage.record_lost)
                return ImportFailure{.kind = FailureKind::file_damaged,
                                     .module = name,
                                     .provider = own->name,
                                     .path = join_path(own->folder, replace_all(name, ".", "/") + ".py")};
            if (provider == own) return std::nullopt;
            return ImportFailure{.kind = FailureKind::name_missing,
                                 .module = parent_module(name),
                                 .name = name.substr(name.rfind('.') + 1),
                                 .provider = provider->name};
        }
        environment_.imports_followed = true;
        ImportFailure failure{.module = name, .provider = likely_provider(name, own)};
        // A namespace such as "google" is gone with its last package.
        if (const std::string inner = asked.substr(0, asked.find('.', name.size() + 1)); failure.provider.empty()) {
            failure.provider = likely_provider(inner, own);
            if (!failure.provider.empty()) failure.module = inner;
        }
        if (const Package* listed = contains(name, ".") ? nullptr : records_.provider_of(name);
            listed != nullptr && failure.provider.empty())
            return ImportFailure{.kind = FailureKind::file_damaged,
                                 .module = name,
                                 .provider = listed->name,
                                 .path = join_path(listed->folder, name),
                                 .doubtful = listed->editable};
        // The interpreter has private modules built in.
        if (failure.provider.empty() && name.starts_with('_')) return std::nullopt;
        failure.doubtful = failure.provider.empty() &&
                           (contains(name, ".") || conjures_modules(importer.name, python::changes_top_level_search));
        if (const auto known = catalog::provider_of(name); known && failure.provider.empty())
            failure.provider = known->name;
        return failure;
    }

    std::optional<ImportFailure> absent_in_portions(const ImportedModule& importer, const std::string& folder,
                                                    const std::string& name) {
        const auto gone = gone_.find(folder);
        if (gone == gone_.end()) return absent_module(importer, folder + "." + name);
        return ImportFailure{.kind = FailureKind::file_damaged,
                             .module = folder,
                             .name = name,
                             .provider = gone->second.package,
                             .path = gone->second.path};
    }

    std::optional<ImportFailure> absent_name(const ImportedModule& importer, const python::Import& statement) {
        const ModulePlace& place = finder_.find(statement.module);
        const Package* provider = owner_of(statement.module);
        const bool crosses = place.users_own || provider != owner_of(importer.name);
        environment_.imports_followed |= crosses && provider != nullptr;
        for (const std::string& name : statement.names) {
            const std::string inner = statement.module + "." + name;
            if (!place.folders.empty() && finder_.has(inner)) continue;
            if (place.kind == ModulePlace::Kind::portions) return absent_in_portions(importer, statement.module, name);
            const bool emptied = cut_modules_.contains(statement.module);
            if (place.kind != ModulePlace::Kind::source || (!crosses && !emptied)) break;
            const python::Defines defined = python::defines(text_of(statement.module), name);
            // The importer may have put it there itself.
            if (defined == python::Defines::possibly || contains(text_of(importer.name), "." + name + " =")) continue;
            return ImportFailure{.kind = emptied ? FailureKind::file_damaged : FailureKind::name_missing,
                                 .module = statement.module,
                                 .name = name,
                                 .provider = name_or_empty(provider),
                                 .path = emptied ? place.file : "",
                                 .doubtful = defined == python::Defines::unlikely};
        }
        return std::nullopt;
    }

    // One failure stands for all of its kind between two packages.
    void merge(ImportFailure failure) {
        const auto key = [](const ImportFailure& one) {
            return std::tuple(one.kind, one.provider.empty() ? one.module : one.provider,
                              one.kind == FailureKind::shadowed ? "" : one.importer, one.doubtful);
        };
        ImportFailure* same = find_by(environment_.import_failures, key, key(failure));
        if (same == nullptr) return environment_.import_failures.push_back(std::move(failure));
        for (std::string& name : failure.breaks) add_once(same->breaks, std::move(name));
    }

    PythonEnvironment& environment_;
    const compat::Stack& stack_;
    const GoneModules& gone_;
    RecordIndex records_;
    ModuleFinder finder_;
    ImportGraph graph_{finder_};
    std::unordered_map<std::string, const Package*> owners_;
    std::unordered_map<std::string, std::string> texts_;
    std::set<std::string> cut_modules_;
    std::vector<std::pair<std::size_t, ImportFailure>> found_;  // each with the module that it ends
};

}  // namespace

std::vector<ImportFailure> follow_imports(PythonEnvironment& environment, const compat::Stack& stack,
                                          const std::vector<const Package*>& packages, const GoneModules& gone,
                                          std::vector<std::string> user_folders) {
    return FailureSearch(environment, stack, gone, std::move(user_folders)).run(packages);
}

}  // namespace cudafit::sources
