#include "core/check/libraries/library_findings.hpp"

#include "core/base/strings.hpp"
#include "core/catalog/libraries.hpp"
#include "core/compat/needs.hpp"

namespace cudafit::check {
namespace {

Message damage_text(const Damage& damage) {
    if (damage.kind == Damage::Kind::cut)
        return {"libraries.cut", {{"size", damage.size}, {"expected", damage.expected_size}}};
    if (damage.kind == Damage::Kind::other_file) return Message{"libraries.other-file"};
    return Message{damage.kind == Damage::Kind::gpu_code ? "libraries.bad-gpu-code" : "libraries.bad-headers"};
}

// With a message that names the package.
Draft fault_of(const LibraryUser& user, FindingId id, const char* key, std::vector<Argument> arguments = {}) {
    arguments.emplace(arguments.begin(), "name", user.package.name);
    return user.about().error(id, {key, std::move(arguments)});
}

Message deleted_text(const Library& library) {
    return {"libraries.deleted", {{"owner", library.owner}, {"library", library.name}}};
}

Draft shadowed_library(const LibraryUser& user, const Library& library) {
    const char* key = library.route == Library::Route::variable ? "libraries.shadowed-through" : "libraries.shadowed";
    const Fix by_hand = user.snapshot.host.system.is_windows()
                            ? Fix{.summary = {"libraries.move-away", {{"path", library.path}}}}
                            : Fix{.summary = Message{"libraries.preload-other"},
                                  .actions = {ChangeVariable::set("LD_PRELOAD", library.other_copy)}};
    return fault_of(user, FindingId::library_shadowed, key, {{"library", library.name}, {"variable", library.variable}})
        .found(Message::verbatim(library.path), route_name(library))
        .needs(Message::verbatim(library.other_copy))
        .offer(unshadow_fix(user, library).value_or(by_hand));
}

std::optional<Fix> release_that_needs_none(const LibraryUser& user, const std::vector<const Library*>& libraries) {
    const auto is_cudnn = [](const Library* library) { return contains(library->name, "cudnn"); };
    const auto release = user.package.release();
    if (user.environment == nullptr || !release || user.opening().cudnn_for.empty() ||
        !std::ranges::all_of(libraries, is_cudnn))
        return std::nullopt;
    const auto later = catalog::release_without_cudnn(user.package.name, *release);
    if (!later) return std::nullopt;
    const std::string versions = ">=" + later->text() + ",<" + std::to_string(later->major() + 1);
    Fix fix = installation_fix(*user.environment, {{user.package.name, versions}});
    fix.summary = {"libraries.needs-no-cudnn", {{"name", user.package.name}, {"version", *later}}};
    return fix;
}

// Fixes are alternatives, but reaching the libraries that are there is needed beside any that supplies the rest.
void add_last_to_the_others(std::vector<Fix>& fixes) {
    if (fixes.size() < 2) return;
    const Fix reach = std::move(fixes.back());
    fixes.pop_back();
    for (Fix& fix : fixes) {
        if (!actions_of<ChangeVariable>(fix.actions).empty()) continue;
        if (reach.actions.empty()) fix.actions.push_back(Manual::say(reach.summary));
        append(fix.actions, reach.actions);
    }
}

Finding missing_libraries(const LibraryUser& user, const Binary& binary, const std::vector<const Library*>& libraries) {
    std::vector<std::string> names;
    for (const Library* library : libraries) add_once(names, library->name);
    const bool at_start =
        std::ranges::any_of(libraries, [](const Library* library) { return library->need == Library::Need::at_start; });
    const char* key = at_start ? "libraries.missing" : "libraries.missing-for-gpu";
    if (libraries.front()->need == Library::Need::for_feature) key = "libraries.missing-for-feature";
    Draft finding = fault_of(user, FindingId::library_missing, key, {{"libraries", names}});
    std::vector<const Library*> absent;
    for (const Library* library : libraries) {
        finding.needs(Message::verbatim(library->name), file_name(library->needed_by));
        if (library->other_copy.empty()) absent.push_back(library);
    }
    for (const Library* library : libraries) {
        if (!library->other_copy.empty()) {
            finding.found({"libraries.out-of-reach", {{"path", library->other_copy}}});
        } else if (!library->owner.empty()) {
            finding.note(deleted_text(*library));
        }
    }
    if (binary.format == Binary::Format::elf && absent.size() < libraries.size())
        finding.note(Message{"libraries.not-on-library-path"});
    if (binary.ignores_path && at_start) finding.note(Message{"libraries.python-ignores-path"});
    if (binary.format == Binary::Format::pe) finding.note(Message{"libraries.winerror-126"});
    append(finding.fixes, supply_fixes(user, absent, {.beside = libraries}));
    append(finding.fixes, reach_fixes(user, binary, libraries));
    if (!absent.empty() && absent.size() < libraries.size()) add_last_to_the_others(finding.fixes);
    if (auto fix = release_that_needs_none(user, libraries)) finding.fixes.push_back(std::move(*fix));
    return finding;
}

Finding unfit_library(const LibraryUser& user, const Library& library) {
    const Message lack =
        library.damage
            ? damage_text(library.damage)
            : Message{"libraries.lacks", {{"symbols", library.lacking}, {"file", file_name(library.needed_by)}}};
    // The system's copy is no cure for the environment's own.
    const bool is_its_own = user.holds(library.path) && !user.holds(library.other_copy) && library.variable.empty();
    if (!library.other_copy.empty() && !is_its_own) return shadowed_library(user, library).note(lack);
    Draft finding = fault_of(user, FindingId::library_too_old, "libraries.too-old", {{"library", library.name}});
    finding.found(Message::verbatim(library.path), route_name(library)).note(lack);
    append(finding.fixes, supply_fixes(user, {&library}, {InstallPackages::Mode::upgrade}));
    return finding;
}

Finding replaced_library(const LibraryUser& user, const Library& library) {
    const bool owned = user.holds(library.path) && !library.owner.empty();
    const Message what{owned ? "libraries.not-as-installed" : "libraries.another-library",
                       {{"library", library.name}, {"owner", library.owner}}};
    if (!owned && !library.other_copy.empty()) return shadowed_library(user, library).note(what);
    Draft finding = fault_of(user, FindingId::library_corrupt, "libraries.replaced", {{"reason", what}});
    finding.found(Message::verbatim(file_name(library.path)), library.path);
    if (!library.lacking.empty()) {
        finding.note({"libraries.lacks", {{"symbols", library.lacking}, {"file", file_name(library.needed_by)}}});
    } else if (library.need == Library::Need::at_start) {
        finding.severity = Severity::warning;
        finding.note(Message{"libraries.unused-at-start"});
    }
    return finding.offer(reinstall_fix(user, library.owner).value_or(Fix{.summary = Message{"libraries.fetch-again"}}));
}

std::optional<Finding> unfit_cudnn(const LibraryUser& user, const Library& library) {
    const Package& package = user.package;
    const compat::Answer answer = compat::cudnn_serves(library, package);
    if (answer == compat::Answer::yes) return std::nullopt;
    const bool too_old = answer == compat::Answer::no;

    const FindingId id = FindingId::cudnn_version_mismatch;
    Draft finding = too_old ? fault_of(user, id, "libraries.cudnn-too-old",
                                       {{"found", *library.cudnn}, {"wanted", package.cudnn->first(2)}})
                            : fault_of(user, id, "libraries.cudnn-other-cuda",
                                       {{"found", *library.cuda_major}, {"wanted", package.cuda->major()}});
    if (!too_old) finding.severity = Severity::warning;
    const bool in_environment = user.holds(library.path);
    if (user.holds(library.other_copy) && yields_to_library_path(library) && !user.on_windows()) {
        finding.found(Message::verbatim(library.path), route_name(library))
            .found({"libraries.out-of-reach", {{"path", library.other_copy}}});
        append(finding.fixes, reach_fixes(user, {}, {&library}));
        return finding;
    }
    if (!library.other_copy.empty() && user.holds(library.other_copy)) {
        Finding cause = shadowed_library(user, library);
        cause.severity = finding.severity;
        cause.consequences.push_back(std::move(finding));
        return cause;
    }
    finding.found(Message::verbatim(library.path), route_name(library));
    if (!library.owner.empty() && !in_environment) finding.note(deleted_text(library));
    // NVIDIA's wheels for two CUDA versions overwrite each other's files while pip lists both as installed.
    const auto mode = in_environment ? InstallPackages::Mode::again : InstallPackages::Mode::missing;
    append(finding.fixes, supply_fixes(user, {&library}, {mode}));
    return finding;
}

Finding built_for_another_torch(const LibraryUser& user, const Binary& binary) {
    const Package* torch = user.find("torch");
    const std::string version = torch != nullptr ? torch->version : "";
    Draft finding = fault_of(user, FindingId::extension_abi_mismatch, "libraries.other-torch", {{"version", version}});
    const std::vector<std::string>& symbols = binary.missing_symbols;
    finding.needs({"libraries.symbols", {{"count", binary.missing_symbol_count}, {"symbol", symbols.front()}}},
                  binary.path);
    const auto other_abi = [&](const std::string& name) {
        return contains(name, *torch->cxx11_abi ? "Ss" : "__cxx11");
    };
    if (torch != nullptr && torch->cxx11_abi && std::ranges::any_of(symbols, other_abi))
        finding.note({"libraries.other-cxx-abi", {{"abi", *torch->cxx11_abi ? "TRUE" : "FALSE"}}});
    return finding.offer(
        {Fix::Scope::manual, {"libraries.match-torch", {{"name", user.package.name}, {"version", version}}}});
}

// Of a library that is found.
std::optional<Finding> fault_in(const LibraryUser& user, const Library& library) {
    if (library.damage) {
        Finding damaged = damaged_file(user, library.path, library.damage, library.owner);
        if (!library.other_copy.empty() && library.owner.empty()) damaged.fixes = unfit_library(user, library).fixes;
        return damaged;
    }
    if (library.replaced) return replaced_library(user, library);
    if (auto cudnn = unfit_cudnn(user, library)) return cudnn;
    return library.lacking.empty() ? std::nullopt : std::optional(unfit_library(user, library));
}

void add_glibc_fault(Findings& faults, const LibraryUser& user, const Binary& binary) {
    std::pair<std::optional<Version>, std::string> highest{binary.glibc, binary.path};
    for (const Library& library : binary.libraries) {
        // The system's own libraries suit its glibc, and are not the ones that another machine has.
        const bool travels = library.route != Library::Route::cache && library.route != Library::Route::system;
        if (travels && library.glibc > highest.first) highest = {library.glibc, library.path};
    }
    if (compat::judge_glibc({.glibc = highest.first}, user.snapshot.host.system).refused())
        faults.push_back(glibc_too_old(user, highest.second, *highest.first));
}

}  // namespace

// The driver has rules of its own, and Python's library is in the process already.
bool counts_when_missing(const Library& library, bool cuda_only) {
    using Kind = catalog::Component::Kind;
    const catalog::Component* component = catalog::component_of(library.name);
    if (component == nullptr) return !cuda_only || !library.owner.empty();
    return component->kind != Kind::driver && component->kind != Kind::host;
}

Finding damaged_file(const LibraryUser& user, const std::string& path, const Damage& damage, const std::string& owner) {
    const bool cut = damage.kind == Damage::Kind::cut;
    Draft finding = user.about().error(
        FindingId::library_corrupt, {cut ? "libraries.cut-short" : "libraries.damaged", {{"file", file_name(path)}}});
    finding.found(damage_text(damage), path);
    if (damage.loads && user.environment != nullptr) finding.severity = Severity::warning;
    if (cut && !damage.loads && !is_windows_path(path)) finding.note(Message{"libraries.bus-error"});
    return finding.offer(reinstall_fix(user, owner).value_or(Fix{.summary = Message{"libraries.fetch-again"}}));
}

Finding glibc_too_old(const LibraryUser& user, const std::string& path, const Version& needed) {
    return fault_of(user, FindingId::glibc_too_old, "libraries.glibc-too-old")
        .found({"libraries.glibc", {{"version", *user.snapshot.host.system.glibc}}}, user.snapshot.host.system.name)
        .needs({"libraries.glibc-or-newer", {{"version", needed}}}, path)
        .advise("libraries.keep-glibc");
}

Findings loading_faults(const LibraryUser& user, const Binary& binary, bool cuda_only) {
    Findings faults;
    std::vector<const Library*> missing;
    for (const Library& library : binary.libraries) {
        if (library.need == Library::Need::optional) continue;
        if (library.path.empty()) {
            if (counts_when_missing(library, cuda_only)) missing.push_back(&library);
        } else if (auto fault = fault_in(user, library)) {
            if (library.need == Library::Need::for_feature) fault->severity = Severity::warning;
            faults.push_back(std::move(*fault));
        }
    }
    // One finding, so that one fix brings all: those for some features come last, and alone are only a warning.
    std::ranges::stable_sort(missing, {}, &Library::need);
    if (!missing.empty()) {
        faults.push_back(missing_libraries(user, binary, missing));
        if (missing.front()->need == Library::Need::for_feature) faults.back().severity = Severity::warning;
    }
    add_glibc_fault(faults, user, binary);
    if (!binary.missing_symbols.empty()) faults.push_back(built_for_another_torch(user, binary));
    return faults;
}

}  // namespace cudafit::check
