#include <re2/re2.h>

#include <array>
#include <set>

#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "sources/inspection.hpp"
#include "system/encoding.hpp"
#include "system/files.hpp"

namespace cudafit::sources {
namespace {

using projects::BuildFile;
using projects::Dialect;
using projects::dialect_of;

constexpr std::uint64_t largest_script = std::uint64_t{4} << 20;

// A Python environment, an unpacked wheel or a toolkit, whose scripts build nothing of the user's.
bool holds_installed_software(const std::string& folder, const std::vector<FolderEntry>& entries) {
    return std::ranges::any_of(entries, [&](const FolderEntry& entry) {
        if (entry.name == "nvvm") return is_folder(join_path(folder, "bin"));
        return entry.name == "pyvenv.cfg" || entry.name == "conda-meta" || entry.name.ends_with(".dist-info");
    });
}

void collect_build_files(const std::string& folder, std::vector<std::string>& found) {
    constexpr std::array generated{"node_modules", "CMakeFiles", "__pycache__", "site-packages", "dist-packages"};
    const auto entries = list_folder(folder);
    if (!entries || holds_installed_software(folder, *entries)) return;
    for (const auto& entry : *entries) {
        if (entry.kind == FileKind::file && is_build_file(entry.path)) found.push_back(entry.path);
    }
    for (const auto& entry : *entries) {
        const bool passed_over = entry.is_link || entry.name.starts_with('.') || is_among(entry.name, generated);
        if (entry.kind == FileKind::folder && !passed_over) collect_build_files(entry.path, found);
    }
}

bool is_peripheral(const std::string& relative_path) {
    static const RE2 aside(
        R"((?i)(?:^|[\\/])(?:ci|tests?|docs?|examples?|samples?|benchmarks?|docker|packaging|tools)[\\/]|)"
        R"(cu(?:da)?[_-]?\d\d|jetson|tegra|aarch64)");
    return RE2::PartialMatch(relative_path, aside);
}

}  // namespace

bool is_build_file(const std::string& path) { return dialect_of(path).has_value(); }

std::vector<BuildFile> read_build_files(const std::vector<std::string>& paths) {
    std::vector<BuildFile> files;
    std::set<std::string> seen;
    for (const auto& root : paths) {
        std::vector<std::string> found;
        const std::string real = real_path(root);
        if (!is_folder(root)) {
            found.push_back(root);
        } else if (!contains(real, "site-packages") && !contains(real, "dist-packages")) {
            collect_build_files(root, found);
        }
        // Under a setup.py that compiles CUDA code itself, further packages are optional ones.
        bool has_main_package = false;
        for (const auto& path : found) {
            const auto dialect = dialect_of(path);
            if (!dialect || !seen.insert(real_path(path)).second) continue;
            const auto bytes = read_file(path, largest_script);
            if (!bytes) continue;
            const bool aside =
                path != root && (dialect == Dialect::docker || is_peripheral(std::string(after(path, root))));
            files.push_back({normal_path(path), *dialect, aside, read_build_settings(to_utf8(*bytes), *dialect)});
            if (file_name(path) != "setup.py") continue;
            files.back().peripheral = aside || has_main_package;
            if (same_path(path, join_path(root, "setup.py")))
                has_main_package = !files.back().settings.architectures.empty();
        }
    }
    return files;
}

}  // namespace cudafit::sources
