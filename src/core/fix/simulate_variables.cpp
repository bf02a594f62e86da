// What changing a variable does to the toolkit in use, the driver and the libraries that packages load.
#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "core/catalog/libraries.hpp"
#include "core/fix/simulate.hpp"

namespace cudafit::fix {
namespace {

// Where a folder or file stands on a search list such as LD_LIBRARY_PATH, from 0.
std::optional<std::size_t> place_on_list(const Snapshot& snapshot, const std::string& variable,
                                         const std::string& entry) {
    if (entry.empty()) return std::nullopt;
    std::string list = value_of(snapshot.software.variables, variable).value_or("");
    if (variable == "LD_PRELOAD") list = replace_all(list, " ", ":");
    return place_in_list(entry, list, snapshot.host.system.is_windows() ? ';' : ':');
}

void load_other_copy(Library& library) {
    library = {.name = library.name, .path = library.other_copy, .needed_by = library.needed_by, .need = library.need};
}

void follow_search_list(const Snapshot& snapshot, const std::string& variable, Binary& binary) {
    std::vector<std::string> unloaded;
    for (Library& library : binary.libraries) {
        const auto other = place_on_list(snapshot, variable, parent_path(library.other_copy));
        if (library.path.empty()) {
            if (other && !(binary.ignores_path && library.need == Library::Need::at_start)) load_other_copy(library);
            continue;
        }
        if (variable == "LD_PRELOAD" && place_on_list(snapshot, variable, library.other_copy)) load_other_copy(library);
        if (library.variable != variable) continue;
        const auto own = place_on_list(snapshot, variable, library.entry);
        if (own && !(other && *other < *own)) continue;
        unloaded.push_back(library.path);
        // The list may have been a second way to a library of the system, which is then still found.
        const bool lost = catalog::is_nvidia_library(library.name) && variable != "LD_PRELOAD";
        if (!library.other_copy.empty() || lost) load_other_copy(library);
    }
    std::erase_if(binary.libraries, [&](const Library& library) {
        return library.path.empty() && is_among(library.needed_by, unloaded);
    });
}

void follow_package_libraries(Snapshot& snapshot, const std::string& variable) {
    for (PythonEnvironment& environment : snapshot.software.environments) {
        for (Package& package : environment.packages) {
            for (Binary& binary : package.binaries) follow_search_list(snapshot, variable, binary);
        }
    }
}

void forget_driver_calls(Snapshot& snapshot) {
    snapshot.host.driver.state = Driver::State::unknown;
    snapshot.host.driver.error.reset();
    for (Gpu& gpu : snapshot.host.gpus) gpu.visible.reset();
}

void follow_driver_library(Snapshot& snapshot, const std::string& variable) {
    Driver& driver = snapshot.host.driver;
    const bool still_found = place_on_list(snapshot, variable, driver.library.path) ||
                             place_on_list(snapshot, variable, parent_path(driver.library.path));
    if (driver.library.found_through != variable || still_found || driver.state == Driver::State::working) return;
    forget_driver_calls(snapshot);
    driver.library = {.path = driver.library.hidden_path};
    driver.nvml_error.reset();
    driver.nvml_version.reset();
    if (driver.library.path.empty() && snapshot.complete) driver.state = Driver::State::absent;
}

void select_by(Snapshot& snapshot, const std::string& variable, const Toolkit* chosen) {
    for (Toolkit& toolkit : snapshot.software.toolkits) {
        std::erase(toolkit.selected_by, variable);
        if (&toolkit == chosen) toolkit.selected_by.push_back(variable);
    }
}

void follow_path(Snapshot& snapshot) {
    const auto place_of = [&](const std::string& program) {
        return place_on_list(snapshot, "PATH", parent_path(program)).value_or(SIZE_MAX);
    };
    const auto first = std::ranges::min_element(snapshot.software.toolkits, {},
                                                [&](const Toolkit& toolkit) { return place_of(toolkit.nvcc); });
    if (first != snapshot.software.toolkits.end() && place_of(first->nvcc) != SIZE_MAX)
        select_by(snapshot, "PATH", &*first);
    const PythonEnvironment* environment = snapshot.main_environment();
    if (environment != nullptr && place_of(environment->interpreter) < place_of(snapshot.host.windows.store_alias))
        snapshot.host.windows.store_alias.clear();
}

}  // namespace

void change_variable(Snapshot& snapshot, const ChangeVariable& change) {
    const std::string& name = change.name;
    const std::string value = change.value.value_or("");
    snapshot.software.variables[name] = value;
    if (!change.value) snapshot.software.variables.erase(name);
    if (name == "CUDA_VISIBLE_DEVICES" || name == "CUDA_DEVICE_ORDER") {
        if (snapshot.host.driver.state == Driver::State::failing) forget_driver_calls(snapshot);
        for (Gpu& gpu : snapshot.host.gpus) {
            if (value.starts_with("GPU-")) gpu.visible = is_among(gpu.uuid, split(value, ','));
        }
    } else if (name == "CUDA_HOME" || name == "CUDA_PATH") {
        const auto named = std::ranges::find(snapshot.software.toolkits, value, &Toolkit::root);
        select_by(snapshot, name, named == snapshot.software.toolkits.end() ? nullptr : &*named);
    } else if (name == "NVCC_PREPEND_FLAGS") {
        for (Compiler& compiler : snapshot.software.compilers)
            compiler.is_default = compiler.path == after(value, "-ccbin ");
        for (Toolkit& toolkit : snapshot.software.toolkits) toolkit.own_compiler.reset();
    } else if (name == "PATH" || name == "LD_LIBRARY_PATH" || name == "LD_PRELOAD") {
        if (name == "PATH") follow_path(snapshot);
        follow_driver_library(snapshot, name);
        follow_package_libraries(snapshot, name);
    }
}

}  // namespace cudafit::fix
