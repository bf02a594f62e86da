#pragma once

#include <map>
#include <set>

#include "binary/memory_source.hpp"
#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "core/binary/file_tree.hpp"

namespace cudafit::binary {

// Files by their absolute paths. A folder is there if a file is in it.
class MemoryTree final : public FileTree {
public:
    std::map<std::string, std::string> files;
    std::map<std::string, std::string> links;  // to absolute paths without links
    mutable std::map<std::string, int> times_opened;

    Result<std::unique_ptr<Source>> open(const std::string& path) const override {
        if (!is_file(path)) return fail("base.missing", {{"path", path}});
        ++times_opened[path];
        return memory_source(files.at(real_path(path)));
    }
    bool is_file(const std::string& path) const override { return files.contains(real_path(path)); }
    bool is_folder(const std::string& path) const override { return !entries_of(path, "").empty(); }
    bool ignores_case() const override { return false; }

    std::string real_path(const std::string& path) const override {
        std::string real = normal_path(path);
        for (const auto& [link, target] : links) {
            if (is_inside(real, link)) return target + real.substr(link.size());
        }
        return real;
    }

    std::vector<std::string> entries_of(const std::string& folder, std::string_view prefix) const override {
        const std::string start = real_path(folder) + "/";
        std::set<std::string> paths;
        for (const auto& [path, bytes] : files) {
            if (path.starts_with(start + std::string(prefix)))
                paths.insert(join_path(folder, before(after(path, start), "/")));
        }
        return {paths.begin(), paths.end()};
    }
};

}  // namespace cudafit::binary
