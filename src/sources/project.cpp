#include "sources/project.hpp"

#include <re2/re2.h>

#include "core/base/lists.hpp"
#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "system/encoding.hpp"
#include "system/files.hpp"
#include "system/input_file.hpp"
#include "system/process.hpp"

namespace cudafit::sources {
namespace {

// Only the file that the user named may be a pipe.
projects::Disk project_disk(const std::string& named = {}) {
    projects::Disk disk;
    disk.read = [named](const std::string& path) {
        const auto format = projects::format_of(path);
        const bool is_lock = format == projects::Format::uv_lock || format == projects::Format::pylock;
        const std::uint64_t largest = std::uint64_t{is_lock ? 32U : 4U} << 20;
        return (path == named ? read_given_file(path, largest) : read_file(path, largest)).map(to_utf8);
    };
    disk.find = [](const std::string& path) { return kind_of(path) == FileKind::missing ? "" : absolute_path(path); };
    disk.variable = [](const std::string& name) { return value_of(current_variables(), name); };
    disk.list = [](const std::string& folder) -> std::optional<std::vector<projects::Listed>> {
        const auto entries = list_folder(folder);
        if (!entries) return std::nullopt;
        return mapped(*entries, [](const FolderEntry& entry) {
            return projects::Listed{entry.name, entry.kind == FileKind::folder, entry.is_link};
        });
    };
    disk.peek = [](const std::string& path, std::size_t count) {
        const auto file = InputFile::open(path);
        return file ? file->read(0, std::min<std::uint64_t>(count, file->size())) : "";
    };
    return disk;
}

}  // namespace

Result<projects::Project> read_project(const std::string& path, const projects::Choices& choices) {
    return projects::read_project(path, choices, project_disk(path));
}

bool is_project_folder(const std::string& folder) {
    return is_folder(folder) && projects::is_project_folder(folder, project_disk());
}

Result<SourcePackage> read_source_package(const std::string& folder) {
    return projects::read_source_package(folder, project_disk());
}

std::string project_date(const std::string& folder, const std::vector<std::string>& files) {
    if (kind_of(join_path(folder, ".git")) == FileKind::missing) return {};
    // A checkout that came as an archive brings its own settings, some of which name programs: to watch files, to check
    // signatures, and to fetch what a partial clone lacks.
    Launch launch{.command = {"git", "--no-pager", "-C", folder},
                  .variables = current_variables(),
                  .time_limit = std::chrono::seconds(5)};
    for (const char* setting :
         {"core.fsmonitor=", "core.hooksPath=/dev/null", "log.showSignature=false", "log.follow=false"})
        append(launch.command, {"-c", setting});
    std::erase_if(*launch.variables, [](const auto& variable) { return variable.first.starts_with("GIT_"); });
    launch.variables->insert({{"GIT_ALLOW_PROTOCOL", "none"}, {"GIT_NO_LAZY_FETCH", "1"}, {"GIT_OPTIONAL_LOCKS", "0"}});
    append(launch.command, {"log", "-1", "--format=%cd", "--date=short", "--", "*.py"});
    const std::string root = normal_path(absolute_path(folder));
    for (const std::string& file : files) {
        const std::string path = normal_path(absolute_path(file));
        if (path.size() > root.size() && is_inside(path, root))
            launch.command.push_back(":(literal)" + replace_all(path.substr(root.size() + 1), "\\", "/"));
    }
    const auto outcome = run_captured(launch);
    const std::string date(outcome && outcome->succeeded() ? trim(outcome->output) : "");
    return RE2::FullMatch(date, R"(\d{4}-\d\d-\d\d)") ? date : "";
}

}  // namespace cudafit::sources
