#include "core/solve/request/selecting.hpp"

#include "core/solve/compose/compose.hpp"
#include "core/solve/search/jetson.hpp"

namespace cudafit::solve {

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
