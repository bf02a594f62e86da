#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/binary/binary_cache.hpp"
#include "core/binary/loading/search_order.hpp"

namespace cudafit::binary {

// Files by name; DLLs' names in lower case.
using FileIndex = std::map<std::string, std::string>;
std::string index_key(const std::string& name);

// What a package's own code adds to the loader's search.
struct Habits {
    DllSearch dlls;
    FileIndex preloaded;                // loaded by full path, so that no variable can put another first
    FileIndex own;                      // tried when the loader fails,
    std::vector<std::string> folders;   // then these,
    const FileIndex* nearby = nullptr;  // and these if `takes_nearby`. Otherwise they are only pointed out
    bool takes_nearby = false;
};

// Follows what the system's loader would do in one process, loading nothing. A copy goes on from the same state.
class Loader {
public:
    Loader(BinaryCache& cache, const LoaderContext& context) : cache_(&cache), context_(&context) {}

    Habits habits;

    // Makes `path` the program of the process, with LD_PRELOAD's libraries. Each call returns what it newly loads.
    std::vector<Library> start(const std::string& path);
    // As dlopen or LoadLibrary with a full path.
    std::vector<Library> load(const std::string& path, Library::Need need);
    // As dlopen with a bare name, called from a file that is loaded. The first of `names` that any opener finds counts.
    std::vector<Library> open(const std::vector<std::string>& names, const std::vector<std::string>& openers,
                              Library::Need need);
    // The same for a copy that the package's own code has picked; it is missing if `path` is empty.
    std::vector<Library> open_picked(const std::string& name, const std::string& path, const std::string& opener,
                                     Library::Need need);

    // Whether `open` would find it.
    bool finds(const std::string& name, const std::vector<std::string>& openers) const;
    // The first few symbols that the loaded files ask of this one in vain. Slow: for a file that is under suspicion.
    std::vector<std::string> asked_in_vain(const std::string& path) const;
    // Empty if no library of that name is loaded.
    std::string path_of(const std::string& name) const;
    std::vector<std::string> loaded_paths() const;

private:
    static constexpr std::size_t nobody = SIZE_MAX;
    struct Loaded {
        std::string path;
        Requester requester;
        std::size_t loaded_by = nobody;
        Library::Need need = Library::Need::at_start;
    };

    std::size_t add(const std::string& path, const Module& module, std::size_t loaded_by, Library::Need need);
    void load_dependencies(std::size_t first, std::vector<Library>& libraries);
    void load_dependency(std::size_t asking, const Dependency& dependency, std::vector<Library>& libraries);
    void link_dependency(std::size_t asking, const Dependency& dependency, std::vector<Library>& libraries) const;
    std::vector<Library> admit_with_dependencies(Library library, std::size_t asking);
    std::vector<std::size_t> indexes_of(const std::vector<std::string>& paths) const;
    void admit(Library library, std::size_t asking, std::vector<Library>& libraries);
    void preload_from_variable(std::vector<Library>& libraries);

    std::vector<Place> places_for(const std::string& name, std::size_t asking) const;
    // The first copy that the loader would take and that `accept` agrees to.
    Library search(const std::string& name, std::size_t asking,
                   const std::function<bool(const std::string&)>& accept = nullptr) const;
    std::string copy_elsewhere(const std::string& name, std::size_t asking) const;
    bool suits(const std::string& path, std::size_t asking) const;
    std::vector<std::string> lacking_in(const std::string& path, std::size_t asking,
                                        const Dependency& dependency) const;
    // The first few of these that no loaded file exports; none if that cannot be told.
    std::vector<std::string> unresolved(std::vector<std::string> symbols) const;

    BinaryCache* cache_;
    const LoaderContext* context_;
    std::vector<Loaded> loaded_;
    std::map<std::string, Library> by_name_;  // the missing ones too
    bool has_program_ = false;
};

// For a file that the loader is handed, being no binary at all is damage too.
Damage damage_as_library(BinaryCache& cache, const std::string& path);

// The file that a plain 64-bit program gets for this library name; its `path` is empty if there is none.
// `other_copy` is the next that the loader would have taken.
Library find_library(const FileTree& tree, const LoaderContext& context, const std::string& name);

}  // namespace cudafit::binary
