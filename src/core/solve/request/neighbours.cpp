#include "core/base/lists.hpp"
#include "core/base/strings.hpp"
#include "core/solve/request/settling.hpp"

namespace cudafit::solve {
namespace {

using Role = catalog::Neighbour::Role;

catalog::Neighbour neighbour_of(const Wish& wish) {
    return wish.family.empty() && wish.applies ? catalog::neighbour_named(wish.name, wish.extras)
                                               : catalog::Neighbour{};
}

bool gives_way_to_torch(const Wish& wish) {
    const Role role = neighbour_of(wish).role;
    return role == Role::conda_cuda ||
           (role == Role::part_of_torch && wish.address.empty() && !wish.versions.pinned().empty());
}

void add_what_they_stand_on(Request& request) {
    std::vector<std::string> needed;
    std::vector<std::string> on_torch;
    std::vector<std::string> own_code;
    bool brings_torch = false;
    for (const auto& wish : request.wishes) {
        const auto neighbour = neighbour_of(wish);
        for (const auto& family : neighbour.needs) add_once(needed, family);
        if (!neighbour.needs.empty()) add_once(on_torch, wish.name);
        if (neighbour.role == Role::own_code) add_once(own_code, wish.name);
        if (neighbour.role != Role::own_torch) continue;
        brings_torch = true;
        request.note("plan.own-torch", {wish.name}, FindingId::untested, Severity::warning);
    }
    request.note("plan.own-code", own_code, FindingId::untested);
    if (brings_torch) return;
    if (!request.wants("torch")) request.note("plan.torch-added", on_torch);
    for (const auto& family : needed) {
        if (!request.wants(family)) request.wishes.push_back({.text = family, .name = family, .family = family});
    }
}

}  // namespace

void settle_neighbours(Request& request) {
    add_what_they_stand_on(request);
    if (request.wants("torch")) {
        request.note("plan.left-out", mapped(filtered(request.wishes, gives_way_to_torch), &Wish::name));
        std::erase_if(request.wishes, gives_way_to_torch);
    }
    for (auto& wish : request.wishes) {
        if (neighbour_of(wish).role == Role::conda_cuda)
            wish = parse_wish("cuda" + wish.versions.text()).value_or(wish);
    }
}

}  // namespace cudafit::solve
