#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/base/result.hpp"
#include "core/binary/formats/source.hpp"

namespace cudafit::binary {

// All that the readers and the loader see of files: a disk, an image, or a test's memory. Links are followed.
// Any thread may call it.
class FileTree {
public:
    virtual ~FileTree() = default;

    // Fails for anything but a regular file, and never blocks.
    virtual Result<std::unique_ptr<Source>> open(const std::string& path) const = 0;
    virtual bool is_file(const std::string& path) const = 0;
    virtual bool is_folder(const std::string& path) const = 0;
    // Absolute, without links or "..".
    virtual std::string real_path(const std::string& path) const = 0;
    // The sorted paths of the entries whose names start with `prefix`; none if the folder cannot be read.
    virtual std::vector<std::string> entries_of(const std::string& folder, std::string_view prefix) const = 0;
    virtual bool ignores_case() const = 0;
};

}  // namespace cudafit::binary
