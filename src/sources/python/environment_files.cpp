#include "sources/python/environment_files.hpp"

#include "core/base/lists.hpp"
#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "core/binary/describe.hpp"
#include "core/binary/nvidia_files.hpp"
#include "core/catalog/cudnn.hpp"
#include "sources/toolkits/layout.hpp"
#include "system/files.hpp"
#include "system/parallel.hpp"

namespace cudafit::sources {
namespace {

// libcudnn.so.9.10.2 first tries libcudnn_graph.so.9.10.2, which another cuDNN does not have.
std::vector<std::string> cudnn_part_spellings(const std::string& part, const std::string& cudnn) {
    const auto version = version_in_file_name(cudnn);
    if (!version || version->size() < 3 || version->major() < 9) return {part};
    return {std::string(before(part, ".so.")) + ".so." + version->first(3).text(), part};
}

}  // namespace

std::vector<std::string> native_paths(const Package& package) {
    const std::string real = package.folder.empty() || package.native_files.empty() ? "" : real_path(package.folder);
    return mapped(package.native_files, [&](const std::string& path) {
        const bool inside = !real.empty() && path.size() > package.folder.size() && is_inside(path, package.folder);
        return normal_path(inside ? real + path.substr(package.folder.size()) : path);
    });
}

EnvironmentFiles::EnvironmentFiles(const PythonEnvironment& environment, const Machine& machine)
    : context_(loader_context_of(machine)), python_(cache_, context_) {
    index(environment);
    const auto paths = mapped(owners_, [](const auto& owned) { return owned.first; });
    const auto read = [&](std::size_t index) {
        const binary::Module* module = cache_.module(paths[index]);
        if (module != nullptr && module->fatbin.size > 0 && !binary::is_nvidia_file(paths[index]))
            cache_.code(paths[index]);
    };
    for_each_index(paths.size(), read, reading_threads);
    start_python(environment);
}

void EnvironmentFiles::index(const PythonEnvironment& environment) {
    for (const Package& package : environment.packages) {
        for (const std::string& path : native_paths(package)) {
            owners_.emplace(path, package.name);
            if (file_name(parent_path(path)) == "stubs") continue;
            // NVIDIA's own wheels come before copies that other packages bundle.
            const auto [known, added] = by_name_.emplace(binary::index_key(file_name(path)), path);
            if (!added && package.name.starts_with("nvidia-") && is_file(path)) known->second = path;
        }
    }
}

void EnvironmentFiles::start_python(const PythonEnvironment& environment) {
    // A venv's python.exe only launches the one that it was made from.
    const std::string& home = environment.base_prefix.empty() ? environment.prefix : environment.base_prefix;
    python_.habits.nearby = &by_name_;
    python_.habits.dlls.program_folder = home;
    python_.start(on_windows ? join_path(home, "python.exe") : environment.interpreter);
    python_.habits.dlls.uses_path = !environment.version || *environment.version < Version{3, 8};
    // conda's Python adds this folder itself.
    if (on_windows && is_folder(join_path(home, "conda-meta")))
        python_.habits.dlls.added.push_back(join_path(home, "Library/bin"));
}

void EnvironmentFiles::open_cudnn_parts(std::vector<Library>& libraries, binary::Loader& loader) {
    const Library* found = find_first(libraries, [](const Library& library) {
        const catalog::Component* component = catalog::component_of(library.name);
        return component != nullptr && component->name == "cudnn" && !library.path.empty() && !library.damage;
    });
    if (found == nullptr) return;
    const Library cudnn = *found;
    const std::vector<std::string> parts = binary::cudnn_parts(cudnn.name);
    const Library::Need need = std::max(cudnn.need, Library::Need::for_gpu);

    // cuDNN opens them with a plain LoadLibrary, which does look on PATH.
    const binary::Habits habits = loader.habits;
    loader.habits.dlls.uses_path = true;
    loader.habits.dlls.first_folder = parent_path(cudnn.path);
    std::string deciding = cudnn.path;
    for (const std::string& part : parts) {
        append(libraries, loader.open(cudnn_part_spellings(part, cudnn.path), {cudnn.path}, need));
        if (&part == parts.data()) deciding = loader.path_of(part);
    }
    const binary::CudnnFile file = deciding.empty() ? binary::CudnnFile{} : binary::read_cudnn(cache_, deciding);
    if (on_windows && file.version) {
        const auto* build = catalog::cudnn_build(*file.version, Version{file.cuda_major.value_or(11), 8});
        if (build != nullptr && build->needs_zlibwapi == true)
            append(libraries, loader.open({"zlibwapi.dll"}, {cudnn.path}, need));
    }
    loader.habits = habits;

    // A part that was loaded by its full path is not listed, and the main library then stands for it.
    Library* listed = deciding.empty() ? nullptr : find_by(libraries, &Library::path, deciding);
    if (listed == nullptr) listed = find_by(libraries, &Library::path, cudnn.path);
    listed->cudnn = file.version;
    listed->cuda_major = file.cuda_major;
}

std::string EnvironmentFiles::owner_of(const Library& library) const {
    if (const auto found = owners_.find(library.path); found != owners_.end()) return found->second;
    const auto listed = by_name_.find(binary::index_key(library.name));
    return listed != by_name_.end() && !is_file(listed->second) ? owners_.at(listed->second) : "";
}

void EnvironmentFiles::complete(std::vector<Library>& libraries, binary::Loader& loader) {
    open_cudnn_parts(libraries, loader);
    for (Library& library : libraries) library.owner = owner_of(library);
}

}  // namespace cudafit::sources
