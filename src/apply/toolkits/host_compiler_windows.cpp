#include <array>

#include "apply/download/download.hpp"
#include "apply/store/disk.hpp"
#include "apply/toolkits/host_compiler.hpp"
#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "core/compat/toolkit.hpp"
#include "core/model/json/json.hpp"
#include "sources/machine/platform.hpp"
#include "sources/windows/probes.hpp"
#include "system/files.hpp"
#include "system/process.hpp"
#include "system/win32.hpp"

namespace cudafit::apply {
namespace {

constexpr std::array toolset_lists{"PATH", "INCLUDE", "LIB", "LIBPATH", "EXTERNAL_INCLUDE"};

struct ChosenToolset {
    std::string compiler;
    std::string vcvarsall;
    std::string version;  // empty before Visual Studio 2017, where an installation has only one
};

// The one on PATH if it will do, else the newest that will.
std::optional<ChosenToolset> accepted_toolset(const Toolkit& toolkit, const sources::Machine& machine) {
    constexpr int first_year_with_several = 2017;
    const auto on_path = find_program("cl", machine.variables).value_or("");
    std::optional<ChosenToolset> chosen;
    for (const auto& studio : sources::find_visual_studios(machine)) {
        for (const auto& toolset : studio.toolsets) {
            if (!compat::go_together(toolset, toolkit) || (chosen && !same_path(toolset.compiler, on_path))) continue;
            const bool only_one = studio.year != 0 && studio.year < first_year_with_several;
            chosen = {toolset.compiler, studio.vcvarsall, only_one ? "" : toolset.version.text()};
        }
    }
    return chosen;
}

// Only what Windows itself sets, so that the script's whole effect shows and holds for any later terminal.
Variables bare_variables(const sources::Machine& machine) {
    Variables bare{{"VSCMD_SKIP_SENDTELEMETRY", "1"}};
    for (const char* name : {"SYSTEMROOT", "SYSTEMDRIVE", "WINDIR", "COMSPEC", "PATHEXT", "PROGRAMFILES",
                             "PROGRAMFILES(X86)", "PROGRAMDATA", "COMMONPROGRAMFILES", "PROCESSOR_ARCHITECTURE",
                             "USERPROFILE", "APPDATA", "LOCALAPPDATA", "TEMP", "TMP"}) {
        if (const auto value = value_of(machine.variables, name)) bare[name] = *value;
    }
    bare["PATH"] = win32::text_from(GetSystemDirectoryW);
    return bare;
}

// cmd /u lists the variables in UTF-16, which no code page can spoil.
Variables run_vcvarsall(const ChosenToolset& toolset, const Workspace& here) {
    const std::string script = here.store.path("toolsets/ask.bat");
    Variables given = bare_variables(here.machine);
    given["CUDAFIT_SCRIPT"] = toolset.vcvarsall;
    given["CUDAFIT_OPTION"] = toolset.version.empty() ? " " : "-vcvars_ver=" + toolset.version;
    const auto outcome =
        write_new_file(script, "@call \"%CUDAFIT_SCRIPT%\" amd64 %CUDAFIT_OPTION% >nul\r\n@cmd /d /u /c set\r\n")
            .and_then([&] {
                return run_captured({.command = {script}, .variables = given, .time_limit = std::chrono::minutes(2)});
            });
    if (!outcome) return {};
    const std::string listing = win32::narrow(
        {reinterpret_cast<const wchar_t*>(outcome->output.data()), outcome->output.size() / sizeof(wchar_t)});
    Variables added;
    for (const auto line : split_lines(listing)) {
        const std::string name = upper(before(line, "="));
        if (!name.empty() && name != "PROMPT" && (name == "PATH" || !given.contains(name)))
            added[name] = after(line, "=");
    }
    auto path = split(added["PATH"], ';');
    std::erase(path, given["PATH"]);
    added["PATH"] = join(path, ";");
    return added.contains("INCLUDE") ? added : Variables{};
}

// A Windows SDK that has been replaced shows as a header folder that is gone.
Variables toolset_variables(const ChosenToolset& toolset, const Workspace& here) {
    const std::string path = here.store.path("toolsets/" + sha256_of(lower(toolset.compiler)).substr(0, 12) + ".json");
    try {
        const Json kept = Json::parse(read_file_or_empty(path));
        const auto folders = kept.at("folders").get<std::vector<std::string>>();
        if (kept.at("format") == store_format && std::ranges::all_of(folders, is_folder))
            return kept.at("variables").get<Variables>();
    } catch (const std::exception&) {
        // Not kept yet.
    }
    Variables variables = run_vcvarsall(toolset, here);
    auto folders = split(value_of(variables, "INCLUDE").value_or(""), ';');
    std::erase_if(folders, [](const auto& folder) { return !is_folder(folder); });
    if (!variables.empty())
        write_file(path, Json{{"format", store_format}, {"folders", folders}, {"variables", variables}}.dump(2));
    return variables;
}

void drop_other_toolsets(const sources::Machine& machine, std::vector<VariableChange>& changes) {
    for (const char* name : toolset_lists) {
        for (const auto& entry : machine.folders_in(name)) {
            if (contains(lower(entry), "\\vc\\tools\\msvc\\"))
                changes.push_back({VariableChange::Kind::drop, name, entry});
        }
    }
}

}  // namespace

std::vector<VariableChange> host_compiler_changes(const Toolkit& toolkit, const Workspace& here) {
    using Kind = VariableChange::Kind;
    const auto toolset = toolkit.nvcc.empty() ? std::nullopt : accepted_toolset(toolkit, here.machine);
    if (!toolset) return {};
    const bool on_path = same_path(find_program("cl", here.machine.variables).value_or(""), toolset->compiler);
    if (on_path && here.machine.variables.contains("VCINSTALLDIR")) return {};

    std::vector<VariableChange> changes;
    drop_other_toolsets(here.machine, changes);
    for (const auto& [name, value] : toolset_variables(*toolset, here)) {
        if (!is_among(name, toolset_lists)) {
            changes.push_back({Kind::set, name, value});
            continue;
        }
        auto entries = split(value, ';');
        std::ranges::reverse(entries);
        for (const auto& entry : entries) {
            if (!entry.empty()) changes.push_back({Kind::prepend, name, entry});
        }
    }
    changes.push_back({Kind::prepend, "PATH", parent_path(toolset->compiler)});
    return changes;
}

std::vector<VariableChange> lasting_host_compiler_changes(const Toolkit& toolkit, const sources::Machine& machine) {
    const auto toolset = accepted_toolset(toolkit, machine);
    if (!toolset) return {};
    return {{VariableChange::Kind::prepend, "PATH", parent_path(toolset->compiler)}};
}

bool lacks_host_compiler(const Toolkit& toolkit, const sources::Machine& machine) {
    return !sources::probe_compilers(machine).empty() && !accepted_toolset(toolkit, machine);
}

}  // namespace cudafit::apply
