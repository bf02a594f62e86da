#include "core/solve/request/selecting.hpp"

#include "core/catalog/toolkits.hpp"
#include "core/solve/compose/compose.hpp"
#include "core/solve/request/markers.hpp"
#include "core/solve/request/neighbours.hpp"
#include "core/solve/search/jetson.hpp"

namespace cudafit::solve {

Request for_target(const Snapshot& snapshot, Request request) {
    const auto limits = catalog::windows_limits(snapshot.host.system);
    const Version usual = limits ? limits->last_python : Version{3, 13};
    const Version present = present_python(snapshot).value_or(usual);
    request = with_neighbours_settled(std::move(request), snapshot.host.system, present);
    const Version python = request.python.value_or(present);
    std::erase_if(request.wishes, [&](const Wish& wish) {
        return (!wish.family.empty() || wish.name == "numpy") &&
               !marker_holds(wish.marker, snapshot.host.system, python);
    });
    return request;
}

Problem problem_for(const Snapshot& snapshot, const Request& request) {
    Machine machine = as_jetson(machine_of(snapshot), snapshot.host.driver);
    if (request.python) machine.python = request.python->first(2);
    return problem_of(std::move(machine), request.wishes);
}

std::optional<Selection> select_for(const Snapshot& snapshot, const Request& request, Problem problem) {
    const auto python = present_python(snapshot);
    if (problem.wishes.empty()) problem.machine.gpus.clear();
    if (problem.machine.driver) {
        auto selection = best_selection(problem, python);
        if (selection || request.keep_driver) return selection;
    }
    problem.machine = with_newest_driver(std::move(problem.machine));
    return best_selection(problem, python);
}

}  // namespace cudafit::solve
