#include "core/solve/request/request.hpp"

#include "core/base/strings.hpp"

namespace cudafit::solve {

void Request::note(const char* key, const std::vector<std::string>& names, FindingId id, Severity severity) {
    if (names.empty()) return;
    notes.push_back({.id = id, .severity = severity, .subject = names.front(), .message = {key, {{"names", names}}}});
}

bool Request::wants(const std::string& family) const {
    return std::ranges::any_of(wishes, [&](const Wish& wish) {
        return wish.family == family || is_among(family, catalog::families_needed_by(wish.family));
    });
}

}  // namespace cudafit::solve
