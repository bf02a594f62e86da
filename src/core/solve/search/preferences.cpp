#include "core/solve/search/preferences.hpp"

namespace cudafit::solve {
namespace {

bool has_offer(const Domain& domain, bool (*test)(const Offer&)) {
    return std::ranges::any_of(domain, [&](const Offer* offer) { return test(*offer); });
}

// PyPI's build of each release is the one that a tied wheel was made and tested with.
void put_pypi_builds_first(Domain& torches) {
    for (auto first = torches.begin(); first != torches.end();) {
        const auto end =
            std::find_if(first, torches.end(), [&](const Offer* offer) { return !is_same_release(**first, *offer); });
        std::stable_partition(first, end, [](const Offer* offer) { return offer->build->on_pypi; });
        first = end;
    }
}

bool needs_later_torch(const Offer& offer) { return offer.caution() == "later-torch"; }

bool is_makers_wheel(const Offer* offer) { return offer->wheel != nullptr && !offer->wheel->is_by_others(); }

bool is_tied_wheel(const Offer& offer) { return offer.wheel != nullptr && offer.wheel->is_tied; }

}  // namespace

void apply_preferences(const Problem& problem, std::vector<Domain>& domains,
                       const std::function<bool(const std::vector<Domain>&)>& is_solvable) {
    const auto narrow = [&](Domain& domain, const std::function<bool(const Offer*)>& test) {
        Domain other = filtered(domain, test);
        if (other.empty() || other.size() == domain.size()) return;
        std::swap(domain, other);
        if (!is_solvable(domains)) std::swap(domain, other);
    };
    for (Domain& domain : domains) narrow(domain, [](const Offer* offer) { return offer->wheel != nullptr; });
    for (Domain& domain : domains) {
        // Saving a toolkit is not worth a release for an older CUDA.
        const catalog::Wheel* newest = domain.front()->wheel;
        if (newest == nullptr || newest->libraries != catalog::Libraries::toolkit) continue;
        narrow(domain, [&](const Offer* offer) {
            return offer->wheel != nullptr && !offer->toolkits && offer->wheel->cudas == newest->cudas;
        });
    }
    for (Domain& domain : domains) narrow(domain, is_makers_wheel);
    if (domains.empty() || problem.wishes.front().family != "torch") return;

    Domain& torches = domains.front();
    for (const Domain& domain : domains) {
        const Offer& best = *domain.front();
        if (best.family == "cuda" && !find_by(problem.wishes, &Wish::family, "cuda")->versions.empty()) {
            narrow(torches, [&](const Offer* torch) {
                return (*best.toolkits &
                        toolkits_where([&](const Version& cuda) { return cuda == torch->build->cuda; }))
                    .any();
            });
        }
        if (has_offer(domain, is_tied_wheel)) put_pypi_builds_first(torches);
    }
    // Past the torch that a package's makers tested, the nearer the safer.
    for (Domain& domain : domains) {
        if (has_offer(domain, needs_later_torch)) narrow(domain, &Offer::is_solid);
        if (!has_offer(domain, needs_later_torch)) continue;
        std::ranges::stable_sort(torches, {}, [](const Offer* torch) {
            return std::tuple(!torch->is_solid(), !torch->native, torch->release.first(2));
        });
    }
}

std::size_t avoidable_builds(const Selection& selection) {
    const auto platform = catalog::platform_of(selection.machine.system);
    return static_cast<std::size_t>(std::ranges::count_if(selection.offers, [&](const Offer& offer) {
        return offer.project && offer.compiles && !catalog::wheels_of(offer.family, platform).empty();
    }));
}

}  // namespace cudafit::solve
