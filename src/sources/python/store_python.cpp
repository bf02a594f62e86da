// The Microsoft Store's Python cannot be read where it is installed, and keeps pip's packages in a folder of its own
// (CPython's PC/python_uwp.cpp).
#include "core/base/lists.hpp"
#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "sources/python/python.hpp"
#include "system/files.hpp"

namespace cudafit::sources {
namespace {

constexpr std::string_view store_publisher = "PythonSoftwareFoundation.Python.";

// Of PythonSoftwareFoundation.Python.3.11_qbz5n2kfra8p0.
std::optional<Version> store_release(const std::string& folder) {
    return Version::parse(before(after(folder, store_publisher), "_"));
}

}  // namespace

std::optional<PythonEnvironment> read_store_python(const std::string& path, const Machine& machine) {
    if (!contains(path, "WindowsApps")) return std::nullopt;
    const std::string local = machine.variable("LOCALAPPDATA");
    const std::string aliases = join_path(local, "Microsoft/WindowsApps");
    const std::string program = lower(file_name(path));
    const bool is_alias =
        same_path(parent_path(path), aliases) && program.starts_with("python") && program.ends_with(".exe");
    const auto named = is_alias ? Version::parse(after(program, "python")) : store_release(path);
    if (!is_alias && !named) return std::nullopt;
    const auto installed = entries_of(aliases, store_publisher);
    const auto matching = filtered(installed, [&](const auto& folder) {
        return store_release(folder) && (!named || store_release(folder)->starts_with(*named));
    });
    if (matching.empty()) return std::nullopt;

    const std::string folder = std::ranges::max(matching, {}, store_release);
    const Version release = *store_release(folder);
    // Which of several the bare alias starts is a setting that cannot be read.
    PythonEnvironment environment{
        .prefix = folder,
        .interpreter = is_alias && matching.size() == 1 ? path : join_path(folder, "python.exe"),
        .kind = PythonEnvironment::Kind::system,
        .version = release,
        .bits = 64,
        .source = folder};
    const std::string site = join_path(local, "Packages/" + file_name(folder) + "/LocalCache/local-packages/Python" +
                                                  replace_all(release.text(), ".", "") + "/site-packages");
    environment.site_folders = mapped(machine.folders_in("PYTHONPATH"), absolute_path);
    append(environment.site_folders, with_path_files({site}));
    environment.site_folders = distinct_folders(environment.site_folders);
    return environment;
}

}  // namespace cudafit::sources
