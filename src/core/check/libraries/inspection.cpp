#include "core/check/libraries/inspection.hpp"

#include <tuple>
#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "core/catalog/libraries.hpp"
#include "core/check/diagnose.hpp"
#include "core/check/libraries/library_findings.hpp"

namespace cudafit::check {
namespace {

bool is_framework_file(const Binary& binary) {
    return binary.code.has_kernels() && catalog::is_main_library(file_name(binary.path));
}

// The files as one package, for the rules that judge packages.
Package package_of(const Inspected& inspected) {
    Package package{.name = file_name(inspected.path), .folder = inspected.path};
    const std::vector<const Binary*> leading = leading_files(inspected);
    for (const Binary& binary : inspected.binaries) {
        const bool leads = is_among(&binary, leading);
        if (leads && binary.cuda && (!package.cuda || binary.cuda < package.cuda)) package.cuda = binary.cuda;
        if (!binary.code.has_kernels() || binary.damage) continue;
        Binary& copy = package.binaries.emplace_back(binary);
        if (leads) {
            const bool decides = inspected.kind == Inspected::Kind::file || is_framework_file(binary);
            copy.role = decides ? Binary::Role::main : Binary::Role::own;
        } else if (catalog::is_of_kind(file_name(binary.path), catalog::Component::Kind::essential)) {
            copy.role = Binary::Role::support;
        }
    }
    for (const Binary& binary : inspected.linked) {
        if (!binary.code.has_kernels()) continue;
        package.cuda = std::max(package.cuda, binary.cuda);
        package.binaries.push_back(binary);
        if (is_framework_file(binary)) package.binaries.back().role = Binary::Role::main;
    }
    if (inspected.kind == Inspected::Kind::file) package.folder = parent_path(inspected.path);
    return package;
}

// A library is loaded into some program, which may have loaded its companions before.
bool is_supplied_by_program(const Library& library, const Inspected& inspected) {
    if (catalog::is_of_kind(library.name, catalog::Component::Kind::torch)) return true;
    const bool beside = inspected.kind == Inspected::Kind::folder && is_inside(library.other_copy, inspected.path);
    return !library.other_copy.empty() && (beside || contains(library.other_copy, "-packages"));
}

struct InspectionJudge {
    const Snapshot& snapshot;
    const Inspected& inspected;
    bool same_machine;
    Findings& findings;
    bool has_framework = std::ranges::any_of(inspected.binaries, is_framework_file);
    Severity lesser = has_framework ? Severity::note : Severity::warning;
    std::vector<std::tuple<FindingId, Message, std::string>> told;
    std::size_t lesser_findings = 0;

    void run() {
        const std::string name = file_name(inspected.path);
        const Topic file{Layer::python, name};
        if (inspected.broken_archive) {
            const Message message{"inspect.broken-archive", {{"path", inspected.path}}};
            findings.push_back(file.error(FindingId::download_corrupt, message).advise("libraries.fetch-again"));
        }
        for (const Message& reason : inspected.unreadable)
            findings.push_back(file.warning(FindingId::input_unreadable, reason));
        if (!same_machine) judge_system(file);
        append(findings, judge_gpu_code(snapshot, package_of(inspected), lesser));
        // Those that must load come first, since each fault is told once.
        for (const bool certain : {true, false}) {
            for (const Binary& binary : inspected.binaries) {
                if (must_load(binary) == certain) judge_loading(binary, certain);
            }
        }
    }

    void judge_system(const Topic& file) {
        const bool windows = snapshot.host.system.is_windows();
        const auto suits = [&](const Binary& binary) {
            return binary.format != (windows ? Binary::Format::elf : Binary::Format::pe);
        };
        const std::vector<const Binary*> leading = leading_files(inspected);
        const bool any_suits = leading.empty()
                                   ? std::ranges::any_of(inspected.binaries, suits)
                                   : std::ranges::any_of(leading, [&](const Binary* binary) { return suits(*binary); });
        if (snapshot.host.system.os == Os::unknown || inspected.binaries.empty() || any_suits) return;
        const Message message{"inspect.other-system",
                              {{"name", file.subject},
                               {"built", windows ? "Linux" : "Windows"},
                               {"asked", windows ? "Windows" : "Linux"}}};
        findings.push_back(file.error(FindingId::wheel_platform_mismatch, message));
    }

    // Among many files some are optional plug-ins, and which cannot be told.
    bool must_load(const Binary& binary) const {
        if (inspected.binaries.size() == 1) return true;
        return has_framework ? is_framework_file(binary) : binary.use == Binary::Use::program;
    }

