#pragma once

#include <string>
#include <vector>

namespace cudafit {

// A statement that `import` is certain to reach, and that fails.
struct ImportFailure {
    // `module_missing`: nothing has the module. `file_gone`: its package lists it, but it is not on the disk.
    // `name_missing`: its package has no such part. `shadowed`: a file of the user's is found in its place.
    // `numpy_abi`: an extension for NumPy 1 meets NumPy 2. `file_cut`: its file is shorter than was installed.
    enum class Kind { module_missing, file_gone, name_missing, shadowed, numpy_abi, file_cut };

    Kind kind = Kind::module_missing;
    std::string module;               // "typing_extensions"
    std::string name;                 // what was asked of it, for `name_missing`
    std::string importer;             // the package whose statement it is; empty for the user's own `import`
    std::string provider;             // the package that has or should have the module; empty if none is known to
    std::string path;                 // the file that is at fault, if one is
    std::string source;               // the statement's file and line
    std::vector<std::string> breaks;  // the packages whose import leads there
};

// How a package's files differ from what its installer recorded.
struct FileDamage {
    int gone = 0;
    int recorded = 0;
    bool code_gone = false;                // among those are modules or libraries
    std::vector<std::string> examples;     // the first few
    std::vector<std::string> shared_with;  // other packages that record files of its own
    std::string stale_record;              // the record of another release, which an installer left behind

    explicit operator bool() const { return gone > 0 || !shared_with.empty() || !stale_record.empty(); }
};

}  // namespace cudafit
