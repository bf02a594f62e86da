#include "core/check/libraries/library_findings.hpp"

#include "core/base/lists.hpp"
#include "core/base/paths.hpp"
#include "core/base/strings.hpp"

#include "core/compat/libraries.hpp"

namespace cudafit::check {
namespace {

Finding library_finding(const LibraryUser& user, FindingId id, Message message) {
    return {.id = id,
            .subject = user.package.name,
            .environment = user.environment != nullptr ? user.environment->prefix : "",
            .message = std::move(message)};
}

Message damage_text(const Damage& damage) {
    if (damage.kind == Damage::Kind::cut)
        return {"libraries.cut", {{"size", damage.size}, {"expected", damage.expected_size}}};
    return Message{damage.kind == Damage::Kind::gpu_code ? "libraries.bad-gpu-code" : "libraries.bad-headers"};
}

Finding shadowed_library(const LibraryUser& user, const Library& library) {
    const char* key = library.route == Library::Route::variable ? "libraries.shadowed-through" : "libraries.shadowed";
    Finding finding = library_finding(
        user, FindingId::library_shadowed,
        {key, {{"name", user.package.name}, {"library", library.name}, {"variable", library.variable}}});
    finding.evidence = {Evidence::found(Message::verbatim(library.path), route_name(library)),
                        Evidence::needs(Message::verbatim(library.other_copy))};
    const Fix by_hand = user.snapshot.host.system.is_windows()
                            ? Fix{.summary = {"libraries.move-away", {{"path", library.path}}}}
                            : Fix{.summary = Message{"libraries.preload-other"},
                                  .actions = {ChangeVariable::set("LD_PRELOAD", library.other_copy)}};
    finding.fixes = {unshadow_fix(user, library).value_or(by_hand)};
    return finding;
}

}  // namespace

Finding missing_libraries(const LibraryUser& user, const Binary& binary, const std::vector<const Library*>& libraries) {
    std::vector<std::string> names;
    for (const Library* library : libraries) add_once(names, library->name);
    const bool at_start =
        std::ranges::any_of(libraries, [](const Library* library) { return library->need == Library::Need::at_start; });
    Finding finding = library_finding(user, FindingId::library_missing,
                                      {at_start ? "libraries.missing" : "libraries.missing-for-gpu",
                                       {{"name", user.package.name}, {"libraries", names}}});
    std::vector<const Library*> absent;
    for (const Library* library : libraries) {
        finding.evidence.push_back(Evidence::needs(Message::verbatim(library->name), file_name(library->needed_by)));
        if (library->other_copy.empty()) absent.push_back(library);
    }
    for (const Library* library : libraries) {
        if (!library->other_copy.empty()) {
            finding.evidence.push_back(Evidence::found({"libraries.out-of-reach", {{"path", library->other_copy}}}));
        } else if (!library->owner.empty()) {
            finding.evidence.push_back(
                Evidence::note({"libraries.deleted", {{"owner", library->owner}, {"library", library->name}}}));
        }
    }
    if (binary.ignores_path && at_start)
        finding.evidence.push_back(Evidence::note(Message{"libraries.python-ignores-path"}));
    if (binary.format == Binary::Format::pe)
        finding.evidence.push_back(Evidence::note(Message{"libraries.winerror-126"}));
    append(finding.fixes, supply_fixes(user, absent));
    append(finding.fixes, reach_fixes(user, binary, libraries));
    // Fixes are alternatives, but here both are needed.
    if (!absent.empty() && absent.size() < libraries.size() && finding.fixes.size() > 1) {
        const Fix reach = std::move(finding.fixes.back());
        finding.fixes.pop_back();
        for (Fix& fix : finding.fixes) {
            if (reach.actions.empty()) fix.actions.push_back(Manual::say(reach.summary));
            append(fix.actions, reach.actions);
        }
    }
    return finding;
}

Finding damaged_file(const LibraryUser& user, const std::string& path, const Damage& damage, const std::string& owner) {
    const bool cut = damage.kind == Damage::Kind::cut;
    Finding finding = library_finding(user, FindingId::library_corrupt,
                                      {cut ? "libraries.cut-short" : "libraries.damaged", {{"file", file_name(path)}}});
    finding.evidence = {Evidence::found(damage_text(damage), path)};
    if (cut && !is_windows_path(path)) finding.evidence.push_back(Evidence::note(Message{"libraries.bus-error"}));
    finding.fixes = {reinstall_fix(user, owner).value_or(Fix{.summary = Message{"libraries.fetch-again"}})};
    return finding;
}

Finding unfit_library(const LibraryUser& user, const Library& library) {
    const Message lack =
        library.damage
            ? damage_text(library.damage)
            : Message{"libraries.lacks", {{"symbols", library.lacking}, {"file", file_name(library.needed_by)}}};
    if (!library.other_copy.empty()) {
        Finding finding = shadowed_library(user, library);
        finding.evidence.push_back(Evidence::note(lack));
        return finding;
    }
    Finding finding = library_finding(user, FindingId::library_too_old,
                                      {"libraries.too-old", {{"name", user.package.name}, {"library", library.name}}});
    finding.evidence = {Evidence::found(Message::verbatim(library.path), route_name(library)), Evidence::note(lack)};
    append(finding.fixes, supply_fixes(user, {&library}, InstallPackages::Mode::upgrade));
    return finding;
}

std::optional<Finding> unfit_cudnn(const LibraryUser& user, const Library& library) {
    const Package& package = user.package;
    const auto& wanted = package.cudnn;
    const compat::Answer answer = compat::cudnn_serves(library, package);
    if (answer == compat::Answer::yes) return std::nullopt;
    const bool too_old = answer == compat::Answer::no;

    const Message message =
        too_old ? Message{"libraries.cudnn-too-old",
                          {{"name", package.name}, {"found", *library.cudnn}, {"wanted", wanted->first(2)}}}
                : Message{"libraries.cudnn-other-cuda",
                          {{"name", package.name}, {"found", *library.cuda_major}, {"wanted", package.cuda->major()}}};
    Finding finding = library_finding(user, FindingId::cudnn_version_mismatch, message);

    if (!too_old) finding.severity = Severity::warning;
    const bool in_environment = user.environment != nullptr && is_inside(library.path, user.environment->prefix);
    if (!library.other_copy.empty() && user.environment != nullptr &&
        is_inside(library.other_copy, user.environment->prefix)) {
        Finding cause = shadowed_library(user, library);
        cause.severity = finding.severity;
        cause.consequences.push_back(std::move(finding));
        return cause;
    }
    finding.evidence = {Evidence::found(Message::verbatim(library.path), route_name(library))};
    if (!library.owner.empty() && !in_environment) {
        finding.evidence.push_back(
            Evidence::note({"libraries.deleted", {{"owner", library.owner}, {"library", library.name}}}));
    }
    // NVIDIA's wheels for two CUDA versions overwrite each other's files while pip lists both as installed.
    const auto mode = in_environment ? InstallPackages::Mode::again : InstallPackages::Mode::missing;
    append(finding.fixes, supply_fixes(user, {&library}, mode));
    return finding;
}

Finding glibc_too_old(const LibraryUser& user, const std::string& path, const Version& needed) {
    Finding finding =
        library_finding(user, FindingId::glibc_too_old, {"libraries.glibc-too-old", {{"name", user.package.name}}});
    finding.evidence = {Evidence::found({"libraries.glibc", {{"version", *user.snapshot.host.system.glibc}}},
                                        user.snapshot.host.system.name),
                        Evidence::needs({"libraries.glibc-or-newer", {{"version", needed}}}, path)};
    finding.fixes.push_back({Fix::Scope::manual, Message{"libraries.keep-glibc"}});
    return finding;
}

Finding built_for_another_torch(const LibraryUser& user, const Binary& binary) {
    const Package* torch = user.environment != nullptr ? user.environment->find("torch") : nullptr;
    const std::string version = torch != nullptr ? torch->version : "";
    Finding finding = library_finding(user, FindingId::extension_abi_mismatch,
                                      {"libraries.other-torch", {{"name", user.package.name}, {"version", version}}});
    finding.evidence = {Evidence::needs(
        {"libraries.symbols", {{"count", binary.missing_symbol_count}, {"symbol", binary.missing_symbols.front()}}},
        binary.path)};
    const auto spelled = [&](std::string_view mark) {
        return std::ranges::any_of(binary.missing_symbols,
                                   [&](const std::string& name) { return contains(name, mark); });
    };
    if (torch != nullptr && torch->cxx11_abi && spelled(*torch->cxx11_abi ? "Ss" : "__cxx11")) {
        finding.evidence.push_back(
            Evidence::note({"libraries.other-cxx-abi", {{"abi", *torch->cxx11_abi ? "TRUE" : "FALSE"}}}));
    }
    finding.fixes.push_back(
        {Fix::Scope::manual, {"libraries.match-torch", {{"name", user.package.name}, {"version", version}}}});
    return finding;
}

}  // namespace cudafit::check
