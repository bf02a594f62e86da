#include "core/binary/extension_abi.hpp"

#include <array>

#include "core/base/lists.hpp"
#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "core/binary/describe.hpp"
#include "core/catalog/libraries.hpp"

namespace cudafit::binary {
namespace {

bool is_stable_symbol(std::string_view name) { return name.starts_with("aoti_torch_") || name.starts_with("torch_"); }

// ELF does not say which library a plain symbol comes from, but its C++ namespace does.
bool is_torch_symbol(std::string_view name) {
    if (is_stable_symbol(name)) return true;
    for (const std::string_view start : {"_ZNK", "_ZNO", "_ZN", "_ZTVN", "_ZTIN"}) {
        if (!name.starts_with(start)) continue;
        const std::string_view rest = name.substr(start.size());
        constexpr std::array<std::string_view, 5> spaces{"2at", "3c10", "4c10d", "5torch", "6caffe2"};
        return std::ranges::any_of(spaces, [&](std::string_view space) { return rest.starts_with(space); });
    }
    return false;
}

bool is_torch_library(const std::string& name) { return catalog::is_of_kind(name, catalog::Component::Kind::torch); }

std::vector<std::string> torch_imports(BinaryCache& cache, const std::string& extension) {
    const Module* module = cache.module(extension);
    const auto source = cache.open(extension);
    if (module == nullptr || !source) return {};
    if (module->format == Binary::Format::elf) return filtered(cache.plain_imports(extension), is_torch_symbol);
    std::vector<std::string> names;
    for (const Dependency& dependency : module->dependencies) {
        if (!dependency.delayed && is_torch_library(dependency.name))
            append(names, read_imports(**source, *module, &dependency));
    }
    return names;
}

}  // namespace

Binary::TorchAbi torch_abi_of(BinaryCache& cache, const std::string& extension) {
    const std::vector<std::string> names = torch_imports(cache, extension);
    if (names.empty()) return Binary::TorchAbi::none;
    // What libtorch_python offers lies outside torch's namespaces.
    const auto binds_tensors = [](const std::string& name) {
        return name.starts_with("THP") || contains(name, "N2at6Tensor");
    };
    const bool stable = std::ranges::all_of(names, is_stable_symbol) &&
                        std::ranges::none_of(cache.plain_imports(extension), binds_tensors);
    return stable ? Binary::TorchAbi::stable : Binary::TorchAbi::full;
}

std::vector<std::string> missing_torch_symbols(BinaryCache& cache, const std::string& extension,
                                               const std::vector<std::string>& providers) {
    std::vector<std::string> missing = torch_imports(cache, extension);
    // torch's own libraries first: for a sound extension no other is then read.
    std::vector<std::string> ordered = providers;
    std::stable_partition(ordered.begin(), ordered.end(),
                          [](const auto& path) { return is_torch_library(file_name(path)); });
    for (const std::string& provider : ordered) {
        if (missing.empty()) break;
        const Exports* exports = cache.exports(provider);
        if (exports != nullptr) {
            std::erase_if(missing, [&](const std::string& name) { return exports->contains(name); });
        } else if (contains(file_name(provider), "torch_cpu") || contains(file_name(provider), "c10")) {
            return {};
        }
    }
    return missing;
}

std::optional<bool> uses_cxx11_abi(BinaryCache& cache, const std::string& c10) {
    const Module* module = cache.module(c10);
    const auto source = cache.open(c10);
    if (module == nullptr || !source || module->format != Binary::Format::elf) return std::nullopt;
    // The constructor of c10::Error takes a std::string, which the two ABIs spell differently.
    const std::string names = (*source)->read(module->tables.names);
    if (contains(names, "_ZN3c105ErrorC1ENS_14SourceLocationENSt7__cxx11")) return true;
    if (contains(names, "_ZN3c105ErrorC1ENS_14SourceLocationESs")) return false;
    return std::nullopt;
}

bool needs_numpy_1(BinaryCache& cache, const std::string& path) {
    // Headers from NumPy 2 on try "numpy._core" first.
    bool new_name = false;
    bool old_name = false;
    bool interface_name = false;
    search_constants(cache, path, [&](const std::string& text) {
        new_name = contains(text, "numpy._core._multiarray_umath");
        old_name = old_name || contains(text, "numpy.core._multiarray_umath");
        interface_name = interface_name || contains(text, "_ARRAY_API is not PyCapsule");
        return new_name;
    });
    return old_name && interface_name && !new_name;
}

}  // namespace cudafit::binary
