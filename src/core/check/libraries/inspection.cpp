#include "core/check/libraries/inspection.hpp"

#include <tuple>
#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "core/catalog/libraries.hpp"
#include "core/check/checks.hpp"
#include "core/check/diagnose.hpp"
#include "core/check/libraries/libraries.hpp"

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

class InspectionJudge {
public:
    InspectionJudge(const Snapshot& snapshot, const Inspected& inspected, bool same_machine,
                    std::vector<Finding>& findings)
        : snapshot_(snapshot),
          inspected_(inspected),
          same_machine_(same_machine),
          findings_(findings),
          has_framework_(std::ranges::any_of(inspected.binaries, is_framework_file)) {}

    void run() {
        const std::string name = file_name(inspected_.path);
        if (inspected_.broken_archive) {
            findings_.push_back({.id = FindingId::download_corrupt,
                                 .subject = name,
                                 .message = {"inspect.broken-archive", {{"path", inspected_.path}}},
                                 .fixes = {{Fix::Scope::manual, Message{"libraries.fetch-again"}}}});
        }
        for (const Message& reason : inspected_.unreadable) {
            findings_.push_back(
                {.id = FindingId::input_unreadable, .severity = Severity::warning, .subject = name, .message = reason});
        }
        if (!same_machine_) judge_system();
        for (Finding& finding :
             judge_gpu_code(snapshot_, package_of(inspected_), has_framework_ ? Severity::note : Severity::warning)) {
            findings_.push_back(std::move(finding));
        }
        // Those that must load come first, since each fault is told once.
        for (const bool certain : {true, false}) {
            for (const Binary& binary : inspected_.binaries) {
                if (must_load(binary) == certain) judge_loading(binary, certain);
            }
        }
    }

private:
    void judge_system() {
        const bool windows = snapshot_.host.system.is_windows();
        const auto suits = [&](const Binary& binary) {
            return binary.format != (windows ? Binary::Format::elf : Binary::Format::pe);
        };
        const std::vector<const Binary*> leading = leading_files(inspected_);
        const bool any_suits = leading.empty()
                                   ? std::ranges::any_of(inspected_.binaries, suits)
                                   : std::ranges::any_of(leading, [&](const Binary* binary) { return suits(*binary); });
        if (snapshot_.host.system.os == Os::unknown || inspected_.binaries.empty() || any_suits) return;
        const std::string name = file_name(inspected_.path);
        findings_.push_back({.id = FindingId::wheel_platform_mismatch,
                             .subject = name,
                             .message = {"inspect.other-system",
                                         {{"name", name},
                                          {"built", windows ? "Linux" : "Windows"},
                                          {"asked", windows ? "Windows" : "Linux"}}}});
    }

    // Among many files some are optional plug-ins, and which cannot be told.
    bool must_load(const Binary& binary) const {
        if (inspected_.binaries.size() == 1) return true;
        return has_framework_ ? is_framework_file(binary) : binary.use == Binary::Use::program;
    }

    void judge_loading(Binary binary, bool certain) {
        const Package package{.name = file_name(binary.path), .cuda = binary.cuda};
        const LibraryUser user{snapshot_, nullptr, package};
        if (binary.damage) return tell(damaged_file(user, binary.path, binary.damage, ""));

        const bool judges_libraries = same_machine_ && !binary.foreign && inspected_.kind != Inspected::Kind::wheel;
        std::erase_if(binary.libraries, [&](const Library& library) {
            if (library.path.empty())
                return !judges_libraries ||
                       (binary.use != Binary::Use::program && is_supplied_by_program(library, inspected_));
            const bool of_this_machine = library.route != Library::Route::rpath &&
                                         library.route != Library::Route::runpath &&
                                         library.route != Library::Route::beside;
            return !judges_libraries && of_this_machine;
        });
        for (Finding& finding : loading_faults(user, binary, false)) {
            // A wheel is installed whole, and pip refuses it if its glibc is too new.
            const bool whole = finding.id == FindingId::library_corrupt ||
                               (finding.id == FindingId::glibc_too_old && inspected_.kind == Inspected::Kind::wheel);
            if (!certain && !whole) finding.severity = has_framework_ ? Severity::note : Severity::warning;
            tell(std::move(finding));
        }
    }

    void tell(Finding finding) {
        constexpr std::size_t most_lesser_findings = 10;
        // Many files share a fault, and its first evidence names what is at fault rather than who meets it.
        Evidence cause = finding.evidence.empty() ? Evidence{} : finding.evidence.front();
        if (finding.id != FindingId::library_corrupt) cause.source.clear();
        const auto told = std::tuple(finding.id, cause.text, cause.source);
        if (is_among(told, told_)) return;
        told_.push_back(told);
        if (finding.severity == Severity::note) {
            finding.evidence.clear();
            finding.fixes.clear();
        }
        if (finding.severity == Severity::error || ++lesser_findings_ <= most_lesser_findings)
            findings_.push_back(std::move(finding));
    }

    const Snapshot& snapshot_;
    const Inspected& inspected_;
    bool same_machine_;
    std::vector<Finding>& findings_;
    bool has_framework_;
    std::vector<std::tuple<FindingId, Message, std::string>> told_;
    std::size_t lesser_findings_ = 0;
};

// What keeps CUDA from starting at all. The machine's lesser troubles are for `check` to tell.
void add_machine_errors(const Snapshot& snapshot, std::vector<Finding>& findings) {
    std::vector<Finding> about_machine;
    check_machine(snapshot, about_machine);
    std::ranges::copy_if(about_machine, std::back_inserter(findings),
                         [](const Finding& finding) { return finding.severity == Severity::error; });
}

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
    for (const Inspected& inspected : all)
        snapshot.software.environments.front().packages.push_back(package_of(inspected));
    return snapshot;
}

Diagnosis diagnose_files(const Snapshot& snapshot, const std::vector<Inspected>& all, bool same_machine) {
    Diagnosis diagnosis;
    bool kernels = false;
    bool starts_cuda = false;
    for (const Inspected& inspected : all) {
        InspectionJudge(snapshot, inspected, same_machine, diagnosis.findings).run();
        kernels =
            kernels ||
            std::ranges::any_of(inspected.binaries, [](const Binary& binary) { return binary.code.has_kernels(); }) ||
            !inspected.linked.empty();
        starts_cuda = starts_cuda || !inspected.linked.empty() ||
                      std::ranges::any_of(inspected.binaries,
                                          [](const Binary& binary) { return binary.cuda && !binary.foreign; });
    }
    if (starts_cuda && !snapshot.host.gpus.empty())
        add_machine_errors(with_files_as_packages(snapshot, all), diagnosis.findings);
    const bool gpu_known =
        std::ranges::any_of(snapshot.host.gpus, [](const Gpu& gpu) { return gpu.capability.has_value(); });
    const bool driver_known = snapshot.host.driver.version || snapshot.host.driver.cuda;
    diagnosis.undecided = kernels && !(gpu_known && driver_known);
    if (kernels && !gpu_known) {
        diagnosis.findings.push_back({.id = FindingId::no_gpu,
                                      .severity = Severity::note,
                                      .layer = Layer::gpu,
                                      .subject = "GPU",
                                      .message = Message{"inspect.no-gpu"}});
    }
    sort_findings(diagnosis.findings);
    return diagnosis;
}

}  // namespace cudafit::check
