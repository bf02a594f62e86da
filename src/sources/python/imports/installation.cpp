#include "core/base/lists.hpp"
#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "core/binary/describe.hpp"
#include "core/binary/extension_abi.hpp"
#include "core/binary/loading/loader.hpp"
#include "core/compat/requirements.hpp"
#include "sources/python/environment_files.hpp"
#include "sources/python/imports/import_failures.hpp"
#include "sources/python/python.hpp"
#include "sources/toolkits/layout.hpp"
#include "system/files.hpp"
#include "system/parallel.hpp"

namespace cudafit::sources {
namespace {

// Of a package that the stack does not import. Nearly all that use NumPy's C interface do so in one of the first few.
constexpr std::size_t extensions_sampled = 12;

// The file for want of which the interpreter cannot start, or cannot see the environment's packages.
std::string start_failure(const PythonEnvironment& environment, const Machine& machine, binary::BinaryCache& cache) {
    const std::string& interpreter = environment.interpreter;
    if (contains(interpreter, "WindowsApps")) return {};
    if (interpreter.empty()) {
        const std::string activate = first_file(environment.prefix, {"bin/activate", "Scripts/activate.bat"});
        return activate.empty() ? "" : join_path(parent_path(activate), on_windows ? "python.exe" : "python");
    }
    const std::string home = settings_in(read_file_or_empty(join_path(environment.prefix, "pyvenv.cfg")))["home"];
    if (kind_of(interpreter) == FileKind::missing) return interpreter;
    if (module_at(interpreter).format == Binary::Format::unknown) return {};
    if (on_windows) return !home.empty() && kind_of(home) == FileKind::missing ? join_path(home, "python.exe") : "";

    // The system's Python was upgraded under a venv that links to it.
    const auto now = Version::parse(after(file_name(real_path(interpreter)), "python"));
    if (!home.empty() && now && now->size() > 1 && environment.version &&
        !environment.version->starts_with(now->first(2)) &&
        !is_folder(join_path(environment.prefix, "lib/python" + now->first(2).text())))
        return join_path(home, "python" + environment.version->first(2).text());
    const binary::LoaderContext context = loader_context_of(machine);
    const auto libraries = binary::Loader(cache, context).start(interpreter);
    const Library* absent = find_first(libraries, [](const Library& library) {
        return library.path.empty() && library.name.starts_with("libpython");
    });
    return absent == nullptr ? "" : absent->name;
}

// Those that come before Python's own library.
std::vector<std::string> user_folders_of(const PythonEnvironment& environment, const Machine& machine) {
    if (environment.kind == PythonEnvironment::Kind::portable) return {};
    std::vector<std::string> folders;
    if (machine.variable("PYTHONSAFEPATH").empty() || environment.version < Version{3, 11})
        folders.push_back(current_folder());
    append(folders, mapped(machine.folders_in("PYTHONPATH"), absolute_path));
    // Inside a package, as in site-packages/torch, people read files and start no program.
    std::erase_if(folders, [&](const std::string& folder) {
        return is_inside(folder, join_path(environment.prefix, "lib")) && !is_among(folder, environment.site_folders);
    });
    return distinct_folders(folders);
}

bool has_damaged_files(const Package& package) {
    return package.damage.gone > 0 ||
           std::ranges::any_of(package.binaries, [](const Binary& binary) { return bool(binary.damage); });
}

// The stack's top packages, and any other that there is a reason to doubt.
std::vector<const Package*> packages_to_import(const PythonEnvironment& environment, const compat::Stack& stack) {
    constexpr std::size_t most_others = 8;
    std::vector<const Package*> others;
    for (const Package& package : environment.packages) {
        if (has_damaged_files(package)) others.push_back(&package);
    }
    for (const compat::Demand& demand : stack.demands()) {
        if (compat::judge_demand(demand, environment).refused()) add_once(others, demand.by);
    }
    std::erase_if(others, [&](const Package* package) { return stack.contains(package->name); });
    others.resize(std::min(others.size(), most_others));
    others.insert(others.begin(), stack.tops().begin(), stack.tops().end());
    return others;
}

void note_damaged_extensions(PythonEnvironment& environment, const std::vector<ImportFailure>& extensions,
                             EnvironmentFiles& files) {
    for (ImportFailure failure : extensions) {
        const Package& package = *environment.find(failure.provider);
        if (!has_damaged_files(package)) continue;
        failure.kind = ImportFailure::Kind::file_damaged;
        const std::string path = join_path(real_path(parent_path(failure.path)), file_name(failure.path));
        const Damage damage = files.damage_of(path);
        const bool stops = damage && !damage.loads;
        if (const auto library = stops ? std::nullopt : files.faulty_library(path)) {
            failure.provider = library->owner;
            failure.path = library->path.empty() ? library->name : library->path;
        } else if (stops) {
            failure.path = path;
        } else {
            continue;
        }
        if (find_by(environment.import_failures, &ImportFailure::path, failure.path) == nullptr)
            environment.import_failures.push_back(std::move(failure));
    }
}

// Reading the files is worth it only where NumPy 2 is installed, or where a fix may bring it.
bool numpy_2_matters(const PythonEnvironment& environment, const compat::Stack& stack) {
    const Package* numpy = environment.find("numpy");
    return numpy == nullptr || numpy->release() >= Version{2} ||
           std::ranges::any_of(stack.demands_on("numpy"), [&](const compat::Demand& demand) {
               return compat::judge_requirement("", demand.requirement, environment).refused();
           });
}

void note_numpy_1_extensions(PythonEnvironment& environment, const compat::Stack& stack,
                             std::vector<ImportFailure> extensions, binary::BinaryCache& cache) {
    const auto users = mapped(stack.demands_on("numpy"), [](const compat::Demand& demand) { return demand.by->name; });
    std::erase_if(extensions, [&](const ImportFailure& extension) { return !is_among(extension.provider, users); });
    for (const Package& package : environment.packages) {
        if (!is_among(package.name, users) || find_by(extensions, &ImportFailure::provider, package.name) != nullptr)
            continue;
        auto files = filtered(package.native_files, [](const auto& path) {
            return binary::is_python_extension(file_name(path)) && !contains(path, "test");
        });
        files.resize(std::min(files.size(), extensions_sampled));
        for (const std::string& path : files) extensions.push_back({.provider = package.name, .path = path});
    }
    std::erase_if(extensions, [&](const ImportFailure& extension) {
        const Package& package = *environment.find(extension.provider);
        return !package.binaries.empty() && !package.numpy_abi && compat::uses_gpu(package) && extension.breaks.empty();
    });
    const auto is_old = mapped_in_parallel(extensions, [&](const ImportFailure& extension) {
        return static_cast<int>(binary::needs_numpy_1(cache, extension.path));
    });
    for (std::size_t index = 0; index < extensions.size(); ++index) {
        ImportFailure& extension = extensions[index];
        if (is_old[index] == 0) continue;
        environment.find(extension.provider)->numpy_abi = 1;
        const auto is_alike = [&](const ImportFailure& other) {
            return other.kind == extension.kind && other.provider == extension.provider;
        };
        if (!extension.breaks.empty() && find_first(environment.import_failures, is_alike) == nullptr)
            environment.import_failures.push_back(std::move(extension));
    }
}

}  // namespace

void examine_installation(PythonEnvironment& environment, const Machine& machine, const System& system) {
    EnvironmentFiles files(environment, machine);
    scan_packages(environment, files);
    environment.files_examined = true;
    environment.start_failure = start_failure(environment, machine, files.cache());
    const compat::Stack stack(environment, system);
    if (stack.tops().empty()) return;
    const bool on_gpu = std::ranges::any_of(environment.packages, compat::uses_gpu);
    std::vector<Package*> compared;
    for (Package& package : environment.packages) {
        if (stack.contains(package.name) || (on_gpu && !package.native_files.empty())) compared.push_back(&package);
    }
    const GoneModules gone = compare_with_records(environment, compared);
    auto extensions = follow_imports(environment, stack, packages_to_import(environment, stack), gone,
                                     user_folders_of(environment, machine));
    note_damaged_extensions(environment, extensions, files);
    if (numpy_2_matters(environment, stack))
        note_numpy_1_extensions(environment, stack, std::move(extensions), files.cache());
    if (!environment.unreadable_folders.empty()) environment.packages_complete = false;
}

}  // namespace cudafit::sources
