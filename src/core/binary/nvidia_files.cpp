#include "core/binary/nvidia_files.hpp"

#include <fmt/format.h>

#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "core/binary/binary_cache.hpp"
#include "core/catalog/libraries.hpp"

namespace cudafit::binary {
namespace {

constexpr char x86_move_to_eax = '\xb8';

std::string export_of(BinaryCache& cache, const std::string& path, std::string_view name, std::size_t count) {
    const Module* module = cache.module(path);
    const auto source = cache.open(path);
    return module != nullptr && source ? read_export(**source, *module, name, count) : "";
}

// What a function returns, if that is all it does.
std::optional<std::uint32_t> constant_returned(std::string_view code) {
    constexpr std::uint32_t arm_return = 0xd65f03c0;
    constexpr std::uint32_t arm_move_to_w0 = 0x52800000;
    if ((u32(code, 0) & 0xffe0001f) == arm_move_to_w0 && u32(code, 4) == arm_return)
        return (u32(code, 0) >> 5) & 0xffff;
    for (const std::string_view prologue : {"\xf3\x0f\x1e\xfa", "\x55\x48\x89\xe5"}) {
        if (code.starts_with(prologue)) code.remove_prefix(prologue.size());
    }
    if (code.size() < 7 || code[0] != x86_move_to_eax) return std::nullopt;
    if (code[5] != '\xc3' && code.substr(5, 2) != "\x5d\xc3") return std::nullopt;
    return u32(code, 1);
}

// 8.9.7 is 8907, and 9.1.0 is 90100.
std::optional<Version> cudnn_version_from(std::uint32_t encoded, int major) {
    const std::int64_t rest = std::int64_t{encoded} - major * (major >= 9 ? 10000 : 1000);
    if (rest < 0 || rest >= (major >= 9 ? 10000 : 1000)) return std::nullopt;
    return Version{major, static_cast<int>(rest / 100), static_cast<int>(rest % 100)};
}

std::optional<Version> cudnn_version_in(BinaryCache& cache, const std::string& path, int major) {
    if (major >= 8) {
        const std::string constant =
            export_of(cache, path, major == 8 ? "cudnn_ops_infer_version" : "cudnn_graph_version", 4);
        if (auto version = cudnn_version_from(u32(constant, 0), major)) return version;
    }
    const std::string code = export_of(cache, path, "cudnnGetVersion", 1024);
    for (std::size_t at = code.find(x86_move_to_eax); at != std::string::npos;
         at = code.find(x86_move_to_eax, at + 1)) {
        if (auto version = cudnn_version_from(u32(code, at + 1), major)) return version;
    }
    return std::nullopt;
}

std::string cudnn_part_name(std::string_view part, int major, bool windows) {
    return windows ? fmt::format("cudnn_{}64_{}.dll", part, major) : fmt::format("libcudnn_{}.so.{}", part, major);
}

}  // namespace

bool is_driver_stub(const FileTree& tree, const std::string& path) {
    BinaryCache cache(tree);
    return constant_returned(export_of(cache, path, "cuInit", 16)).value_or(0) != 0;
}

CudnnFile read_cudnn(const FileTree& tree, const std::string& path) {
    BinaryCache cache(tree);
    return read_cudnn(cache, path);
}

CudnnFile read_cudnn(BinaryCache& cache, const std::string& path) {
    const std::string real = cache.tree().real_path(path);
    const Module* module = cache.module(real);
    if (module == nullptr) return {};
    const bool windows = module->format == Binary::Format::pe;
    const auto named = Version::parse(catalog::number_in_name(file_name(real)));
    const auto number = module->soname.empty() ? named : Version::parse(catalog::number_in_name(module->soname));
    if (!number || number->major() > 1000) return {};

    const int major = number->major();
    const auto part = [&](std::string_view in_8, std::string_view in_9) {
        const std::string found =
            cache.find(parent_path(real), cudnn_part_name(major == 8 ? in_8 : in_9, major, windows), windows);
        return major < 8 || found.empty() ? real : found;
    };
    CudnnFile file{cudnn_version_in(cache, part("ops_infer", "graph"), major)};
    if (!file.version && named && named->size() >= 3) file.version = named;
    if (const auto& toolkit = cache.code(part("ops_infer", "ops")).toolkit) file.cuda_major = toolkit->major();
    return file;
}

std::optional<Version> cuda_of_compiler(const FileTree& tree, const std::string& path) {
    const std::string folder = parent_path(tree.real_path(path));
    std::vector<std::string> folders{folder};
    // NVVM lies in nvvm/lib64 or nvvm/bin/x64 of a toolkit.
    for (const std::string& above : {parent_path(folder), parent_path(parent_path(folder))}) {
        if (file_name(above) != "nvvm") continue;
        for (const char* name : {"lib64", "lib", "bin/x64", "bin"})
            folders.push_back(join_path(parent_path(above), name));
    }
    // A folder may hold the NVRTC of several major versions.
    auto named = catalog::cuda_of_library(file_name(path));
    for (const std::string& place : folders) {
        for (const std::string& file : tree.entries_of(place, is_windows_path(place) ? "nvrtc-b" : "libnvrtc-b")) {
            auto release = Version::parse(catalog::number_in_name(file_name(file)));
            if (release && release->size() == 1) release = Version{release->major() / 10, release->major() % 10};
            if (release && (!named || release->starts_with(*named))) return release->first(2);
        }
    }
    return named;
}

std::vector<std::string> cudnn_parts(const std::string& name) {
    const catalog::Component* component = catalog::component_of(name);
    const std::int64_t major = parse_integer(before(catalog::number_in_name(name), ".")).value_or(0);
    if (component == nullptr || component->name != "cudnn" || (major != 8 && major != 9)) return {};
    const bool windows = !contains(name, ".so");
    std::vector<std::string> names =
        split_words(major == 8 ? "ops_infer cnn_infer" : "graph ops cnn heuristic engines_precompiled");
    for (std::string& part : names) part = cudnn_part_name(part, static_cast<int>(major), windows);
    return names;
}

}  // namespace cudafit::binary
