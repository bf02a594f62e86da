#include "core/solve/request/settling.hpp"

#include <utility>

#include "core/base/strings.hpp"
#include "core/catalog/toolkits.hpp"
#include "core/compat/requirements.hpp"
#include "core/solve/compose/compose.hpp"
#include "core/solve/compose/indexes.hpp"

namespace cudafit::solve {
namespace {

using python::Truth;

// As in conda's "python=3.10".
void take_python_wish(Request& request) {
    const auto wish = std::ranges::find(request.wishes, "python", &Wish::name);
    if (wish == request.wishes.end() || request.wishes.size() == 1) return;
    const auto floor = wish->versions.floor();
    if (!request.python && floor && floor->size() > 1 && wish->versions.text().starts_with("=="))
        request.python = floor->first(2);
    request.wishes.erase(wish);
}

// What passes through keeps its marker for pip. One that cannot be decided holds, unless it is for early patch
// releases of Python and another line names the package for later ones.
void settle_markers(std::vector<Wish>& wishes, const System& system, const Version& python, Request& request) {
    const auto facts = compat::marker_facts(system, python);
    const auto later = compat::marker_facts(system, Version{python.major(), python.minor(), 99});
    std::vector<std::string> undecided;
    std::vector<std::string> ruled_out;
    const auto is_planned = [](const Wish& wish) { return !wish.family.empty() || wish.name == "numpy"; };
    for (Wish& wish : wishes) {
        const auto truth = python::evaluate_marker(wish.marker, facts);
        wish.applies = truth != Truth::no;
        if (truth != Truth::unknown || !is_planned(wish)) continue;
        const auto holds_later = [&](const Wish& other) {
            return other.name == wish.name && python::evaluate_marker(other.marker, later) != Truth::no;
        };
        wish.applies = holds_later(wish) || std::ranges::none_of(wishes, holds_later);
        if (wish.applies) undecided.push_back(wish.text);
    }
    for (const Wish& wish : wishes) {
        const auto stands_in = [&](const Wish& other) { return other.applies && other.name == wish.name; };
        if (is_planned(wish) && std::ranges::none_of(wishes, stands_in)) add_once(ruled_out, wish.name);
    }
    std::erase_if(wishes, [&](const Wish& wish) { return !wish.applies && is_planned(wish); });
    request.note("plan.marker-undecided", undecided);
    if (&wishes == &request.wishes) request.note("plan.marker-false", ruled_out);
}

// pip gets their files too, for the packages that it brings in by itself.
void apply_constraints(Request& request) {
    for (Wish& constraint : std::exchange(request.constraints, {})) {
        const auto is_same = [&](const Wish& wish) { return wish.applies && wish.name == constraint.name; };
        const bool wanted =
            constraint.family.empty() ? std::ranges::any_of(request.wishes, is_same) : request.wants(constraint.family);
        if (!constraint.name.empty() && (wanted || constraint.name == "numpy"))
            request.wishes.push_back(std::move(constraint));
    }
}

// Given another of torch's indexes, pip could prefer its build to the planned one.
void drop_torch_indexes(Request& request) {
    std::erase_if(request.pip_options, [&](const std::string& option) {
        const std::string address(after(option, "="));
        const bool is_source = option.starts_with("--extra-index-url=") || option.starts_with("--find-links=");
        if (is_source && is_torch_index(address)) add_once(request.unused_indexes, address);
        return is_source && is_torch_index(address);
    });
}

Request settled_for(const System& system, const Version& python, Request request) {
    settle_markers(request.wishes, system, python, request);
    settle_markers(request.constraints, system, python, request);
    settle_neighbours(request);
    apply_constraints(request);
    settle_addresses(request, system);
    if (request.wants("torch")) drop_torch_indexes(request);
    return request;
}

}  // namespace

Request for_target(const Snapshot& snapshot, const Request& given) {
    Request request = given;
    take_python_wish(request);
    System system = snapshot.host.system;
    if (system.os == Os::unknown) system.os = Os::linux;
    if (system.architecture.empty()) system.architecture = "x86_64";
    const auto limits = catalog::windows_limits(system);
    const Version present = present_python(snapshot).value_or(limits ? limits->last_python : Version{3, 13});
    const Version python = request.python && !present.starts_with(*request.python) ? *request.python : present;
    Request settled = settled_for(system, python, request);

    // The packages may call for another Python than the one for which their markers were read.
    const auto asks_about_python = [](const Wish& wish) { return contains(wish.marker, "_version"); };
    if (request.python || (std::ranges::none_of(request.wishes, asks_about_python) &&
                           std::ranges::none_of(request.constraints, asks_about_python)))
        return settled;
    Request unmarked = settled;
    for (Wish& wish : unmarked.wishes) wish.marker.clear();
    const auto plan = find_plan(snapshot, unmarked);
    const bool moved = plan && plan->python && !python.starts_with(*plan->python);
    return moved ? settled_for(system, *plan->python, request) : settled;
}

}  // namespace cudafit::solve
