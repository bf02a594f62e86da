#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/model/gpu_code.hpp"

namespace cudafit {

// What keeps a file from loading. `cut`: shorter than its headers say. `headers` and `gpu_code`: those make no sense.
// `other_file`: another library was copied over it.
struct Damage {
    enum class Kind { none, cut, headers, gpu_code, other_file };
    Kind kind = Kind::none;
    std::uint64_t size = 0;
    std::uint64_t expected_size = 0;  // at least; for `cut`
    bool loads = false;               // only what no loader reads is cut off, such as debugging data

    explicit operator bool() const { return kind != Kind::none; }
};

// One library that a binary leads to, as the system's loader would find it.
struct Library {
    // `beside`: in the folder of the file or program that needs it. `package`: loaded by its package's own code.
    enum class Route { none, rpath, runpath, variable, cache, system, beside, package };
    // `for_gpu`: opened when the GPU is first used. `for_feature`: when some functions are. `optional`: delay-loaded.
    enum class Need { at_start, for_gpu, for_feature, optional };

    std::string name;
    std::string path;  // empty if it is not found
    std::string needed_by;
    Need need = Need::at_start;
    Route route = Route::none;
    std::string variable;  // for Route::variable: "LD_LIBRARY_PATH", "LD_PRELOAD" or "PATH",
    std::string entry;     // and the item of that list, as it is written there

    Damage damage;
    std::vector<std::string> lacking;  // the first few of the symbols and symbol versions asked of it in vain
    bool replaced = false;  // the file is not the one that was installed under this name, and cannot stand for it
    // A copy that the loader passes over: one that would do, behind a faulty `path`, or one where it does not look.
    std::string other_copy;
    std::string owner;  // the Python package that installed it, or that lists it though it is gone
    std::optional<Version> glibc;
    std::optional<Version> release;  // where its user cares; that of NVRTC and NVVM is their CUDA's
    std::optional<Version> cudnn;    // for the file that decides which cuDNN runs,
    std::optional<int> cuda_major;   // and the CUDA that one is for
};

// What led the loader to it: "RPATH", "LD_LIBRARY_PATH". Empty where the path says enough.
std::string route_name(const Library& library);

// Whether the loader came to it only after LD_LIBRARY_PATH.
inline bool yields_to_library_path(const Library& library) {
    return library.route == Library::Route::runpath || library.route == Library::Route::cache ||
           library.route == Library::Route::system;
}

// What was read from one library or program.
struct Binary {
    enum class Format { unknown, elf, pe };
    // To its package. `main`: holds a framework's own kernels. `support`: one of NVIDIA's libraries that the package
    // cannot do without. `bundled`: any other of NVIDIA's. `plugin`: a variant that cannot be the one in use.
    enum class Role { own, main, support, bundled, plugin };
    // `on_import` and `for_gpu` are known to be loaded; of the others only the kind of file is known.
    enum class Use { library, extension, program, on_import, for_gpu };
    // `stable`: it imports only torch's C interface, which later releases keep. `full`: its C++ one too.
    enum class TorchAbi { none, stable, full };

    std::string path;
    Format format = Format::unknown;
    std::string architecture;  // "x86_64", "aarch64", "x86"
    Role role = Role::own;
    Use use = Use::library;
    Damage damage;

    GpuCode code;
    std::optional<Version> cuda;  // the release it was built with; only the major if that is all the file tells
    bool static_runtime = false;  // holds GPU code and asks for no CUDA runtime library
    std::optional<Version> glibc;

    // All that it leads to, in loading order. In a package, without those that an earlier file has loaded.
    std::vector<Library> libraries;
    bool foreign = false;                      // for another system than the one that read it: `libraries` is partial
    bool ignores_path = false;                 // its DLLs are looked for as Python 3.8 and later do
    std::vector<std::string> missing_symbols;  // the first few that it needs of torch and does not get,
    int missing_symbol_count = 0;              // and how many there are
    TorchAbi torch_abi = TorchAbi::none;
};

// Whether two files are builds of one library, of which a package loads the one that suits:
// libbitsandbytes_cuda118.so and libbitsandbytes_cuda128.so, or sm90/ops.so and sm100/ops.so.
bool are_variants(const Binary& left, const Binary& right);

}  // namespace cudafit
