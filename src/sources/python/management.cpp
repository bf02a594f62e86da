#include "sources/python/management.hpp"

#include <set>

#include "core/base/lists.hpp"
#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "system/files.hpp"
#include "system/input_file.hpp"
#include "system/parallel.hpp"
#include "system/process.hpp"

namespace cudafit::sources {
namespace {

struct CondaRecord {
    CondaPackage package;
    std::vector<std::string> python_records;  // "torch-2.5.1.dist-info"
    std::vector<std::string> depends;
};

// Most of a record is the hashes that follow its list of files, and those are not read.
std::string head_of_conda_record(const std::string& path) {
    constexpr std::string_view hashes = "\"paths_data\"";
    constexpr std::size_t step = std::size_t{64} << 10;
    const auto file = InputFile::open(path);
    std::string text;
    while (file && text.size() < std::min(file->size(), default_read_limit)) {
        const std::size_t known = text.size();
        text += file->read(known, step);
        if (text.size() == known || text.find(hashes, known - std::min(known, hashes.size())) != std::string::npos)
            break;
    }
    return text;
}

// A channel on anaconda.org goes by its name, which the user's own mirror settings then apply to.
std::string channel_named_by(const std::string& written) {
    std::string channel = without_credentials(written);
    while (channel.ends_with('/')) channel.pop_back();
    for (const std::string_view platform : {"/noarch", "/linux-64", "/linux-aarch64", "/win-64"}) {
        if (channel.ends_with(platform)) channel.resize(channel.size() - platform.size());
    }
    if (contains(channel, "//repo.anaconda.com/") || channel.starts_with("pkgs/")) return "defaults";
    if (const auto name = after(channel, "//conda.anaconda.org/"); !name.empty()) return std::string(name);
    return channel == "pypi" || channel.starts_with('<') ? "" : channel;
}

// Its file is NAME-VERSION-BUILD.json.
CondaRecord read_conda_record(const std::string& path) {
    const std::string name = file_name(path);
    auto parts = split(name.substr(0, name.rfind('.')), '-');
    if (parts.size() < 3) return {};
    CondaRecord record{.package = {.version = parts[parts.size() - 2], .build = parts.back()}};
    parts.resize(parts.size() - 2);
    record.package.name = join(parts, "-");

    const std::string text = head_of_conda_record(path);
    if (const auto value = trim(after(after(text, "\"channel\""), ":")); value.starts_with('"'))
        record.package.channel = channel_named_by(std::string(before(value.substr(1), "\"")));
    const auto quoted = split(before(after(text, "\"depends\""), "]"), '"');
    for (std::size_t index = 1; index < quoted.size(); index += 2) record.depends.push_back(quoted[index]);
    constexpr std::string_view site = "site-packages/";
    for (auto rest = after(text, site); !rest.empty(); rest = after(rest, site)) {
        const auto top = rest.substr(0, rest.find_first_of("/\""));
        if (top.ends_with("-info")) add_once(record.python_records, std::string(top));
    }
    return record;
}

// pip removes one of conda's packages and leaves conda's record.
bool has_lost_its_files(const CondaRecord& record, const PythonEnvironment& environment) {
    return !record.python_records.empty() && std::ranges::none_of(environment.site_folders, [&](const auto& site) {
        return kind_of(join_path(site, record.python_records.front())) != FileKind::missing;
    });
}

void read_conda_packages(PythonEnvironment& environment) {
    const auto paths = filtered(entries_of(join_path(environment.prefix, "conda-meta")),
                                [](const std::string& path) { return path.ends_with(".json"); });
    std::vector<CondaRecord> records = mapped_in_parallel(paths, read_conda_record);
    std::set<std::string, std::less<>> present;
    for (const CondaRecord& record : records) {
        const std::string name = normal_package_name(record.package.name);
        if (has_lost_its_files(record, environment)) continue;
        present.insert(record.package.name);
        // It need not have left a record where pip looks.
        if (!name.empty() && environment.find(name) == nullptr) add_once(environment.unrecorded, name);
    }
    for (CondaRecord& record : records) {
        if (record.package.name.empty()) continue;
        record.package.lacks = filtered(record.depends, [&](const std::string& spec) {
            return !spec.starts_with("__") && !present.contains(before(spec, " "));
        });
        environment.management.conda_packages.push_back(record.package);
        for (Package& package : environment.packages) {
            // pip may have put its own build of the same release in that place.
            const bool replaced = package.installer == "pip" || package.installer == "uv";
            if (!replaced && is_among(file_name(package.source), record.python_records) &&
                is_inside(package.source, environment.prefix))
                package.conda_name = record.package.name;
        }
    }
}

// "micromamba" of "C:\Tools\micromamba.exe", "conda" of "conda-script.py" and of ".../conda_env/__main__.py".
std::string conda_program_in(std::string_view path) {
    const std::string name = lower(file_name(file_name(path) == "__main__.py" ? parent_path(path) : path));
    for (const char* program : {"micromamba", "mamba", "conda"}) {
        if (name.starts_with(program)) return program;
    }
    return {};
}

// The programs that have changed the prefix, the latest first, as they were started.
std::vector<std::string> programs_in_history(const std::string& prefix) {
    const std::string history = read_file_or_empty(join_path(prefix, "conda-meta/history"));
    std::vector<std::string> programs;
    for (const auto line : split_lines(history)) {
        std::string_view command = trim(after(line, "# cmd:"));
        for (const std::string_view verb : {" env ", " create", " install", " update", " remove", " uninstall", " -"})
            command = before(command, verb);
        if (!conda_program_in(command).empty()) programs.emplace(programs.begin(), command);
    }
    return programs;
}

// An activated shell has a function of the program's name, which runs what one of two variables holds.
ManagerProgram find_conda_named(const std::string& name, const std::vector<std::string>& started,
                                const std::string& prefix, const Machine& machine) {
    for (const char* variable : {"MAMBA_EXE", "CONDA_EXE"}) {
        const std::string path = machine.variable(variable);
        if (conda_program_in(path) == name && is_file(path)) return {name, path};
    }
    if (ManagerProgram found = find_manager(name, machine); !found.path.empty()) return found;
    std::vector<std::string> places = filtered(started, [&](const std::string& path) {
        return is_absolute_path(path) && before(file_name(path), ".") == name;
    });
    for (const std::string& root : {prefix, parent_path(parent_path(prefix))})
        places.push_back(join_path(root, on_windows ? "Scripts/" + name + ".exe" : "bin/" + name));
    const std::string* path = find_first(places, is_file);
    return path == nullptr ? ManagerProgram{name} : ManagerProgram{*path, *path};
}

// Any of the three can change any prefix, so the one that made it is only the first choice.
ManagerProgram find_conda(const std::string& prefix, const Machine& machine) {
    const auto started = programs_in_history(prefix);
    std::vector<std::string> names;
    for (const auto& path : started) add_once(names, conda_program_in(path));
    const std::string last_used = names.empty() ? "" : names.front();
    for (const char* name : {"conda", "mamba", "micromamba"}) add_once(names, std::string(name));
    for (const auto& name : names) {
        if (ManagerProgram found = find_conda_named(name, started, prefix, machine); !found.path.empty()) return found;
    }
    return {last_used};
}

}  // namespace

ManagerProgram find_manager(const std::string& name, const Machine& machine) {
    if (auto path = find_program(name, machine.variables)) return {name, std::move(*path)};
    if (machine.home().empty()) return {name};
    for (const char* folder : {".local/bin/", ".cargo/bin/", ".pixi/bin/", "AppData/Roaming/Python/Scripts/"}) {
        const std::string path = join_path(machine.home(), folder + name + (on_windows ? ".exe" : ""));
        if (is_file(path)) return {path, path};
    }
    return {name};
}

std::string without_credentials(const std::string& address) {
    std::string plain(before(address, "?"));
    const auto scheme = plain.find("://");
    if (scheme == std::string::npos) return plain;
    const auto host = scheme + 3;
    if (const auto at = plain.rfind('@', plain.find('/', host)); at != std::string::npos && at >= host)
        plain.erase(host, at + 1 - host);
    // conda's tokens stand in the path.
    if (const auto path = plain.find('/', host);
        path != std::string::npos && path > host && plain.substr(path, 3) == "/t/")
        plain.erase(path, plain.find('/', path + 3) - path);
    return plain;
}

void read_management(PythonEnvironment& environment, const Machine& machine) {
    Management& management = environment.management = {.known = true, .uv = find_manager("uv", machine)};
    if (environment.kind == PythonEnvironment::Kind::conda) {
        read_conda_packages(environment);
        management.conda = find_conda(environment.prefix, machine);
    }
    management.project = project_of(environment, machine);
}

}  // namespace cudafit::sources
