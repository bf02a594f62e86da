#include "core/solve/request/neighbours.hpp"

#include "core/base/strings.hpp"
#include "core/catalog/builds.hpp"
#include "core/solve/request/markers.hpp"
#include "core/solve/search/reasons.hpp"

namespace cudafit::solve {
namespace {

using Role = catalog::Neighbour::Role;

catalog::Neighbour neighbour_of(const Wish& wish) {
    return wish.family.empty() ? catalog::neighbour_named(wish.name, wish.extras) : catalog::Neighbour{};
}

bool gives_way_to_torch(const Wish& wish) {
    const Role role = neighbour_of(wish).role;
    return role == Role::conda_cuda || (role == Role::part_of_torch && !wish.versions.pinned().empty());
}

bool wants_family(const Request& request, const std::string& family) {
    return std::ranges::any_of(request.wishes, [&](const Wish& wish) {
        return wish.family == family || is_among(family, catalog::families_needed_by(wish.family));
    });
}

// As in conda's "python=3.10".
void take_python_wish(Request& request) {
    const auto wish = std::ranges::find(request.wishes, "python", &Wish::name);
    if (wish == request.wishes.end() || request.wishes.size() == 1) return;
    const auto floor = wish->versions.floor();
    if (!request.python && floor && floor->size() > 1 && wish->versions.text().starts_with("=="))
        request.python = floor->first(2);
    request.wishes.erase(wish);
}

void add_what_they_stand_on(Request& request, const System& system, const Version& python) {
    std::vector<std::string> needed;
    for (const auto& wish : request.wishes) {
        const auto neighbour = neighbour_of(wish);
        if (neighbour.role == Role::none || !marker_holds(wish.marker, system, python)) continue;
        if (neighbour.role == Role::own_torch) return;
        for (const auto& family : neighbour.needs) add_once(needed, family);
    }
    for (const auto& family : needed) {
        if (!wants_family(request, family))
            request.wishes.push_back({.text = family, .name = family, .family = family});
    }
}

}  // namespace

Request with_neighbours_settled(Request request, const System& system, const Version& python) {
    take_python_wish(request);
    add_what_they_stand_on(request, system, request.python.value_or(python));
    if (wants_family(request, "torch")) std::erase_if(request.wishes, gives_way_to_torch);
    for (auto& wish : request.wishes) {
        if (neighbour_of(wish).role == Role::conda_cuda)
            wish = parse_wish("cuda" + wish.versions.text()).value_or(wish);
    }
    return request;
}

std::vector<Finding> neighbour_notes(const Request& given, const Request& settled) {
    const bool has_torch = wants_family(settled, "torch");
    const bool torch_added = has_torch && !wants_family(given, "torch");
    std::vector<std::string> on_torch;
    std::vector<std::string> left_out;
    std::vector<std::string> own_code;
    std::vector<Finding> notes;
    for (const auto& wish : given.wishes) {
        const auto neighbour = neighbour_of(wish);
        if (torch_added && !neighbour.needs.empty()) add_once(on_torch, wish.name);
        if (neighbour.role == Role::own_code) add_once(own_code, wish.name);
        if (has_torch && gives_way_to_torch(wish)) add_once(left_out, wish.name);
        if (neighbour.role == Role::own_torch) {
            notes.push_back(plan_note(FindingId::untested, wish.name, {"plan.own-torch", {{"name", wish.name}}},
                                      Severity::warning));
        }
    }
    const auto note = [&](FindingId id, const char* key, const std::vector<std::string>& names) {
        if (!names.empty()) notes.push_back(plan_note(id, names.front(), {key, {{"names", names}}}));
    };
    note(FindingId::usage, "plan.torch-added", on_torch);
    note(FindingId::usage, "plan.left-out", left_out);
    note(FindingId::untested, "plan.own-code", own_code);
    return notes;
}

}  // namespace cudafit::solve
