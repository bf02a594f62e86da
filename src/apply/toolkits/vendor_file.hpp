#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "apply/toolkits/manifest.hpp"

namespace cudafit::apply {

// A file from NVIDIA's site that someone already has, recognised by its content.
struct VendorFile {
    enum class Form { archive, runfile, windows_installer };
    Form form = Form::archive;
    std::string path;
    std::uint64_t size = 0;
    std::uint64_t payload_offset = 0;
    std::string payload_md5;           // a runfile's own checksum, if it has one
    std::optional<Version> version;    // a toolkit's, as far as the file's name tells
    std::optional<Version> built_for;  // a cuDNN's CUDA, likewise: 11 or 10.2

    Product product() const { return form == Form::archive ? Product::cudnn : Product::cuda; }
};

// Reads only the ends of the file. The error tells a cut download, a saved web page and a driver from other files.
Result<VendorFile> identify_vendor_file(const std::string& path);

// From "cudnn-10.2-linux-x64-v7.6.5.32.tgz" or "cudnn-linux-x86_64-8.9.7.29_cuda12-archive".
std::optional<Version> cuda_in_cudnn_name(std::string_view name);

}  // namespace cudafit::apply
