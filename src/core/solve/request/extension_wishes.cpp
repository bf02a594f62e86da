#include "core/solve/request/extension_wishes.hpp"

#include "core/base/lists.hpp"
#include "core/base/strings.hpp"
#include "core/catalog/extensions.hpp"
#include "core/catalog/projects.hpp"
#include "core/catalog/wheels.hpp"

namespace cudafit::solve {
namespace {

void name_by_repository(Wish& wish) {
    const auto& names = catalog::extension_at(wish.address).names;
    if (names.empty() || !wish.family.empty() || !(wish.name.empty() || wish.address.starts_with("git+"))) return;
    wish.name = wish.family = names.front();
}

bool is_tied_to_torch(const std::string& family) {
    return std::ranges::any_of(catalog::wheels_of(family, catalog::Platform::linux_x86_64), &catalog::Wheel::is_tied);
}

}  // namespace

void settle_repositories(Request& request) {
    std::vector<std::string> needed;
    for (Wish& wish : request.wishes) {
        if (!wish.applies || wish.address.empty()) continue;
        name_by_repository(wish);
        // Another's build of such a package goes with whichever torch pip finds in its metadata.
        if (catalog::framework_of(wish.name).empty() && !wish.family.empty() && !is_tied_to_torch(wish.family))
            append(needed, catalog::families_needed_by(wish.family));
    }
    for (const std::string& family : needed) request.wishes.push_back(Wish::for_any(family));
}

void settle_lacking(Request& request, const System& system) {
    for (Wish& wish : request.wishes) {
        if (!wish.applies || !wish.family.empty() || !wish.address.empty()) continue;
        const auto other = catalog::stand_in_for(wish.name, catalog::platform_of(system));
        if (!other) continue;
        wish.family = wish.name;
        if (other->empty()) continue;
        request.notes.push_back({.id = FindingId::unsupported_on_this_os,
                                 .severity = Severity::note,
                                 .subject = wish.name,
                                 .message = {"extensions.stand-in", {{"name", wish.name}, {"other", *other}}}});
        wish = Wish::for_any(*other);
    }
}

bool is_known_source(const Wish& wish) {
    if (wish.address.empty() || contains(wish.address, ".whl") || (wish.source && !wish.source->compiles_cuda) ||
        catalog::extension_named(wish.family).names.empty())
        return false;
    return std::ranges::any_of(catalog::project_releases(wish.family, catalog::Platform::linux_x86_64),
                               &catalog::ProjectRelease::is_compiled);
}

}  // namespace cudafit::solve