    void judge_loading(Binary binary, bool certain) {
        const Package package{.name = file_name(binary.path), .cuda = binary.cuda};
        const LibraryUser user{snapshot, nullptr, package};
        if (binary.damage) return tell(damaged_file(user, binary.path, binary.damage, ""));

        const bool judges_libraries = same_machine && !binary.foreign && inspected.kind != Inspected::Kind::wheel;
        std::erase_if(binary.libraries, [&](const Library& library) {
            if (library.path.empty())
                return !judges_libraries ||
                       (binary.use != Binary::Use::program && is_supplied_by_program(library, inspected));
            const bool of_this_machine = library.route != Library::Route::rpath &&
                                         library.route != Library::Route::runpath &&
                                         library.route != Library::Route::beside;
            return !judges_libraries && of_this_machine;
        });
        for (Finding& finding : loading_faults(user, binary, false)) {
            // A wheel is installed whole, and pip refuses it if its glibc is too new.
            const bool whole = finding.id == FindingId::library_corrupt ||
                               (finding.id == FindingId::glibc_too_old && inspected.kind == Inspected::Kind::wheel);
            if (!certain && !whole) finding.severity = lesser;
            tell(std::move(finding));
        }
    }

    void tell(Finding finding) {
        constexpr std::size_t most_lesser_findings = 10;
        // Many files share a fault, and its first evidence names what is at fault rather than who meets it.
        Evidence cause = finding.evidence.empty() ? Evidence{} : finding.evidence.front();
        if (finding.id != FindingId::library_corrupt) cause.source.clear();
        const auto fault = std::tuple(finding.id, cause.text, cause.source);
        if (is_among(fault, told)) return;
        told.push_back(fault);
        if (finding.severity == Severity::note) {
            finding.evidence.clear();
            finding.fixes.clear();
        }
        if (finding.severity == Severity::error || ++lesser_findings <= most_lesser_findings)
            findings.push_back(std::move(finding));
    }
};

}  // namespace

std::vector<const Binary*> leading_files(const Inspected& inspected) {
    const auto rank = [&](const Binary& binary) {
        if (!binary.code.has_kernels()) return binary.cuda ? 3 : 4;
        return is_framework_file(binary) ? 0 : (binary.role == Binary::Role::own ? 1 : 2);
    };
    int best = 3;
    for (const Binary& binary : inspected.binaries) best = std::min(best, rank(binary));
    std::vector<const Binary*> leading;
    for (const Binary& binary : inspected.binaries) {
        if (rank(binary) == best) leading.push_back(&binary);
    }
    return leading;
}

Snapshot with_files_as_packages(Snapshot snapshot, const std::vector<Inspected>& all) {
    snapshot.software.environments = {{.active = true, .packages_complete = true}};
    snapshot.software.environments.front().packages = mapped(all, package_of);
    return snapshot;
}

Diagnosis diagnose_files(const Snapshot& snapshot, const std::vector<Inspected>& all, bool same_machine) {
    Diagnosis diagnosis;
    const auto has_kernels = [](const Binary& binary) { return binary.code.has_kernels(); };
    const auto has_runtime = [](const Binary& binary) { return binary.cuda && !binary.foreign; };
    bool kernels = false;
    bool starts_cuda = false;
    for (const Inspected& inspected : all) {
        InspectionJudge{snapshot, inspected, same_machine, diagnosis.findings}.run();
        kernels |= !inspected.linked.empty() || std::ranges::any_of(inspected.binaries, has_kernels);
        starts_cuda |= !inspected.linked.empty() || std::ranges::any_of(inspected.binaries, has_runtime);
    }
    // What keeps CUDA from starting at all. The machine's lesser troubles are for `check` to tell.
    Findings of_machine;
    if (starts_cuda && !snapshot.host.gpus.empty()) check_machine(with_files_as_packages(snapshot, all), of_machine);
    append(diagnosis.findings,
           filtered(of_machine, [](const auto& found) { return found.severity == Severity::error; }));
    const bool gpu_known =
        std::ranges::any_of(snapshot.host.gpus, [](const Gpu& gpu) { return gpu.capability.has_value(); });
    const bool driver_known = snapshot.host.driver.version || snapshot.host.driver.cuda;
    diagnosis.undecided = kernels && !(gpu_known && driver_known);
    if (kernels && !gpu_known)
        diagnosis.findings.push_back(Topic{Layer::gpu, "GPU"}.note(FindingId::no_gpu, Message{"inspect.no-gpu"}));
    sort_findings(diagnosis.findings);
    return diagnosis;
}

}  // namespace cudafit::check
