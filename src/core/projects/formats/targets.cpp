#include "core/projects/formats/targets.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <array>
#include <bit>

#include "core/base/strings.hpp"
#include "core/projects/formats/manifest.hpp"
#include "core/python/marker.hpp"

namespace cudafit::projects {
namespace {

struct TargetSystem {
    const char* platform;
    const char* system;
    const char* os;
    const char* machine;
};

constexpr std::array target_systems{TargetSystem{"linux", "Linux", "posix", "x86_64"},
                                    TargetSystem{"linux", "Linux", "posix", "aarch64"},
                                    TargetSystem{"win32", "Windows", "nt", "AMD64"}};
// By which of those systems they hold for.
constexpr std::array system_markers{"",
                                    "sys_platform == 'linux' and platform_machine == 'x86_64'",
                                    "platform_machine == 'aarch64'",
                                    "sys_platform == 'linux'",
                                    "sys_platform == 'win32'",
                                    "platform_machine != 'aarch64'",
                                    "platform_machine != 'x86_64'",
                                    ""};
constexpr int first_minor = 6;
constexpr int minor_count = 20;
constexpr Targets every_minor = (Targets{1} << minor_count) - 1;

// Each Python counts as its last patch release.
std::string last_patch(int minor) { return fmt::format("3.{}.99", first_minor + minor); }

std::string minors_marker(Targets minors, Targets allowed) {
    std::vector<std::string> runs;
    while (minors != 0) {
        const int start = std::countr_zero(minors);
        const int end = start + std::countr_one(minors >> start);
        minors = minors >> end << end;
        const auto bound = [](const char* relation, int minor) {
            return fmt::format("python_version {} '3.{}'", relation, first_minor + minor);
        };
        const std::string from = start > std::countr_zero(allowed) ? bound(">=", start) : "";
        const std::string to = (allowed >> end) != 0 ? bound("<", end) : "";
        runs.push_back(end == start + 1 && !from.empty() && !to.empty() ? bound("==", start) : both_markers(from, to));
    }
    return join(runs, " or ");
}

}  // namespace

TargetSets::TargetSets(const python::VersionRange& pythons, Choices choices) : choices_(std::move(choices)) {
    const Version floor = pythons.floor().value_or(Version{});
    Targets minors = 0;
    for (int minor = 0; minor < minor_count; ++minor) {
        if (pythons.allows(last_patch(minor)) || floor.first(2) == Version{3, first_minor + minor})
            minors |= Targets{1} << minor;
    }
    for (std::size_t system = 0; system < target_systems.size(); ++system)
        all_ |= (minors == 0 ? every_minor : minors) << (system * minor_count);
}

// uv writes "extra == 'extra-4-name-cu121'" for lists that conflict, and pylock.toml has "'cu121' in extras".
std::string TargetSets::with_choices(std::string marker) const {
    static const RE2 of_uv(R"((extra (==|!=) '(extra|group)-(\d{1,3})-([\w.-]+)'))");
    static const RE2 of_pylock(R"((['"]([\w.-]+)['"] +(not +)?in +(extras|dependency_groups)))");
    const auto settle = [&](const std::string& term, const std::string& kind, const std::string& name, bool wanted) {
        const bool chosen =
            is_among(python::normal_package_name(name), kind.starts_with("extra") ? choices_.extras : choices_.groups);
        marker = replace_all(marker, term, chosen == wanted ? "os_name != ''" : "os_name == ''");
    };
    std::string term, relation, kind, name;
    for (std::size_t length = 0; RE2::PartialMatch(marker, of_uv, &term, &relation, &kind, &length, &name);)
        settle(term, kind, name.substr(std::min(length + 1, name.size())), relation == "==");
    while (RE2::PartialMatch(marker, of_pylock, &term, &name, &relation, &kind))
        settle(term, kind, name, relation.empty());
    return marker;
}

Targets TargetSets::where(const std::string& marker) {
    if (marker.empty()) return all_;
    const auto [known, is_new] = known_.try_emplace(marker, 0);
    if (!is_new) return known->second;
    const std::string settled = with_choices(marker);
    const bool asks_python = contains(settled, "_version");
    for (std::size_t place = 0; place < target_systems.size(); ++place) {
        const TargetSystem& system = target_systems[place];
        python::MarkerFacts facts{{"sys_platform", system.platform},
                                  {"platform_system", system.system},
                                  {"os_name", system.os},
                                  {"platform_machine", system.machine},
                                  {"implementation_name", "cpython"},
                                  {"platform_python_implementation", "CPython"}};
        for (int minor = 0; minor < (asks_python ? minor_count : 1); ++minor) {
            const Targets these = ((asks_python ? Targets{1} << minor : every_minor) << (place * minor_count)) & all_;
            facts["python_full_version"] = facts["implementation_version"] = last_patch(minor);
            facts["python_version"] = fmt::format("3.{}", first_minor + minor);
            if (these != 0 && python::evaluate_marker(settled, facts) != python::Truth::no) known->second |= these;
        }
    }
    return known->second;
}

std::string TargetSets::marker_for(Targets targets) const {
    std::map<Targets, std::size_t> systems_by_minors;
    for (std::size_t system = 0; system < target_systems.size(); ++system)
        systems_by_minors[(targets >> (system * minor_count)) & every_minor] |= std::size_t{1} << system;
    systems_by_minors.erase(0);
    std::vector<std::string> parts;
    parts.reserve(systems_by_minors.size());
    for (const auto& [minors, systems] : systems_by_minors)
        parts.push_back(both_markers(system_markers.at(systems), minors_marker(minors, all_ & every_minor)));
    return join(parts, " or ");
}

}  // namespace cudafit::projects
