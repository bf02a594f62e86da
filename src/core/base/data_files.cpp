#include "core/base/data_files.hpp"

#include <algorithm>
#include <map>

namespace cudafit {
namespace {

std::map<std::string, std::string, std::less<>>& replaced_data_files() {
    static std::map<std::string, std::string, std::less<>> files;
    return files;
}

std::string_view content_among(std::span<const DataFile> files, std::string_view name) {
    const auto found = std::ranges::find(files, name, &DataFile::name);
    return found == files.end() ? std::string_view{} : found->content;
}

}  // namespace

std::string_view asset(std::string_view name) { return content_among(embedded_assets(), name); }

std::string_view data_file(std::string_view name) {
    const auto replaced = replaced_data_files().find(name);
    return replaced == replaced_data_files().end() ? content_among(embedded_data_files(), name) : replaced->second;
}

std::vector<std::string> data_file_names(std::string_view prefix) {
    std::vector<std::string> names;
    for (const auto& file : embedded_data_files()) {
        if (file.name.starts_with(prefix)) names.emplace_back(file.name);
    }
    return names;
}

void replace_data_file(const std::string& name, std::string content) {
    replaced_data_files()[name] = std::move(content);
}

}  // namespace cudafit
