#include "core/solve/compose/wheels.hpp"

#include <fmt/format.h>

#include "core/base/strings.hpp"
#include "core/python/wheel_name.hpp"

namespace cudafit::solve {
namespace {

Variables address_facts(const Offer& offer, const Selection& selection, const Version& python) {
    const catalog::Wheel& wheel = *offer.wheel;
    const System& system = selection.machine.system;
    const Offer* torch = offer.on_torch_libraries ? selection.find("torch") : nullptr;
    const Version cuda = torch != nullptr ? torch->build->cuda : wheel.cudas.front();
    const std::string py = fmt::format("{}{}", python.major(), python.minor());
    const char* linux_tag = system.architecture == "aarch64" ? "linux_aarch64" : "linux_x86_64";
    Variables facts{{"name", replace_all(wheel.distribution, "-", "_")},
                    {"version", offer.version},
                    {"tag", wheel.tag},
                    {"py", py},
                    {"python", fmt::format("cp{0}-cp{0}{1}", py, python < Version{3, 8} ? "m" : "")},
                    {"platform", system.is_windows() ? "win_amd64" : linux_tag},
                    {"cuda", cuda.text()},
                    {"cuda_major", cuda.first(1).text()}};
    if (torch == nullptr) return facts;
    // torch took the C++11 ABI with the move of each variant to manylinux 2.28.
    facts.insert({{"torch", torch->version},
                  {"series", torch->release.first(2).text()},
                  {"abi", torch->build->glibc >= Version{2, 28} ? "TRUE" : "FALSE"}});
    return facts;
}

std::string filled_in(std::string pattern, const Variables& facts) {
    for (const auto& [name, value] : facts) {
        pattern = replace_all(pattern, fmt::format("{{{}}}", name), value);
        pattern = replace_all(pattern, fmt::format("{{{}_}}", name), replace_all(value, ".", ""));
    }
    return pattern;
}

void locate_at_host(PlannedPackage& package, const catalog::WheelHost& host, Variables facts,
                    const std::string& extras) {
    using Use = catalog::WheelHost::Use;
    package.variant = facts["label"] = filled_in(host.label, facts);
    const std::string address = filled_in(host.address, facts);
    if (host.use == Use::file) {
        package.wheel = python::file_name_in(address);
        const std::string url = replace_all(address, "+", "%2B");
        package.requirement = package.name + extras + " @ " + url;
        if (extras.empty()) package.url = url;
        return;
    }
    if (!package.variant.empty()) package.requirement += "+" + package.variant;
    (host.use == Use::links ? package.links : package.extra_index) = address;
}

// Whether the plan, as it is, runs that offer in the place of the chosen one.
bool would_do_as_well(const Offer& other, const Offer& chosen, const Selection& selection) {
    const auto clashes = [&](const Offer& one) { return one.family != other.family && clash_between(one, other); };
    const bool same_libraries = other.on_torch_libraries == chosen.on_torch_libraries &&
                                other.toolkits == chosen.toolkits &&
                                (!other.cudnn || (selection.cudnn && other.cudnn->allows(*selection.cudnn)));
    return same_libraries && other.wheel->distribution == chosen.wheel->distribution && other.is_solid() &&
           !rejection_of(other, selection.machine) && std::ranges::none_of(selection.offers, clashes);
}

python::VersionRange releases_like(const Offer& chosen, const Selection& selection) {
    auto alike = wheel_offers(Wish::for_any(chosen.family), selection.machine, Builders::makers);
    std::erase_if(alike, [&](const Offer& other) { return !would_do_as_well(other, chosen, selection); });
    std::string from = chosen.wheel->from;
    std::string until = chosen.wheel->until;
    std::for_each(alike.rbegin(), alike.rend(), [&](const Offer& other) {
        if (other.wheel->until == from && !from.empty()) from = other.wheel->from;
    });
    for (const Offer& other : alike) {
        if (other.wheel->from == until && !until.empty()) until = other.wheel->until;
    }
    std::vector<std::string> clauses;
    if (!from.empty()) clauses.push_back(">=" + from);
    if (!until.empty()) clauses.push_back("<" + until);
    return python::VersionRange::parse(join(clauses, ",")).value_or(python::VersionRange{});
}

}  // namespace

PlannedPackage wheel_package(const Offer& offer, const Problem& problem, const Selection& selection,
                             const Version& python) {
    const catalog::Wheel& wheel = *offer.wheel;
    const Wish& wish = problem.wish_for(offer);
    PlannedPackage package{.name = wheel.distribution.empty() ? wish.name : wheel.distribution,
                           .targets = wheel.targets};
    const Offer* torch = offer.on_torch_libraries ? selection.find("torch") : nullptr;
    if (!wheel.cudas.empty()) package.cuda = torch != nullptr ? torch->build->cuda : wheel.cudas.back();
    if (wheel.versions.empty() && !offer.pinned) {
        package.requirement = package.name + wish.extras + wish.versions.with(releases_like(offer, selection)).text();
        return package;
    }
    package.kind = PlannedPackage::Kind::wheel;
    package.version = offer.version;
    package.requirement = package.name + wish.extras + "==" + offer.version;
    if (wheel.host) locate_at_host(package, *wheel.host, address_facts(offer, selection, python), wish.extras);
    return package;
}

std::vector<const catalog::Build*> pinned_companions(const Offer& offer, const Selection& selection) {
    std::vector<const catalog::Build*> companions;
    const Offer* torch = selection.find("torch");
    if (offer.wheel == nullptr || torch == nullptr) return companions;
    for (const python::Requirement& required : offer.wheel->requirements) {
        if (required.versions.pinned().empty()) continue;
        const auto is_it = [&](const catalog::Build& build) {
            return build.libraries == catalog::Libraries::none && build.variant == torch->build->variant &&
                   required.versions.allows(build.version);
        };
        if (const auto* build = find_first(catalog::builds_of(required.name, torch->build->platform), is_it))
            companions.push_back(build);
    }
    return companions;
}

}  // namespace cudafit::solve
