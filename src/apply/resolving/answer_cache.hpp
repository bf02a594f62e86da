#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>

namespace cudafit::apply {

// Answers from an index, kept as long as PyPI lets its pages be kept. So `setup` installs what `plan` has just shown.
// One that cannot be written is only not kept.
class AnswerCache {
public:
    // Without a folder they last for this run alone. Answers that were got with other `settings` are not found.
    AnswerCache(std::string folder, std::string settings);

    std::optional<std::string> find(const std::string& question) const;
    void keep(const std::string& question, const std::string& answer) const;

private:
    std::string path_of(const std::string& question) const;

    std::string folder_;
    std::string settings_;
    mutable std::mutex guard_;
    mutable std::map<std::string, std::string> of_this_run_;
};

}  // namespace cudafit::apply
