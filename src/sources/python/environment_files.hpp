#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/binary/loading/loader.hpp"
#include "core/catalog/libraries.hpp"
#include "core/model/python.hpp"
#include "sources/disk_tree.hpp"
#include "sources/machine/machine.hpp"

namespace cudafit::sources {

// The native files of one Python environment, shared by the threads that scan its packages.
class EnvironmentFiles {
public:
    // Borrows the environment, whose list of packages must stay as it is.
    EnvironmentFiles(const PythonEnvironment& environment, const Machine& machine);

    // Reads every file's headers and GPU code at once, which is quicker where all will be needed.
    void read_ahead();

    const PythonEnvironment& environment() const { return environment_; }
    binary::BinaryCache& cache() { return cache_; }
    const binary::LoaderContext& context() const { return context_; }
    const binary::FileIndex& by_name() const { return by_name_; }
    // The interpreter, started.
    const binary::Loader& python() const { return python_; }

    // Opens cuDNN's parts as cuDNN would, notes which cuDNN that is, and names each library's package.
    // `carried_cudnn` is how much the parts are needed by a package that carries cuDNN's main library alone.
    void complete(std::vector<Library>& libraries, binary::Loader& loader,
                  std::optional<Library::Need> carried_cudnn = std::nullopt);
    // Null for a file that no package lists.
    const Package* package_of(const std::string& path) const;
    // Whether the file has the size that its installer recorded; nothing if none was.
    std::optional<bool> is_as_recorded(const std::string& path);
    // Of a package's own file: what its headers show, or that it is not the library that its name promises.
    Damage damage_of(const std::string& path);

    // The first file of any package that this extension module needs and that is gone, damaged or replaced.
    std::optional<Library> faulty_library(const std::string& extension);

private:
    void index();
    void start_python();
    void open_cudnn_parts(std::vector<Library>& libraries, binary::Loader& loader,
                          std::optional<Library::Need> carried);
    std::string owner_of(const Library& library) const;
    void note_replacement(Library& library, const binary::Loader& loader);

    const PythonEnvironment& environment_;
    binary::BinaryCache cache_{disk_tree()};
    binary::LoaderContext context_;
    binary::Loader python_;
    binary::FileIndex by_name_;
    std::map<std::string, const Package*> owners_;                       // by path
    binary::Memo<std::map<std::string, std::uint64_t>> recorded_sizes_;  // by package and path
};

// More than there are cores, since from a cold cache they mostly wait for the disk.
inline constexpr std::size_t reading_threads = 16;

// The package's `native_files`, spelled as the loader spells them, whether or not they are still there.
std::vector<std::string> native_paths(const Package& package);

// Fills in what a version's local part says, such as "+cu121torch2.4".
void read_local_version(Package& package);
// Packages ship broken files on purpose to test with, and programs that nothing imports.
bool is_test_material(const std::string& path, const Package& package);
// Beside such a module, a plain library that needs torch is an add-on, as open3d_torch_ops.so is.
bool has_module_without_torch(const std::vector<std::string>& paths, binary::BinaryCache& cache);
// Sets `cuda` and `gpu_build`.
// A package may hold a build for each of several CUDA versions, and then asks no more than its oldest does.
void note_what_binaries_tell(Package& package, const catalog::Loading* loading);

// Reads each package's native files, and follows their libraries.
void scan_packages(PythonEnvironment& environment, EnvironmentFiles& files);

// Loads a framework as its own code would, and fills its `binaries`. Returns the process as it then stands.
// `torch` is torch's process, or null if it has none that is whole.
binary::Loader scan_framework(Package& package, const catalog::Loading& loading, EnvironmentFiles& files,
                              const binary::Loader* torch);

// The first of these places of searches.tsv that has a file: its path, or a bare name that the loader finds.
// Empty if none has.
std::string first_place_with_file(const std::vector<std::string>& places, const EnvironmentFiles& files,
                                  const std::function<bool(const std::string&)>& loader_finds);
// The files whose names match the last part of the pattern, in a folder spelled as the loader spells it.
std::vector<std::string> files_matching(const std::string& folder, const std::string& pattern);

}  // namespace cudafit::sources
