#include "sources/machine/runtime_tools.hpp"

#include <array>

#include "core/base/lists.hpp"
#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "core/compat/runtime.hpp"
#include "core/compat/settings.hpp"
#include "system/files.hpp"
#include "system/input_file.hpp"
#include "system/process.hpp"

namespace cudafit::sources {
namespace {

bool is_recorded(const std::string& name) {
    constexpr std::array secrets{"TOKEN", "KEY", "SECRET", "PASSWORD"};
    constexpr std::array prefixes{"CUDA", "CUDNN", "NVCC_"};
    constexpr std::array searches{"PATH", "LD_LIBRARY_PATH", "LD_PRELOAD", "VIRTUAL_ENV", "CONDA_PREFIX"};
    constexpr std::array imports{"PYTHONPATH", "PYTHONNOUSERSITE", "PYTHONSAFEPATH"};
    constexpr std::array builds{"CC", "CXX", "TEMP", "TMP"};
    constexpr std::array runs{"NVIDIA_VISIBLE_DEVICES", "NVIDIA_DRIVER_CAPABILITIES", "BNB_CUDA_VERSION",
                              "JAX_SKIP_CUDA_CONSTRAINTS_CHECK"};
    if (name.starts_with("CUDAFIT") || std::ranges::any_of(secrets, [&](auto word) { return contains(name, word); }))
        return false;
    const auto judges = [&](const catalog::VariableRule& rule) { return is_among(name, rule.variables); };
    return is_among(name, searches) || is_among(name, imports) || is_among(name, builds) || is_among(name, runs) ||
           std::ranges::any_of(prefixes, [&](const char* prefix) { return name.starts_with(prefix); }) ||
           std::ranges::any_of(catalog::variable_rules(), judges);
}

// "3.12", or "3.13t".
std::string python_series(const PythonEnvironment& environment) {
    return environment.version.value_or(Version{}).first(2).text() + (environment.free_threaded ? "t" : "");
}

bool holds_standard_library(const std::string& prefix, const PythonEnvironment& environment) {
    const std::string folder = "python" + python_series(environment);
    const std::string archive = replace_all(folder, ".", "") + ".zip";
    return !first_file(prefix, {"lib/" + folder + "/os.py", "lib/" + folder + "/os.pyc", "lib64/" + folder + "/os.py",
                                "lib/" + archive, "Lib/os.py", archive})
                .empty();
}

// A venv takes the headers of the installation that it was made from. Unknown while that is not there.
void find_python_header(const PythonEnvironment& environment, const Machine& machine, RuntimeTools& tools) {
    const bool windows = lower(environment.interpreter).ends_with(".exe");
    const std::string include = windows ? "include" : "include/python" + python_series(environment);
    std::vector<std::string> bases{environment.base_prefix.empty() ? environment.prefix : environment.base_prefix};
    if (!windows && is_link(environment.interpreter))
        bases.push_back(parent_path(parent_path(real_path(environment.interpreter))));
    auto folders = mapped(bases, [&](const std::string& base) { return join_path(base, include); });
    for (const char* variable : {"CPATH", "C_INCLUDE_PATH", "INCLUDE"}) append(folders, machine.folders_in(variable));
    // Up to Python 3.7 the folder's name ends in "m".
    folders.push_back(folders.front() + "m");
    const auto* found = find_first(folders, [](const auto& folder) { return is_file(join_path(folder, "Python.h")); });
    const auto* base = find_first(bases, [&](const auto& one) { return holds_standard_library(one, environment); });
    if (found == nullptr && base == nullptr) return;
    tools.python_header = found != nullptr;
    tools.header_folder = found != nullptr ? *found : join_path(*base, include);
}

// On the PATH that the environment has once it is active.
std::vector<ProgramSearch> search_programs(const PythonEnvironment& environment, const Machine& machine) {
    Variables variables = machine.variables;
    const std::string own = parent_path(environment.interpreter);
    auto folders = machine.folders_in("PATH");
    // Under WSL2 these are Windows' folders, which are slow to ask.
    std::erase_if(folders, [](const std::string& folder) { return folder.starts_with("/mnt/c/"); });
    // The folder of a system's Python is on PATH only if the user has put it there.
    if (environment.kind != PythonEnvironment::Kind::system) folders.insert(folders.begin(), own);
    variables["PATH"] = join(folders, std::string(1, path_list_separator));
    std::vector<std::string> names{"gcc", "clang", "g++", "c++", "ninja"};
    if (on_windows) names.emplace_back("cl");
    for (const char* variable : {"CC", "CXX"}) {
        if (const auto named = value_of(variables, variable)) add_once(names, *named);
    }
    return mapped(names, [&](const std::string& name) {
        if (name.find_first_of("/\\") != std::string::npos)
            return ProgramSearch{name, is_file(name) || (on_windows && is_file(name + ".exe")) ? name : ""};
        std::string path = name.empty() ? "" : find_program(name, variables).value_or("");
        // conda's compilers bear the name of their target, and activating them sets CC and CXX.
        if (path.empty() && environment.kind == PythonEnvironment::Kind::conda)
            path = first_file(own, {"x86_64-conda-linux-gnu-" + name, "aarch64-conda-linux-gnu-" + name});
        return ProgramSearch{name, path};
    });
}

// Those that the file does not hold as C strings. It is read only until all are found.
std::vector<std::string> strings_lacking(const InputFile& file, std::vector<std::string> wanted) {
    constexpr std::size_t step = std::size_t{1} << 20;
    const std::size_t overlap = std::ranges::max(wanted, {}, &std::string::size).size() + 1;
    std::string buffer(step + overlap, '\0');
    for (std::uint64_t offset = 0; offset < file.size() && !wanted.empty(); offset += step) {
        const std::string_view piece(buffer.data(), file.read_into(offset, buffer));
        std::erase_if(wanted, [&](const std::string& text) { return contains(piece, text + '\0'); });
    }
    return wanted;
}

// XLA has hundreds of flags, which come and go with each release, and aborts on one that it lacks. Its library names
// them all. The rule's example shows that the library is the right one.
std::vector<std::string> flags_unknown_to(const std::string& library, std::vector<std::string> flags,
                                          const catalog::VariableRule& rule) {
    const auto name_of_flag = [](const std::string& flag) { return std::string(before(after(flag, "--"), "=")); };
    std::erase_if(flags, [&](const auto& flag) { return !flag.starts_with("--") || name_of_flag(flag).empty(); });
    const auto file = InputFile::open(library);
    if (!file || flags.empty() || rule.examples.empty()) return {};
    auto names = mapped(flags, name_of_flag);
    names.push_back(name_of_flag(rule.examples.front()));
    const auto lacking = strings_lacking(*file, names);
    if (is_among(names.back(), lacking)) return {};
    return filtered(flags, [&](const std::string& flag) { return is_among(name_of_flag(flag), lacking); });
}

std::vector<std::string> items_unknown_to(const compat::Reading& reading, const std::string& value,
                                          const PythonEnvironment& environment) {
    const Package* package = environment.find(reading.package);
    if (reading.package == "python") {
        // PYTHONHOME may name a second folder, for what depends on the platform.
        const std::string home(on_windows ? value : before(value, ":"));
        return home.empty() || holds_standard_library(home, environment) ? std::vector<std::string>{}
                                                                         : std::vector{value};
    }
    for (const std::string& name : reading.rule->look_in) {
        if (const std::string library = join_path(package->folder, name); is_file(library))
            return flags_unknown_to(library, compat::items_of(value, reading.rule->items), *reading.rule);
    }
    return {};
}

}  // namespace

Variables recorded_variables(const Machine& machine) {
    Variables variables = machine.variables;
    std::erase_if(variables, [](const auto& variable) { return !is_recorded(variable.first); });
    return variables;
}

RuntimeTools probe_runtime_tools(const PythonEnvironment& environment, const Snapshot& snapshot,
                                 const Machine& machine) {
    RuntimeTools tools;
    if (!compat::active_uses(environment, snapshot.host.system).empty()) {
        tools.programs = search_programs(environment, machine);
        if (environment.version) find_python_header(environment, machine, tools);
    }
    for (const compat::Reading& reading : compat::readings_of(environment, snapshot.software.variables)) {
        if (reading.rule->look_in.empty()) continue;
        for (const std::string& item : items_unknown_to(reading, machine.variable(reading.variable), environment))
            tools.unknown_settings.push_back({reading.package, reading.version, reading.variable, item});
    }
    return tools;
}

}  // namespace cudafit::sources
