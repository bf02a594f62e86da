#pragma once

#include "core/solve/solver.hpp"

// What is offered where no plan keeps to all that was asked.
namespace cudafit::solve {

// A request, and a machine, for which there is a plan.
struct Relaxed {
    Snapshot snapshot;
    Request request;
    std::vector<Message> changes;  // besides those of versions
    bool other_machine = false;
};

// Gives up as little as it can, by the tables.
std::optional<Relaxed> nearest_request(const Snapshot& snapshot, const Request& given);
Relaxed in_wsl2(Relaxed relaxed);

// The chosen builds that the wishes do not allow.
std::vector<MovedPin> builds_moved(const std::vector<Wish>& wishes, const Plan& plan);
std::vector<Finding> notes_on_moves(const Plan& plan);

// The conflict, with the plan as its fix and that plan's notes. It is the plan itself if the request takes the nearest.
Outcome as_nearest(Outcome planned, Finding conflict, const Relaxed& relaxed, const Request& asked);

}  // namespace cudafit::solve
