#include "sources/toolkits/toolkits.hpp"

#include "core/base/lists.hpp"
#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "core/model/json/json.hpp"
#include "sources/machine/platform.hpp"
#include "sources/toolkits/layout.hpp"
#include "system/files.hpp"
#include "system/input_file.hpp"

namespace cudafit::sources {
namespace {

// With the file that tells it.
using SourcedVersion = std::pair<std::optional<Version>, std::string>;

SourcedVersion version_from_manifest(const Toolkit& toolkit) {
    const std::string manifest = join_path(toolkit.root, "version.json");
    const Json json = Json::parse(read_file_or_empty(manifest), nullptr, false);
    const Json::json_pointer key("/cuda/version");
    if (json.contains(key) && json[key].is_string()) return {Version::parse(json[key].get<std::string>()), manifest};
    const std::string text = join_path(toolkit.root, "version.txt");
    return {Version::parse(after(read_file_or_empty(text), "CUDA Version ")), text};
}

SourcedVersion version_from_headers(const Toolkit& toolkit) {
    for (const auto& folder : include_folders_of(toolkit.root)) {
        const std::string header = first_file(folder, {"cuda_runtime_api.h", "cuda.h"});
        const std::string text = read_file_or_empty(header);
        const auto number = defined_number(text, header.ends_with("cuda.h") ? "CUDA_VERSION" : "CUDART_VERSION");
        if (number) return {Version{*number / 1000, *number % 1000 / 10}, header};
    }
    return {};
}

// What `nvcc --version` would print is a string in the program.
SourcedVersion version_from_nvcc(const Toolkit& toolkit) {
    constexpr std::size_t chunk = 1 << 20;
    constexpr std::size_t overlap = 128;
    const auto file = InputFile::open(toolkit.nvcc);
    for (std::uint64_t offset = 0; file && offset < file->size(); offset += chunk) {
        const std::string bytes = file->read(offset, chunk + overlap);
        const auto release = after(bytes, "Cuda compilation tools, release ");
        const auto version = contains(release, ",") ? Version::parse(release) : std::nullopt;
        if (version) return {version, toolkit.nvcc};
    }
    return {};
}

// conda and pip mix components of several releases, and the compiler's is the one that counts.
SourcedVersion version_from_packages(const Toolkit& toolkit) {
    if (toolkit.origin == Origin::pip) return version_from_nvcc(toolkit);
    for (const char* package : {"cuda-nvcc-tools", "cuda-nvcc", "cudatoolkit", "cuda-cudart"}) {
        const auto version = conda_package_version(toolkit.root, package);
        if (version) return {version->first(2), join_path(toolkit.root, "conda-meta")};
    }
    return {};
}

std::string runtime_library_of(const Toolkit& toolkit) {
    for (const auto& folder : toolkit.library_folders) {
        const auto found = entries_of(folder, on_windows ? "cudart64_" : "libcudart.so");
        if (!found.empty()) return found.back();
    }
    return {};
}

SourcedVersion version_from_runtime(const Toolkit& toolkit) {
    const std::string library = runtime_library_of(toolkit);
    const auto version = version_in_file_name(library);
    return version && version->size() > 1 ? SourcedVersion{version->first(2), library} : SourcedVersion{};
}

CompilerLimits limits_of(const std::string& root) {
    for (const auto& folder : include_folders_of(root)) {
        const std::string header = first_file(folder, {"crt/host_config.h", "host_config.h"});
        if (header.empty()) continue;
        CompilerLimits limits = parse_host_config(read_file_or_empty(header));
        limits.source = header;
        return limits;
    }
    return {};
}

// nvcc puts its own folder first on PATH, and Debian's has a private one.
std::optional<Compiler> compiler_beside_nvcc(const std::string& root, const Machine& machine) {
    if (!compiler_named_for_nvcc(machine).empty()) return std::nullopt;
    const bool shared_prefix = same_path(root, machine.at("/usr"));
    const std::string path = first_file(root, {shared_prefix ? "lib/nvidia-cuda-toolkit/bin/gcc" : "bin/gcc"});
    return path.empty() ? std::nullopt : std::optional(read_compiler(path));
}

std::string nvcc_under(const std::string& root) {
    return on_windows ? first_file(root, {"bin/nvcc.exe", "Library/bin/nvcc.exe"}) : first_file(root, {"bin/nvcc"});
}

// Distributions and administrators put short scripts on PATH that run the real nvcc.
std::string behind_wrapper(const std::string& nvcc) {
    constexpr std::uint64_t longest_script = 4096;
    for (const auto& word : split_words(replace_all(read_file(nvcc, longest_script).value_or(""), "\"", ""))) {
        if (word.starts_with('/') && word.ends_with("/nvcc") && is_file(word)) return word;
    }
    return nvcc;
}

// The root that an nvcc really belongs to; empty for none, and for a link to a compiler cache.
std::string root_of_nvcc(const std::string& nvcc) {
    if (nvcc.empty()) return {};
    const std::string real = real_path(behind_wrapper(nvcc));
    if (!lower(file_name(real)).starts_with("nvcc")) return {};
    const std::string root = parent_path(parent_path(real));
    if (file_name(root) == "Library") return parent_path(root);
    return root.ends_with("/lib/nvidia-cuda-toolkit") ? parent_path(parent_path(root)) : root;
}

std::vector<std::string> roots_on_path(const Machine& machine) {
    std::vector<std::string> roots;
    for (const auto& folder : machine.folders_in("PATH")) {
        const std::string nvcc = first_file(folder, {on_windows ? "nvcc.exe" : "nvcc"});
        if (const std::string root = root_of_nvcc(nvcc); !root.empty()) roots.push_back(root);
    }
    return roots;
}

std::vector<std::string> unselected_roots(const Machine& machine, const std::vector<PythonEnvironment>& environments) {
    std::vector<std::string> roots = roots_on_path(machine);
    for (const auto& [name, value] : machine.variables) {
        if (name.starts_with("CUDA_PATH_V") || name == "CUDA_ROOT" || name == "CUDA_DIR") roots.push_back(value);
    }
    append(roots, usual_toolkit_roots(machine));
    append(roots, matching_paths(store_folder(machine), {"toolkits/*"}));
    for (const auto& environment : environments) {
        if (environment.kind == PythonEnvironment::Kind::conda) roots.push_back(environment.prefix);
        for (const auto& site : environment.site_folders)
            append(roots, matching_paths(site, {"nvidia/cu1*", "nvidia/cuda_runtime"}));
    }
    return roots;
}

}  // namespace

std::optional<Toolkit> read_toolkit(const std::string& root, const Machine& machine) {
    if (!is_folder(root)) return std::nullopt;
    const std::string owner = root_of_nvcc(nvcc_under(root));
    Toolkit toolkit{.root = owner.empty() ? real_path(root) : owner};
    toolkit.nvcc = nvcc_under(toolkit.root);
    toolkit.library_folders = library_folders_of(toolkit.root);
    if (toolkit.nvcc.empty() && runtime_library_of(toolkit).empty()) return std::nullopt;

    toolkit.origin = origin_of(toolkit.root, machine);
    for (const auto read : {version_from_packages, version_from_manifest, version_from_headers, version_from_nvcc,
                            version_from_runtime}) {
        if (!toolkit.version) std::tie(toolkit.version, toolkit.source) = read(toolkit);
    }
    if (toolkit.nvcc.empty()) return toolkit;
    toolkit.limits = limits_of(toolkit.root);
    toolkit.own_compiler = compiler_beside_nvcc(toolkit.root, machine);
    return toolkit;
}

std::vector<Toolkit> find_toolkits(const Machine& machine, const std::vector<PythonEnvironment>& environments) {
    std::vector<Toolkit> toolkits;
    const auto known = [&](const std::string& root) {
        return find_first(toolkits, [&](const Toolkit& toolkit) { return same_path(toolkit.root, root); });
    };
    const auto add = [&](const std::string& root, const std::string& selector) {
        if (root.empty()) return;
        Toolkit* toolkit = known(real_path(root));
        if (toolkit == nullptr) {
            auto read = read_toolkit(root, machine);
            if (!read) return;
            toolkit = known(read->root);
            if (toolkit == nullptr) toolkit = &toolkits.emplace_back(std::move(*read));
        }
        if (!selector.empty()) toolkit->selected_by.push_back(selector);
    };
    if (const auto roots = roots_on_path(machine); !roots.empty()) add(roots.front(), "PATH");
    for (const char* variable : {"CUDA_HOME", "CUDA_PATH"}) add(machine.variable(variable), variable);
    if (!on_windows) add(machine.at("/usr/local/cuda"), "symlink");
    for (const auto& root : unselected_roots(machine, environments)) add(root, "");
    return toolkits;
}

}  // namespace cudafit::sources
