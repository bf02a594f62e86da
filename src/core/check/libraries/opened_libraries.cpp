// The rules of data/binaries/opening.tsv, variants.tsv and parts.tsv that go beyond a library's being there.
#include "core/base/strings.hpp"
#include "core/check/libraries/library_findings.hpp"
#include "core/compat/libraries.hpp"

namespace cudafit::check {
namespace {

std::optional<Finding> unfit_compiler(const LibraryUser& user, const Library& library) {
    const auto compiles = user.opening().compiles;
    if (compiles == catalog::Opening::Compiles::nothing) return std::nullopt;
    const Package& package = user.package;
    const compat::Machine machine = compat::machine_of(user.snapshot.host);
    const compat::Verdict verdict = compat::judge_compiler(*library.release, compiles, machine);
    // If the package's own CUDA does not serve either, it takes another build, and its GPU code tells that.
    const bool build_fails =
        package.cuda && compat::judge_compiler(package.cuda->first(1), compiles, machine).refused();
    if (!verdict.refused() || build_fails) return std::nullopt;

    const Message message{"libraries.unfit-compiler",
                          {{"name", package.name}, {"library", library.name}, {"reason", verdict.reason}}};
    Draft finding = user.about().error(verdict.id, message);
    finding.found(Message::verbatim(library.path), route_name(library));
    const auto least = verdict.id == FindingId::toolkit_too_old_for_gpu ? verdict.limit : std::nullopt;
    if (!least || !package.cuda || least->major() == package.cuda->major())
        finding.fixes = supply_fixes(user, {&library}, {.least = least});
    return finding;
}

std::optional<Finding> refused_at_start(const LibraryUser& user, const Library& library, const Version& least) {
    if (compat::passes_start_test(library, least) || !setting_of(user.snapshot, user.opening().unchecked_if).empty())
        return std::nullopt;
    Draft finding = user.about().error(FindingId::library_too_old,
                                       {"libraries.too-old", {{"name", user.package.name}, {"library", library.name}}});
    finding.found(Message::verbatim(library.release->text()), library.path)
        .needs({"libraries.tested-at-start", {{"version", least}}});
    finding.fixes = supply_fixes(user, {&library}, {.least = least});
    return finding;
}

// The next later release that has the file, else the next earlier one.
std::optional<Fix> release_with_variant(const LibraryUser& user, const Package& torch) {
    const Package& package = user.package;
    const auto& python = user.environment->version;
    std::optional<Version> best;
    for (const catalog::Variants& row : catalog::all_variants()) {
        const auto serves = [&](const Version& cuda) {
            return row.takes_nearest ? cuda.major() == torch.cuda->major() : cuda == torch.cuda->first(2);
        };
        const bool fits = row.package == package.name && row.offer != package.release() &&
                          std::ranges::any_of(row.cudas, serves) && row.torch.allows(torch.version) &&
                          (!python || python >= row.python);
        if (fits && (!best || row.offer > package.release())) best = row.offer;
    }
    // The table lists the wheels for x86-64.
    if (!best || package.installer == "conda" || user.snapshot.host.system.architecture == "aarch64")
        return std::nullopt;
    return installation_fix(*user.environment, {{package.name, "==" + best->text()}});
}

}  // namespace

Findings opened_library_faults(const LibraryUser& user, const Binary& binary) {
    Findings faults;
    for (const Library& library : binary.libraries) {
        const catalog::Component* component = library.release ? catalog::component_of(library.name) : nullptr;
        if (component == nullptr || library.damage || library.replaced) continue;
        const auto* wanted = find_by(user.opening().opens, &catalog::Opening::Opened::component, component->name);
        std::optional<Finding> fault;
        if (wanted != nullptr && wanted->least) fault = refused_at_start(user, library, *wanted->least);
        if (wanted != nullptr && component->is_compiler()) fault = unfit_compiler(user, library);
        if (fault) faults.push_back(std::move(*fault));
    }
    return faults;
}

std::optional<Finding> missing_variant(const LibraryUser& user) {
    const Package& package = user.package;
    if (package.binaries.empty()) return std::nullopt;
    const Variables& variables = user.snapshot.software.variables;
    const auto choice = compat::choose_variant(package, *user.environment, variables, user.on_windows());
    if (choice.file.empty() || !choice.paths.empty()) return std::nullopt;

    const std::string file = choice.file + (user.on_windows() ? ".dll" : ".so");
    Draft finding = user.about().error(FindingId::library_missing,
                                       {"libraries.missing-for-gpu", {{"name", package.name}, {"libraries", file}}});
    if (user.snapshot.complete && user.snapshot.host.gpus.empty()) finding.severity = Severity::warning;
    const Package& torch = *user.find("torch");
    const std::string& variable = catalog::variants_of(package.name, package.release())->variable;
    if (choice.by_variable) {
        finding.found(Message::verbatim(variable + "=" + setting_of(user.snapshot, variable)))
            .note({"libraries.variable-chooses", {{"variable", variable}, {"name", package.name}}});
    } else {
        finding.needs({"libraries.variant-of-torch", {{"cuda", *torch.cuda}, {"torch", torch.version}}})
            .found({"libraries.no-such-variant", {{"name", package.name}, {"version", package.version}}},
                   package.source);
    }
    Fix fix{Fix::Scope::variable};
    if (compat::choose_variant(package, *user.environment, {}, user.on_windows()).paths.empty()) {
        const Message advice{"libraries.build-variant", {{"name", package.name}, {"cuda", *torch.cuda}}};
        fix = release_with_variant(user, torch).value_or(Fix{.summary = advice});
    }
    if (choice.by_variable) fix.actions.emplace_back(ChangeVariable::unset(variable));
    return finding.offer(std::move(fix));
}

std::optional<Finding> missing_part(const LibraryUser& user) {
    const Package& package = user.package;
    const auto part = catalog::part_of(package.name, package.release());
    if (!part || !user.environment->packages_complete) return std::nullopt;
    const Package* installed = user.find(part->name);
    const auto names_it = [&](const std::string& line) { return normal_package_name(line).starts_with(part->name); };
    if (installed != nullptr && (!part->hollow || installed->release() != part->hollow)) return std::nullopt;
    if (part->only_if_declared && std::ranges::none_of(package.requirements, names_it)) return std::nullopt;

    const std::vector<Argument> names{{"name", package.name}, {"part", part->name}};
    Draft finding =
        user.about().finding(part->partly ? Severity::warning : Severity::error, FindingId::python_package_missing,
                             {part->partly ? "libraries.part-for-features" : "libraries.part-missing", names});
    if (part->hollow) return finding.note({"libraries.part-hollow", names});
    if (is_plain_word(package.version))
        finding.offer(installation_fix(*user.environment, {{part->name, "==" + package.version}}));
    return finding;
}

}  // namespace cudafit::check
