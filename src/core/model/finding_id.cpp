#include "core/model/finding_id.hpp"

#include "core/base/strings.hpp"

namespace cudafit {
namespace {

const std::vector<std::string>& finding_names() {
    static const auto names = split_words(replace_all(replace_all(finding_enumerators, ",", ""), "_", "-"));
    return names;
}

}  // namespace

const std::string& name_of(FindingId id) { return finding_names().at(static_cast<std::size_t>(id)); }

std::optional<FindingId> finding_named(std::string_view name) {
    const auto found = std::ranges::find(finding_names(), name);
    if (found == finding_names().end()) return std::nullopt;
    return static_cast<FindingId>(found - finding_names().begin());
}

}  // namespace cudafit
