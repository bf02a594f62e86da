// Which faults of its files break a package.
#include "core/catalog/libraries.hpp"
#include "core/base/lists.hpp"
#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "core/catalog/known_packages.hpp"
#include "core/check/libraries/library_findings.hpp"
#include "core/check/packages/rules.hpp"
#include "core/compat/needs.hpp"
#include "core/compat/stack.hpp"

namespace cudafit::check {
namespace {

bool came_as_dependency(const LibraryUser& user) {
    return compat::Stack(*user.environment, user.snapshot.host.system).is_required(user.package.name);
}

// Libraries that only GPU work needs are no fault without a GPU. Those in NVIDIA's wheels are there for any
// framework once torch has loaded them, and for ONNX Runtime if it is told to fetch them.
void soften_missing(Finding& finding, const LibraryUser& user, const Binary& binary) {
    if (finding.id != FindingId::library_missing) return;
    const bool for_gpu = std::ranges::none_of(binary.libraries, [](const Library& library) {
        return library.path.empty() && library.need == Library::Need::at_start && counts_when_missing(library, false);
    });
    // While something essential is missing, what only features need does not decide.
    const auto least_needed =
        finding.severity == Severity::error ? Library::Need::for_feature : Library::Need::optional;
    const bool in_wheels = std::ranges::all_of(binary.libraries, [&](const Library& library) {
        return !library.path.empty() || library.need >= least_needed || !counts_when_missing(library, false) ||
               (catalog::is_nvidia_library(library.name) && contains(library.other_copy, "-packages"));
    });
    const bool after_torch =
        user.package.name == "torch" || catalog::variants_of(user.package.name, user.package.release()) != nullptr;
    const bool torch_may_load = in_wheels && !after_torch && user.environment->find("torch") != nullptr;
    const bool can_preload = for_gpu && in_wheels && user.package.name.starts_with("onnxruntime");
    if (can_preload && !reaches_wheels_by_variable(user)) {
        finding = user.about().note(FindingId::library_needs_preload,
                                    {"libraries.needs-preload", {{"name", user.package.name}}});
    } else if (torch_may_load && came_as_dependency(user)) {
        finding = user.about().note(FindingId::library_needs_preload,
                                    {"libraries.needs-torch-first", {{"name", user.package.name}}});
    } else if (torch_may_load) {
        finding.severity = Severity::warning;
        finding.evidence.push_back(Evidence::note(Message{"libraries.after-torch"}));
    } else if (can_preload || (for_gpu && user.snapshot.complete && user.snapshot.host.gpus.empty())) {
        finding.severity = Severity::warning;
    }
}

Findings framework_faults(const LibraryUser& user) {
    // One list, so that a library is named once however many files need it.
    Binary whole;
    for (const Binary& binary : user.package.binaries) {
        if (binary.use < Binary::Use::on_import) continue;
        if (whole.path.empty() || binary.glibc > whole.glibc) {
            whole.path = binary.path;
            whole.glibc = binary.glibc;
        }
        whole.format = binary.format;
        whole.ignores_path = whole.ignores_path || binary.ignores_path;
        append(whole.libraries, binary.libraries);
    }
    if (whole.path.empty()) return {};
    auto faults = loading_faults(user, whole, false);
    for (Finding& finding : faults) soften_missing(finding, user, whole);
    append(faults, opened_library_faults(user, whole));
    // Preloading also replaces the system's copies that the loader alone would have taken.
    if (find_by(faults, &Finding::id, FindingId::library_needs_preload) != nullptr)
        std::erase_if(faults, [](const Finding& finding) { return finding.id == FindingId::cudnn_version_mismatch; });
    return faults;
}

Finding as_optional_part(const LibraryUser& user, Finding fault) {
    Finding note = user.about().note(
        fault.id, {"libraries.optional-part", {{"name", user.package.name}, {"reason", fault.message}}});
    note.consequences = std::move(fault.consequences);
    return note;
}

// Of builds for several torch releases (ops_torch24.so, torch25/ops.so) a package loads the one that suits, or none.
bool is_for_another_torch_on_purpose(const Binary& binary, const Package& package) {
    const auto differs_after_torch = [&](const Binary& other) {
        const std::string_view shared(binary.path.begin(), std::ranges::mismatch(binary.path, other.path).in1);
        const std::string_view word = shared.substr(0, shared.find_last_not_of("0123456789._-") + 1);
        return are_variants(binary, other) && word.ends_with("torch");
    };
    return !binary.missing_symbols.empty() && std::ranges::any_of(package.binaries, differs_after_torch);
}

// Which of an unknown package's files get loaded is not known. It is broken if none can be, or if one of its torch
// extensions cannot be and has no variant that can.
Findings unknown_package_faults(const LibraryUser& user) {
    std::vector<std::pair<const Binary*, Findings>> files;
    for (const Binary& binary : user.package.binaries) {
        if (binary.role != Binary::Role::own || binary.damage || is_for_another_torch_on_purpose(binary, user.package))
            continue;
        files.emplace_back(&binary, loading_faults(user, binary, true));
    }
    const auto fails = [](const auto& file) {
        return find_by(file.second, &Finding::severity, Severity::error) != nullptr;
    };
    const auto excused = [&](const Binary& binary) {
        return std::ranges::any_of(
            files, [&](const auto& other) { return are_variants(binary, *other.first) && !fails(other); });
    };
    const auto is_imported = [&](const auto& file) {
        return file.first->use == Binary::Use::extension && !catalog::works_without_native_code(user.package.name);
    };
    const auto lacks_symbols = [&](const auto& file) {
        return !file.first->missing_symbols.empty() && !excused(*file.first);
    };
    std::stable_partition(files.begin(), files.end(), is_imported);
    if (const auto file = std::ranges::find_if(files, lacks_symbols); file != files.end())
        return is_imported(*file) ? file->second : std::vector{as_optional_part(user, file->second.back())};
    if (files.empty() || !std::ranges::all_of(files, fails)) return {};

    if (is_imported(files.front())) return files.front().second;
    return {as_optional_part(user, files.back().second.front())};
}

// Numba is installed everywhere for its CPU compiler. Its GPU part is worth a line only where nothing brought it.
Findings of_rarely_used_part(const LibraryUser& user, const Findings& faults) {
    const bool no_gpu = user.snapshot.complete && user.snapshot.host.gpus.empty();
    if (faults.empty() || no_gpu || came_as_dependency(user)) return {};
    return {user.about().note(
        faults.front().id,
        {"libraries.gpu-part-only",
         {{"name", user.package.name}, {"reason", faults.front().message}, {"other", user.opening().yields_to}}})};
}

// A variant that is not in use, or one of NVIDIA's files that the frameworks here are known not to start with.
bool is_set_aside(const Binary& binary, const PythonEnvironment& environment) {
    if (binary.role != Binary::Role::bundled) return binary.role == Binary::Role::plugin;
    bool known = false;
    for (const Package& package : environment.packages) {
        for (const Binary& loaded : package.binaries) {
            const Library* library = find_by(loaded.libraries, &Library::path, binary.path);
            if (library != nullptr && library->need <= Library::Need::for_gpu) return false;
            known = known || (loaded.use >= Binary::Use::on_import && package.gpu_build == true);
        }
    }
    return known && binary.use < Binary::Use::on_import;
}

// Where imports were followed: whether nothing shows that a program comes to this file of the package's own.
bool is_off_the_way(const Binary& binary, const LibraryUser& user, bool framework) {
    const PythonEnvironment& environment = *user.environment;
    if (!environment.imports_followed || binary.role != Binary::Role::own || binary.use >= Binary::Use::on_import ||
        holds_torch_operators(user.package, binary.path) || compat::is_nvidia_wheel(user.package.name))
        return false;
    if (const auto* failure = find_by(environment.import_failures, &ImportFailure::path, binary.path))
        return !stops_a_program(*failure, environment, compat::Stack(environment, user.snapshot.host.system));
    const auto loads_it = [&](const Binary& other) {
        const Library* library = find_by(other.libraries, &Library::path, binary.path);
        return library != nullptr && library->need <= Library::Need::for_gpu;
    };
    if (framework) return std::ranges::none_of(user.package.binaries, loads_it);
    // What auditwheel put beside a package serves its modules, as libwebp serves torchvision's decoders.
    const auto operators_load_it = [&](const Binary& other) {
        return holds_torch_operators(user.package, other.path) && loads_it(other);
    };
    if (parent_path(binary.path).ends_with(".libs"))
        return std::ranges::none_of(user.package.binaries, operators_load_it);
    return binary.use == Binary::Use::extension || !compat::uses_gpu(user.package);
}

Findings package_faults(const LibraryUser& user) {
    const auto& binaries = user.package.binaries;
    const bool framework =
        std::ranges::any_of(binaries, [](const Binary& binary) { return binary.use >= Binary::Use::on_import; });
    Findings faults = framework ? framework_faults(user) : unknown_package_faults(user);
    if (framework && !user.opening().yields_to.empty()) faults = of_rarely_used_part(user, faults);
    for (const auto rule : {missing_variant, missing_part}) {
        if (auto fault = rule(user)) faults.push_back(std::move(*fault));
    }
    // What is read from the files outranks the wheel's tag.
    const bool is_gpu_package = user.package.gpu_build == true && binaries.empty();
    const auto tagged = is_gpu_package ? compat::tagged_glibc(user.package) : std::nullopt;
    if (compat::judge_glibc({.glibc = tagged}, user.snapshot.host.system).refused())
        faults.push_back(glibc_too_old(user, user.package.wheel_tags.front(), *tagged));
    for (const Binary& binary : binaries) {
        const bool its_own = binary.role != Binary::Role::support;
        if (!binary.damage) continue;
        faults.push_back(damaged_file(user, binary.path, binary.damage, its_own ? user.package.name : ""));
        if (const auto* failure = find_by(user.environment->import_failures, &ImportFailure::path, binary.path))
            faults.back().evidence.push_back(broken_imports(*failure));
        if (is_set_aside(binary, *user.environment) || is_off_the_way(binary, user, framework))
            faults.back().severity = Severity::warning;
    }
    return faults;
}

// A damaged file is found both with its owner and with those who load it. The latter name what breaks.
void drop_repeated_damage(Findings& findings, const PythonEnvironment& environment) {
    std::ranges::stable_sort(findings, {}, [&](const Finding& finding) {
        const Package* package = environment.find(finding.subject);
        return package == nullptr || package->gpu_build != true;
    });
    std::vector<std::string> paths;
    std::erase_if(findings, [&](const Finding& finding) {
        if (finding.id != FindingId::library_corrupt || finding.evidence.empty()) return false;
        const bool repeated = is_among(finding.evidence.front().source, paths);
        paths.push_back(finding.evidence.front().source);
        return repeated;
    });
}

}  // namespace

void check_libraries(const Snapshot& snapshot, Findings& findings) {
    for (const PythonEnvironment& environment : snapshot.software.environments) {
        Findings found;
        for (const Package& package : environment.packages)
            append(found, package_faults({snapshot, &environment, package}));
        drop_repeated_damage(found, environment);
        append(findings, std::move(found));
    }
}

}  // namespace cudafit::check
