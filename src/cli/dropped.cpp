#include "cli/dropped.hpp"

#include <re2/re2.h>

#include "apply/bundle/bundle.hpp"
#include "core/base/lists.hpp"
#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "sources/disk_tree.hpp"
#include "sources/inspection.hpp"
#include "sources/project.hpp"
#include "sources/python/python.hpp"
#include "system/encoding.hpp"
#include "system/files.hpp"
#include "system/input_file.hpp"

namespace cudafit::cli {
namespace {

enum class Dropped { log, binary, snapshot, requirements, project, bundle, environment, nvidia_installer };

Dropped kind_of_folder(const std::string& folder) {
    if (is_bundle_folder(folder)) return Dropped::bundle;
    if (sources::is_project_folder(folder)) return Dropped::project;
    const auto environment = sources::read_environment(folder, sources::Machine::current());
    return environment && !environment->interpreter.empty() ? Dropped::environment : Dropped::binary;
}

Dropped kind_dropped(const std::string& path) {
    if (is_folder(path)) return kind_of_folder(path);
    const std::string name = lower(file_name(path));
    if (name == apply::bundle_manifest_name) return Dropped::bundle;
    // A setup.py is a build file, whose CUDA settings are inspected.
    if (projects::is_list_name(name) && name != "setup.py") return Dropped::requirements;
    if (RE2::FullMatch(name, R"(python[\d.]*(?:\.exe)?)")) return Dropped::environment;
    if (RE2::FullMatch(name, R"(cuda_\d.*\.(?:exe|run)|cudnn-.*\.(?:zip|tgz|tar\.xz))"))
        return Dropped::nvidia_installer;
    if (RE2::PartialMatch(name, R"(\.(?:whl|a|lib|fatbin|cubin)$)") || sources::is_build_file(path) ||
        sources::module_at(path).format != Binary::Format::unknown)
        return Dropped::binary;
    const auto file = InputFile::open(path);
    return file && contains(to_utf8(file->read(0, 1024)), "\"snapshot_format\"") ? Dropped::snapshot : Dropped::log;
}

}  // namespace

std::vector<std::string> command_for_files(const std::vector<std::string>& paths, bool at_terminal) {
    if (!std::ranges::all_of(paths, [](const std::string& path) { return is_file(path) || is_folder(path); }))
        return {};
    const std::string& path = paths.front();
    const Dropped kind = kind_dropped(path);
    const auto with_all = [&](const char* command) {
        std::vector<std::string> words{command};
        append(words, filtered(paths, [&](const std::string& other) { return kind_dropped(other) == kind; }));
        return words;
    };
    const char* installs = at_terminal ? "setup" : "plan";
    switch (kind) {
        case Dropped::binary: return with_all("inspect");
        case Dropped::snapshot:
            return with_all("").size() > 2 ? with_all("compare") : std::vector<std::string>{"check", "--from", path};
        case Dropped::requirements: return {installs, "-r", path};
        case Dropped::project: return {installs, path};
        case Dropped::bundle: return {"setup", is_folder(path) ? path : parent_path(absolute_path(path))};
        case Dropped::environment: return {"check", "--python", path};
        case Dropped::nvidia_installer:
            return at_terminal ? std::vector<std::string>{"install", "--from", path}
                               : std::vector<std::string>{"install", "--from", path, "--dry-run"};
        default: return with_all("explain");
    }
}

bool is_bundle_folder(const std::string& folder) {
    return !first_file(folder, {apply::bundle_manifest_name, apply::unfinished_bundle_name}).empty();
}

}  // namespace cudafit::cli
