#include "core/binary/describe.hpp"

#include <array>

#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "core/binary/formats/fatbin.hpp"
#include "core/binary/formats/module.hpp"
#include "core/catalog/libraries.hpp"
#include "core/catalog/toolkits.hpp"

namespace cudafit::binary {
namespace {

bool is_cuda_runtime(const Dependency& dependency) {
    const catalog::Component* component = catalog::component_of(dependency.name);
    return component != nullptr && component->name == "cudart";
}

// The compiler's own mark is exact. PTX names the first release that wrote its dialect, libraries only a major.
std::optional<Version> cuda_built_with(const std::string& path, const Module& module, const GpuCode& code) {
    if (code.toolkit) return code.toolkit;
    std::optional<Version> newest;
    for (const CodeGroup& group : code.groups) {
        if (group.ptx_isa) newest = std::max(newest, catalog::cuda_of_ptx_isa(*group.ptx_isa));
    }
    for (const Dependency& dependency : module.dependencies) {
        newest = std::max(newest, catalog::cuda_of_library(dependency.name));
    }
    return newest ? newest : catalog::cuda_of_library(module.soname.empty() ? file_name(path) : module.soname);
}

}  // namespace

Binary describe(BinaryCache& cache, const std::string& path) {
    const GpuCode& code = cache.code(path);
    Binary binary = describe_headers(cache, path);
    const Module* module = cache.module(path);
    if (module == nullptr) return binary;
    binary.damage = cache.damage_with_code(path);
    binary.code = code;
    binary.cuda = cuda_built_with(path, *module, code);
    binary.static_runtime = !code.images.empty() && std::ranges::none_of(module->dependencies, is_cuda_runtime);
    return binary;
}

Binary describe_headers(BinaryCache& cache, const std::string& path) {
    Binary binary{.path = path};
    const Module* module = cache.module(path);
    if (module == nullptr) return binary;
    binary.format = module->format;
    binary.architecture = module->architecture;
    if (is_nvidia_file(path)) binary.role = Binary::Role::bundled;
    if (is_python_extension(file_name(path))) binary.use = Binary::Use::extension;
    if (module->program) binary.use = Binary::Use::program;
    binary.damage = module->damage;
    binary.glibc = module->glibc;
    return binary;
}

Binary describe_static_library(Source& source, const std::string& path) {
    const auto [summary, sections] = read_static_library(source);
    const Fatbin fatbin = read_fatbins(source, sections);
    return {.path = path,
            .format = summary.format,
            .architecture = summary.architecture,
            .damage = !summary.damage && fatbin.damaged ? Damage{Damage::Kind::gpu_code} : summary.damage,
            .code = fatbin.code,
            .cuda = cuda_built_with(path, summary, fatbin.code)};
}

bool search_constants(BinaryCache& cache, const std::string& path,
                      const std::function<bool(const std::string&)>& found) {
    constexpr std::uint64_t step = 1 << 20;
    constexpr std::uint64_t overlap = 64;
    const Module* module = cache.module(path);
    const auto source = cache.open(path);
    if (module == nullptr || !source || module->constants.size > Source::largest_read) return false;
    const Extent constants = module->constants;
    for (std::uint64_t at = 0; at < constants.size; at += step) {
        if (found((*source)->read({constants.offset + at, std::min(step + overlap, constants.size - at)}))) return true;
    }
    return false;
}

bool is_named_like_library(std::string_view path) {
    const std::size_t before_version = path.find_last_not_of("0123456789.");
    if (path.substr(0, before_version + 2).ends_with(".so.") || path.ends_with(".so")) return true;
    const std::string ending = lower(path.substr(path.size() - std::min<std::size_t>(path.size(), 4)));
    return ending == ".dll" || ending == ".pyd";
}

bool is_python_extension(const std::string& name) {
    return contains(name, ".cpython-") || contains(name, ".abi3.") || lower(name).ends_with(".pyd");
}

bool is_nvidia_file(const std::string& path) {
    const std::string folder = parent_path(path);
    const bool in_wheel_layout = is_among(file_name(folder), std::array{"lib", "bin"}) &&
                                 file_name(parent_path(parent_path(folder))) == "nvidia" &&
                                 contains(file_name(parent_path(parent_path(parent_path(folder)))), "-packages");
    return in_wheel_layout || catalog::is_nvidia_library(file_name(path));
}

bool uses_cuda(const Module& module) {
    return module.fatbin.size > 0 ||
           std::ranges::any_of(module.dependencies, catalog::is_nvidia_library, &Dependency::name);
}

bool uses_torch(const Module& module) {
    return std::ranges::any_of(module.dependencies, [](const Dependency& dependency) {
        return catalog::is_of_kind(dependency.name, catalog::Component::Kind::torch);
    });
}

}  // namespace cudafit::binary
