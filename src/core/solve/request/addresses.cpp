#include "core/base/strings.hpp"
#include "core/compat/requirements.hpp"
#include "core/solve/request/settling.hpp"

namespace cudafit::solve {
namespace {

// Builds without a suffix differ only in their index's folder. PyPI refuses the tag that one's own Linux builds get.
const catalog::Build* official_build(const Wish& wish, const System& system) {
    const auto wheel = python::parse_wheel_name(wish.address);
    if (!wheel) return nullptr;
    const catalog::Build* on_pypi = nullptr;
    for (const auto& build : catalog::builds_of(wish.family, catalog::platform_of(system))) {
        if (build.distribution != wish.name) continue;
        const bool tells_variant = !build.suffix.empty() || contains(wish.address, "/" + build.variant + "/");
        if (tells_variant && wheel->version == build.version + build.suffix) return &build;
        if (build.on_pypi && wheel->version == build.version && !wheel->tag.platform.starts_with("linux_"))
            on_pypi = &build;
    }
    return on_pypi;
}

void check_wheel(const Wish& wish, const System& system, Request& request) {
    const auto wheel = python::parse_wheel_name(wish.address);
    if (!wheel || !wish.applies) return;
    if (!request.python && wheel->tag.is_tied_to_python()) request.python = wheel->tag.python_version();
    const auto verdict = compat::judge_wheel(python::file_name_in(wish.address), wheel->tag, system, request.python);
    if (verdict.refused()) request.notes.push_back({.id = verdict.id, .subject = wish.name, .message = verdict.reason});
}

void leave_to_pip(const Wish& own, const System& system, Request& request) {
    const std::string family = own.family;
    std::vector<std::string> names;
    for (Wish& wish : request.wishes) {
        if (wish.family != family && !is_among(family, catalog::families_needed_by(wish.family))) continue;
        add_once(names, wish.name);
        wish.family.clear();
    }
    const bool is_framework = !catalog::builds_of(family, catalog::platform_of(system)).empty();
    request.note("plan.own-build", names, FindingId::untested, is_framework ? Severity::warning : Severity::note);
    if (own.names_build_without_cuda())
        request.note("plan.not-for-nvidia", {own.name + own.versions.text()}, FindingId::cpu_only_build,
                     Severity::warning);
}

}  // namespace

void settle_addresses(Request& request, const System& system) {
    for (Wish& wish : request.wishes) {
        if (wish.address.empty()) continue;
        check_wheel(wish, system, request);
        if (wish.family.empty()) continue;
        if (const catalog::Build* build = official_build(wish, system)) {
            wish.versions = with_versions(wish, "==" + build->version + "+" + build->variant).versions;
        } else {
            leave_to_pip(wish, system, request);
        }
    }
    // The first wish of a family stands for it in the search.
    std::stable_partition(request.wishes.begin(), request.wishes.end(),
                          [](const Wish& wish) { return !wish.family.empty() && !wish.address.empty(); });
}

}  // namespace cudafit::solve
