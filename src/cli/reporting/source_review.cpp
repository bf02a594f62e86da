#include "cli/reporting/source_review.hpp"

#include "core/compat/machine.hpp"
#include "core/solve/review/source_rules.hpp"
#include "system/files.hpp"

namespace cudafit::cli {

bool may_hold_sources(const std::vector<std::string>& paths) {
    return std::ranges::any_of(paths, [](const auto& path) { return is_folder(path) || sources::is_build_file(path); });
}

SourceReview review_sources(const std::vector<std::string>& paths, const Snapshot& snapshot) {
    const auto files = sources::read_build_files(paths);
    SourceReview review{.files = static_cast<int>(files.size()), .findings = solve::judge_build_files(files, snapshot)};
    for (const auto& file : files) review.settings += static_cast<int>(file.settings.size());
    review.undecided = review.settings > 0 && compat::machine_of(snapshot).gpus.empty();
    return review;
}

void write_source_summary(report::Page& page, const SourceReview& review) {
    if (review.files == 0 || (review.settings == 0 && !page.text().empty())) return;
    const char* outcome = review.undecided ? "sources.summary-no-gpu" : "sources.summary-clear";
    if (review.settings == 0) outcome = "sources.summary-nothing";
    if (!review.findings.empty()) outcome = "sources.summary";
    page.gap();
    page.paragraph(page.say(outcome, {{"files", review.files}, {"settings", review.settings}}));
}

}  // namespace cudafit::cli
