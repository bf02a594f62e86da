// The places of data/binaries/searches.tsv on this machine.
#include "core/base/lists.hpp"
#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "sources/python/environment_files.hpp"
#include "system/files.hpp"

namespace cudafit::sources {
namespace {

// The folders above the runtime, which may lie as deep as targets/x86_64-linux/lib.
std::vector<std::string> folders_above_runtime(const binary::LoaderContext& context) {
    const catalog::Component* runtime = catalog::component_named("cudart");
    if (runtime == nullptr) return {};
    for (auto number = runtime->numbers.rbegin(); number != runtime->numbers.rend(); ++number) {
        const std::string name = runtime->file_for(number->first_cuda, on_windows);
        const Library found = binary::find_library(disk_tree(), context, name);
        if (found.path.empty()) continue;
        std::vector<std::string> folders{parent_path(parent_path(real_path(found.path)))};
        while (folders.size() < 3) folders.push_back(parent_path(folders.back()));
        return folders;
    }
    return {};
}

std::vector<std::string> folders_called(std::string_view token, const EnvironmentFiles& files) {
    const PythonEnvironment& environment = files.environment();
    if (token == "site") return environment.site_folders;
    if (token == "runtime") return folders_above_runtime(files.context());
    if (token == "root" && !on_windows) return {files.context().root + "/"};
    if (const std::string usual = files.context().root + "/usr/local/cuda"; token == "system" && is_folder(usual))
        return {usual};
    if (token == "conda" && is_folder(join_path(environment.prefix, "conda-meta"))) return {environment.prefix};
    if (token != "home") return {};
    for (const char* variable : {"CUDA_HOME", "CUDA_PATH"}) {
        const auto home = value_of(files.context().variables, variable);
        if (home && !home->empty()) return {*home};
    }
    return {};
}

}  // namespace

std::vector<std::string> files_matching(const std::string& folder, const std::string& pattern) {
    const std::string name = file_name(pattern);
    const auto matches = [&](const std::string& path) { return catalog::matches_pattern(file_name(path), name); };
    return filtered(entries_of(real_path(join_path(folder, parent_path(pattern))), before(name, "*")), matches);
}

std::string first_place_with_file(const std::vector<std::string>& places, const EnvironmentFiles& files,
                                  const std::function<bool(const std::string&)>& loader_finds) {
    for (const std::string& place : places) {
        if (!contains(place, "/")) {
            if (loader_finds(place)) return place;
            continue;
        }
        const std::vector<std::string> folders = folders_called(before(after(place, "{"), "}"), files);
        for (const std::string& folder : folders) {
            const auto found = filtered(files_matching(folder, std::string(after(place, "/"))), is_file);
            if (!found.empty()) return found.back();
        }
        if (place.starts_with('!') && !folders.empty()) break;
    }
    return {};
}

}  // namespace cudafit::sources
