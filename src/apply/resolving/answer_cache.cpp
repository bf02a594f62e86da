#include "apply/resolving/answer_cache.hpp"

#include <chrono>
#include <filesystem>

#include "apply/download/download.hpp"
#include "apply/store/disk.hpp"
#include "core/base/paths.hpp"
#include "system/files.hpp"
#include "system/native_path.hpp"

namespace cudafit::apply {
namespace {

bool is_fresh(const std::string& path) {
    std::error_code error;
    const auto age = std::filesystem::file_time_type::clock::now() - last_write_time(native_path(path), error);
    return !error && std::chrono::abs(age) < std::chrono::minutes(10);
}

}  // namespace

AnswerCache::AnswerCache(std::string folder, std::string settings)
    : folder_(std::move(folder)), settings_(std::move(settings)) {
    if (folder_.empty()) return;
    for (const std::string& path : entries_of(folder_)) {
        if (!is_fresh(path)) remove_tree(path);
    }
}

std::optional<std::string> AnswerCache::find(const std::string& question) const {
    if (folder_.empty()) {
        const std::scoped_lock lock(guard_);
        const auto found = of_this_run_.find(question);
        return found == of_this_run_.end() ? std::nullopt : std::optional(found->second);
    }
    const auto answer = read_file(path_of(question));
    return answer ? std::optional(*answer) : std::nullopt;
}

void AnswerCache::keep(const std::string& question, const std::string& answer) const {
    if (folder_.empty()) {
        const std::scoped_lock lock(guard_);
        of_this_run_[question] = answer;
    } else if (make_folders(folder_)) {
        write_file(path_of(question), answer);
    }
}

std::string AnswerCache::path_of(const std::string& question) const {
    return join_path(folder_, sha256_of(settings_ + question));
}

}  // namespace cudafit::apply
