// Fixes for packages that demand a release of a framework, or of a library that frameworks share.
#include "core/base/lists.hpp"
#include "core/base/strings.hpp"
#include "core/catalog/extensions.hpp"
#include "core/check/diagnose.hpp"
#include "core/compat/gpu_code.hpp"
#include "core/compat/needs.hpp"
#include "core/compat/requirements.hpp"
#include "core/fix/package_proposer.hpp"

namespace cudafit::fix {
namespace {

// The later ones upwards, then the earlier ones downwards.
std::vector<catalog::TiedRelease> outwards_from(const Package& present, std::vector<catalog::TiedRelease> releases) {
    const auto order = [&](const auto& release) { return python::compare_releases(release.version, present.version); };
    std::erase_if(releases, [&](const auto& release) { return std::is_eq(order(release)); });
    const auto is_later = [&](const auto& release) { return std::is_gt(order(release)); };
    std::reverse(std::stable_partition(releases.begin(), releases.end(), is_later), releases.end());
    return releases;
}

bool runs_on(const catalog::TiedRelease& release, const compat::Machine& machine) {
    const Needs needs{
        .code = compat::declared_code(release.targets, release.cuda), .cuda = release.cuda, .glibc = release.glibc};
    return !compat::judge(needs, machine).refused();
}

}  // namespace

std::vector<const Package*> PackageProposer::holders_of(const Package& leader) const {
    std::vector<const Package*> holders;
    for (const compat::Demand& demand : staying_demands(verifier_.stack(), leader.name, {leader.name})) {
        const python::VersionRange& versions = demand.requirement.versions;
        if (!versions.pinned().empty() && versions.releases().allows(leader.version)) add_once(holders, demand.by);
    }
    return holders;
}

python::VersionRange PackageProposer::releases_open_to(const Package& leader) const {
    python::VersionRange open;
    for (const compat::Demand& demand : staying_demands(verifier_.stack(), leader.name, {leader.name})) {
        const python::VersionRange releases = demand.requirement.versions.releases();
        if (releases.allows(leader.version)) open = open.with(releases);
    }
    return open;
}

// A release that the tables lack is left to the installer.
PackageProposer::Wishes PackageProposer::companions_among(const std::vector<python::Requirement>& requirements) const {
    Wishes wishes;
    for (const python::Requirement& required : requirements) {
        if (!check::moves_with(required.name, "torch")) continue;
        const Wish wish = family_wish(required.name, required.versions.text());
        const auto is_wanted = [&](const catalog::Build& build) { return wish.takes(build); };
        if (std::ranges::any_of(catalog::builds_of(wish.family, platform()), is_wanted)) wishes.push_back(wish);
    }
    return wishes;
}

// That of a companion which was made for the release, then PyPI's, for which others' wheels are made, then any.
std::vector<std::string> PackageProposer::variants_to_try(const std::string& torch_release) const {
    std::vector<std::string> variants;
    for (const compat::Demand& demand : verifier_.stack().demands_on("torch")) {
        if (check::moves_with(demand.by->name, "torch") && demand.by->variant().starts_with("cu") &&
            demand.requirement.versions.pinned() == torch_release)
            add_once(variants, "+" + demand.by->variant());
    }
    if (const auto* build = catalog::find_build("torch", torch_release, platform()))
        add_once(variants, "+" + build->variant);
    variants.emplace_back();
    return variants;
}

std::optional<Fix> PackageProposer::required_framework(const python::Requirement& required, const Wishes& beside) {
    python::VersionRange versions = required.versions;
    for (const compat::Demand& demand : staying_demands(verifier_.stack(), required.name, {})) {
        if (can_be_met(versions.with(demand.requirement.versions)))
            versions = versions.with(demand.requirement.versions);
    }
    const Wish any{.name = required.name, .family = catalog::framework_of(required.name)};
    const std::string release = versions.pinned();
    const Package* present = environment_.find(required.name);
    if (release.empty() && present != nullptr && present->release()) {
        return nearest_release(solve::with_versions(any, "==" + public_version(*present)), versions,
                               {.wishes = beside, .python = kept_python(), .keep_driver = true});
    }
    std::vector<std::string> ranges{versions.text()};
    if (any.family == "torch" && !release.empty() && versions.local().empty())
        ranges = mapped(variants_to_try(release), [&](const std::string& variant) { return "==" + release + variant; });
    for (const std::string& range : ranges) {
        Wishes wishes = beside;
        wishes.insert(wishes.begin(), solve::with_versions(any, range));
        if (auto fix = attempt_wishes(std::move(wishes))) return fix;
    }
    return std::nullopt;
}

std::optional<Fix> PackageProposer::required_releases() {
    std::vector<python::Requirement> all;
    std::vector<python::Requirement> unmet;
    for (const compat::Demand& demand : verifier_.stack().demands()) {
        if (demand.by != &subject_) continue;
        const python::Requirement& required = demand.requirement;
        const std::string family = catalog::framework_of(required.name);
        if (catalog::builds_of(family, platform()).empty()) continue;
        all.push_back(required);
        // A part of an installed JAX needs no planning.
        const bool missing = environment_.find(required.name) == nullptr && environment_.find(family) == nullptr &&
                             is_about({FindingId::python_package_missing}) && !demand.optional;
        if (missing || compat::judge_requirement(subject_.name, required, environment_).refused())
            unmet.push_back(required);
    }
    if (unmet.empty()) return std::nullopt;
    const python::Requirement* torch = find_by(unmet, &python::Requirement::name, "torch");
    const python::Requirement& first = torch != nullptr ? *torch : unmet.front();
    Wishes beside = torch_under(catalog::framework_of(first.name));
    if (torch != nullptr || !beside.empty()) append(beside, companions_among(torch != nullptr ? all : unmet));
    auto fix = required_framework(first, beside);
    return fix ? fix : tied_release(subject_, {TorchChoice::installed, TorchChoice::on_pypi, TorchChoice::any});
}

// The one that pins moves on, rather than the other going back.
std::optional<Fix> PackageProposer::settle_with(const Package& rival, bool own_pin) {
    const auto move = [&](const Package& package) {
        return sharing_build(package, catalog::framework_of(package.name));
    };
    auto fix = move(own_pin ? subject_ : rival);
    if (fix && fix->proof == Proof::proved) return fix;
    auto second = move(own_pin ? rival : subject_);
    if (fix || second) return second && (!fix || second->proof == Proof::proved) ? second : fix;
    // No two builds pin alike, but the later libraries that a later rival brings serve the subject too.
    return nearest_release(family_wish(catalog::framework_of(rival.name), "==" + public_version(rival)),
                           releases_open_to(rival), {.python = kept_python(), .keep_driver = true});
}

std::optional<Fix> PackageProposer::shared_libraries() {
    const std::string family = catalog::framework_of(subject_.name);
    for (const compat::Demand& demand : verifier_.stack().demands()) {
        const python::Requirement& required = demand.requirement;
        if (family.empty() || !compat::is_nvidia_wheel(required.name) ||
            catalog::framework_of(demand.by->name) != family ||
            !compat::judge_requirement(subject_.name, required, environment_).refused())
            continue;
        for (const compat::Demand& other : verifier_.stack().demands_on(required.name)) {
            const std::string rival = catalog::framework_of(other.by->name);
            if (rival.empty() || rival == family || can_be_met(required.versions.with(other.requirement.versions)))
                continue;
            return settle_with(*other.by, !required.versions.pinned().empty());
        }
    }
    return std::nullopt;
}

std::optional<Fix> PackageProposer::attempt_tied(const catalog::TiedRelease& release, TorchChoice choice) {
    std::vector<PlannedPackage> more{{.kind = PlannedPackage::Kind::wheel,
                                      .name = release.name,
                                      .version = release.version,
                                      .requirement = release.name + "==" + release.version,
                                      .cuda = release.cuda,
                                      .targets = release.targets}};
    for (const python::Requirement& required : release.requirements) {
        if (catalog::framework_of(required.name).empty())
            more.push_back({.name = required.name, .requirement = required.text()});
    }
    const Package* torch = environment_.find("torch");
    const compat::Machine machine = compat::machine_of(snapshot_.host);
    for (const catalog::Build& build : catalog::builds_of("torch", platform())) {
        if (build.version != release.torch || (release.cuda && release.cuda->major() != build.cuda.major())) continue;
        const bool installed =
            torch != nullptr && public_version(*torch) == build.version && variant_of(*torch) == build.variant;
        if ((choice == TorchChoice::installed && !installed) || (choice == TorchChoice::on_pypi && !build.on_pypi) ||
            compat::judge(compat::needs_of(build), machine).refused())
            continue;
        Wishes wishes = companions_among(release.requirements);
        wishes.insert(wishes.begin(), family_wish("torch", "==" + build.version + "+" + build.variant));
        if (auto fix = attempt_wishes(std::move(wishes), more)) return fix;
    }
    return std::nullopt;
}

std::optional<Fix> PackageProposer::tied_release(const Package& holder, std::initializer_list<TorchChoice> choices) {
    if (!is_published(holder) || !kept_python()) return std::nullopt;
    const compat::Machine machine = compat::machine_of(snapshot_.host);
    std::vector<catalog::TiedRelease> nearest;  // one for each torch
    for (auto& release : outwards_from(holder, catalog::tied_releases(holder.name, platform()))) {
        if (release.python.allows(*kept_python()) && runs_on(release, machine) &&
            find_by(nearest, &catalog::TiedRelease::torch, release.torch) == nullptr)
            nearest.push_back(std::move(release));
    }
    for (const TorchChoice choice : choices) {
        if (choice != TorchChoice::installed && machine.gpus.empty()) break;
        for (const catalog::TiedRelease& release : nearest) {
            if (auto fix = attempt_tied(release, choice)) return fix;
        }
    }
    return std::nullopt;
}

std::optional<Fix> PackageProposer::other_holders(const std::vector<const Package*>& holders) {
    for (const Package* holder : holders) {
        if (auto fix = tied_release(*holder, {TorchChoice::on_pypi, TorchChoice::any})) return fix;
    }
    return std::nullopt;
}

}  // namespace cudafit::fix
