#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "sources/machine/platform.hpp"
#include "sources/windows/probes.hpp"
#include "system/encoding.hpp"
#include "system/files.hpp"
#include "system/process.hpp"
#include "system/registry.hpp"

namespace cudafit::sources {
namespace {

struct RegisteredPython {
    std::string prefix;
    std::string tag;  // "3.12", "3.8-32"
    bool official = false;
};

// The version that `py` starts if PY_PYTHON or py.ini names one.
std::string launcher_choice(const Machine& machine) {
    if (std::string chosen = machine.variable("PY_PYTHON"); !chosen.empty()) return chosen;
    for (const char* folder : {"LOCALAPPDATA", "SYSTEMROOT"}) {
        const std::string settings = to_utf8(read_file_or_empty(join_path(machine.variable(folder), "py.ini")));
        for (const auto line : split_lines(settings)) {
            if (lower(trim(before(line, "="))) == "python") return std::string(trim(after(line, "=")));
        }
    }
    return {};
}

// Those of PEP 514, in the py launcher's order of preference.
std::vector<RegisteredPython> registered_pythons(const Machine& machine) {
    std::vector<RegisteredPython> pythons;
    for (const char* key :
         {R"(HKCU\SOFTWARE\Python)", R"(HKLM\SOFTWARE\Python)", R"(HKLM\SOFTWARE\WOW6432Node\Python)"}) {
        for (const auto& company : registry::subkeys(key)) {
            for (const auto& release : registry::subkeys(company)) {
                const std::string prefix = registry::read_text(release + "\\InstallPath", "");
                if (prefix.empty()) continue;
                pythons.push_back({normal_path(prefix), file_name(release), file_name(company) == "PythonCore"});
            }
        }
    }
    const std::string chosen = launcher_choice(machine);
    std::ranges::stable_sort(pythons, std::greater{}, [&](const RegisteredPython& python) {
        const bool is_chosen = python.tag == chosen || before(python.tag, "-") == chosen;
        return std::tuple(python.official, is_chosen, Version::parse(python.tag), !python.tag.ends_with("-32"));
    });
    return pythons;
}

// ComfyUI, the Stable Diffusion web UIs and their like bring a Python that only their own batch file knows.
std::vector<std::string> portable_prefixes() {
    std::vector<std::string> prefixes;
    for (const auto& folder : {current_folder(), parent_path(current_folder()), parent_path(own_executable())}) {
        for (const char* name :
             {"python_embeded", "python_embedded", "python", "system/python", "runtime", "installer_files/env"}) {
            const std::string prefix = join_path(folder, name);
            if (!folder.empty() && is_file(join_path(prefix, "python.exe"))) add_once(prefixes, prefix);
        }
    }
    return prefixes;
}

}  // namespace

std::vector<std::string> usual_python_prefixes(const Machine& machine) {
    std::vector<std::string> prefixes = portable_prefixes();
    for (auto& python : registered_pythons(machine)) prefixes.push_back(std::move(python.prefix));
    for (auto& prefix : entries_of(join_path(machine.variable("LOCALAPPDATA"), "Programs/Python"), "Python")) {
        prefixes.push_back(std::move(prefix));
    }
    for (const auto& folder : {machine.home(), machine.variable("LOCALAPPDATA"), machine.variable("PROGRAMDATA"),
                               machine.variable("SYSTEMDRIVE") + "\\", std::string("D:\\")}) {
        for (const char* name : {"anaconda3", "miniconda3", "miniforge3", "mambaforge"}) {
            if (std::string prefix = join_path(folder, name); is_folder(prefix)) prefixes.push_back(std::move(prefix));
        }
    }
    return prefixes;
}

// Once a Python is installed from the Store, the alias starts it, and a folder of that package stands beside it.
std::string find_store_alias(const Machine& machine) {
    const std::string python = find_program("python", machine.variables).value_or("");
    const std::string folder = parent_path(python);
    const bool only_opens_store =
        lower(file_name(folder)) == "windowsapps" && entries_of(folder, "PythonSoftwareFoundation.").empty();
    return only_opens_store ? python : "";
}

}  // namespace cudafit::sources
