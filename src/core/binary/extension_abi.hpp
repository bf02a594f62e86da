#pragma once

#include "core/binary/binary_cache.hpp"

namespace cudafit::binary {

// The symbols of torch that an extension imports and that none of `providers` exports.
// None if that cannot be told.
std::vector<std::string> missing_torch_symbols(BinaryCache& cache, const std::string& extension,
                                               const std::vector<std::string>& providers);

Binary::TorchAbi torch_abi_of(BinaryCache& cache, const std::string& extension);

// Whether this libc10.so was built with _GLIBCXX_USE_CXX11_ABI=1.
std::optional<bool> uses_cxx11_abi(BinaryCache& cache, const std::string& c10);

// Whether it takes NumPy's C interface from the module that only NumPy 1 offers it in.
bool needs_numpy_1(BinaryCache& cache, const std::string& path);

}  // namespace cudafit::binary
