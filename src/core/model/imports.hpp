#pragma once

#include <string>
#include <vector>

namespace cudafit {

// A statement that `import` is certain to reach, and that does not get what it asks for.
struct ImportFailure {
    // `module_missing`: nothing has the module. `name_missing`: its package has no such part. `file_damaged`: its
    // package lists its file, which is gone or cut. `shadowed`: a file of the user's is found in its place.
    // `numpy_abi`: it is an extension for NumPy 1.
    enum class Kind { module_missing, name_missing, file_damaged, shadowed, numpy_abi };

    Kind kind = Kind::module_missing;
    std::string module;               // "typing_extensions"
    std::string name;                 // what was asked of it, for `name_missing`
    std::string importer;             // the package whose statement it is; empty for the user's own `import`
    std::string provider;             // the package that has or should have the module; empty if none is known to
    std::string path;                 // the file that is at fault, if one is
    std::string source;               // the statement's file and line
    std::vector<std::string> breaks;  // the packages whose import leads there
    bool doubtful = false;            // code that was not run may make it work all the same
};

// How a package's files differ from what its installer recorded. Tests, headers and documents do not count.
struct FileDamage {
    int gone = 0;
    int recorded = 0;
    std::vector<std::string> examples;     // the first few that are gone
    std::vector<std::string> shared_with;  // packages that record other contents for some of its files
    std::string stale_record;              // the record of another release, which an installer left behind
    bool record_lost = false;              // so that nothing can be compared, and pip will not remove it

    explicit operator bool() const { return gone > 0 || !shared_with.empty() || !stale_record.empty(); }
};

// What pip renames a package's folders to while it replaces them: "~orch".
struct Leftover {
    std::string path;
    std::string name;  // of the package, for the folder that holds its record
    std::string version;
};

}  // namespace cudafit
