#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "core/model/python.hpp"

// What installers write down about a package's files, against what is on the disk.
namespace cudafit::sources {

// A line of RECORD. Borrows its text.
struct RecordedFile {
    std::string_view path;  // from the folder that holds the record
    std::string_view hash;
    std::string_view size;
};

std::string read_record_text(const Package& package);
std::vector<RecordedFile> recorded_files(std::string_view record);

struct GoneModule {
    std::string package;
    std::string path;
};
// By dotted name.
using GoneModules = std::map<std::string, GoneModule>;

// Fills in the `damage` of those packages, and the environment's `unreadable_folders`.
GoneModules compare_with_records(PythonEnvironment& environment, const std::vector<Package*>& packages);

// Which package installed a file, and at what size. Reads records as they are needed.
class RecordIndex {
public:
    explicit RecordIndex(const PythonEnvironment& environment);

    // `path` is the file of a module under the top-level name `top`. Null if no package has it.
    const Package* owner_of(const std::string& top, const std::string& path);
    std::optional<std::int64_t> size_of(const Package& package, const std::string& path);
    // The first that has that top-level module; null if none has.
    const Package* provider_of(const std::string& top) const;

private:
    std::optional<RecordedFile> entry(const Package& package, const std::string& path);

    std::multimap<std::string, const Package*> by_module_;
    std::map<const Package*, std::string> texts_;
};

}  // namespace cudafit::sources
