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
    // Reads every file's headers.
    EnvironmentFiles(const PythonEnvironment& environment, const Machine& machine);

    binary::BinaryCache& cache() { return cache_; }
    const binary::LoaderContext& context() const { return context_; }
    const binary::FileIndex& by_name() const { return by_name_; }
    // The interpreter, started.
    const binary::Loader& python() const { return python_; }

    // Opens cuDNN's parts as cuDNN would, notes which cuDNN that is, and names each library's package.
    void complete(std::vector<Library>& libraries, binary::Loader& loader);

private:
    void index(const PythonEnvironment& environment);
    void start_python(const PythonEnvironment& environment);
    void open_cudnn_parts(std::vector<Library>& libraries, binary::Loader& loader);
    std::string owner_of(const Library& library) const;

    binary::BinaryCache cache_{disk_tree()};
    binary::LoaderContext context_;
    binary::Loader python_;
    binary::FileIndex by_name_;
    std::map<std::string, std::string> owners_;  // by path
};

// More than there are cores, since from a cold cache they mostly wait for the disk.
inline constexpr std::size_t reading_threads = 16;

// The package's `native_files`, spelled as the loader spells them, whether or not they are still there.
std::vector<std::string> native_paths(const Package& package);

// Loads a framework as its own code would, and fills its `binaries`. Returns the process as it then stands.
binary::Loader scan_framework(Package& package, const catalog::Loading& loading, EnvironmentFiles& files);

}  // namespace cudafit::sources
