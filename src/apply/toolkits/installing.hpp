#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "apply/download/download.hpp"
#include "apply/store/store.hpp"
#include "apply/toolkits/manifest.hpp"
#include "apply/toolkits/nvidia_downloads.hpp"

// From a mirror, a folder laid out like one, or a file into the store. Running again after any failure finishes the
// job.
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

// From the shapes in which NVIDIA ships things to the one that nvcc, CMake and PyTorch look for.

// The one folder in which an unpacked archive keeps everything; `unpacked` itself if there is none.
std::string top_folder(const std::string& unpacked);

struct ToolkitPart {
    std::string name;  // the component's short name
    std::string root;
};

// Moves the parts into the store's toolkit of that version, which must then have a compiler, and adds what NVIDIA's
// installer would have: lib64 and version.json.
Result<Installed> assemble_toolkit(const StoreChange& change, const std::vector<ToolkitPart>& parts,
                                   const Version& version);

// An unpacked cuDNN of any generation.
struct CudnnFiles {
    std::optional<Version> version;
    bool for_windows = false;
    struct Move {
        std::string path;
        std::string name;  // in a toolkit
    };
    std::vector<Move> moves;
};

// Empty if there is no cuDNN library below the folder.
std::optional<CudnnFiles> find_cudnn_files(const std::string& unpacked);

// Without the archives that the store's toolkit already has.
NvidiaDownload still_needed(const Store& store, NvidiaDownload toolkit);
// What makes `folder` a mirror of it, but for its manifest.
std::vector<Download> files_of(const NvidiaDownload& download, const std::string& folder);

// Makes a toolkit or adds to it, or replaces the cuDNN that we gave the one at `toolkit_root`. A toolkit that is not
// ours is left untouched.
Result<Installed> install_download(const NvidiaDownload& download, const std::string& toolkit_root,
                                   const Workspace& here);
Result<Installed> attach_cudnn(const StoreChange& change, const CudnnFiles& files, const Version& version,
                               const std::string& toolkit_root);

// Takes our cuDNN from the folder that holds it. Returns where files that were not ours went, if there were any.
Result<std::optional<std::string>> remove_cudnn(const StoreChange& change, const Installed& holder);

// Deletes what unfinished installs have left for the next try.
Result<> remove_downloads(const StoreChange& change);

// From a file that someone already has. Nothing in it is run.
// `components` is as for select_toolkit. `accept` hears the version once the content has told it, and may refuse.
Result<Installed> install_toolkit_file(const VendorFile& file, const std::vector<std::string>& components,
                                       const std::function<Result<>(const Version&)>& accept, const Workspace& here);

// `choose_toolkit` hears the cuDNN's version and, if known, its CUDA, and returns the root of the toolkit to serve.
using ToolkitChoice = std::function<Result<std::string>(const Version& cudnn, const std::optional<Version>& built_for)>;
Result<Installed> install_cudnn_file(const VendorFile& file, const ToolkitChoice& choose_toolkit,
                                     const Workspace& here);

}  // namespace cudafit::apply
