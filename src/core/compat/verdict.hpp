#pragma once

#include <optional>

#include "core/base/message.hpp"
#include "core/model/finding_id.hpp"

// The one judge. Every command asks here whether something runs on a machine, and differs from the others only in
// what it makes of the answer.
namespace cudafit::compat {

// From best to worst. `degraded`: it runs, but slowly, in part or without NVIDIA's support.
enum class Answer { yes, unknown, degraded, no };

struct Verdict {
    Answer answer = Answer::yes;
    FindingId id{};                // for `degraded` and `no`,
    Message reason;                // with a clause that says why,
    std::optional<Version> limit;  // and the driver, toolkit or glibc at which the answer would change

    static Verdict refusal(FindingId id, Message reason, std::optional<Version> limit = {}) {
        return {Answer::no, id, std::move(reason), std::move(limit)};
    }
    bool refused() const { return answer == Answer::no; }
    bool degraded() const { return answer == Answer::degraded; }
    // Of equal answers the first stays.
    void worsen(Verdict other) {
        if (other.answer > answer) *this = std::move(other);
    }
};

}  // namespace cudafit::compat
