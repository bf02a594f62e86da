#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "core/base/result.hpp"

// The ways in which installing changes a disk, beyond system/files.hpp.
namespace cudafit::apply {

// A file written from front to back. Only `close` tells that all of it reached the disk.
class OutputFile {
public:
    enum class Mode { replace, append };
    static Result<OutputFile> open(const std::string& path, Mode mode);

    Result<> write(std::string_view bytes);
    Result<> close();

private:
    struct State;
    std::shared_ptr<State> state_;
};

// Excludes other processes until it is destroyed or this one dies.
class FileLock {
public:
    enum class Wait { no, yes };
    // Empty if another process holds it and `wait` is no.
    static Result<std::optional<FileLock>> acquire(const std::string& path, Wait wait);
    // Calls `before_waiting` if another process holds it.
    static Result<FileLock> await(const std::string& path, const std::function<void()>& before_waiting);

private:
    std::shared_ptr<void> handle_;
};

// True also for a link that leads nowhere.
bool is_present(const std::string& path);
std::optional<std::uint64_t> size_of(const std::string& file);
// Fails early, with that message, where `bytes` clearly do not fit.
Result<> check_free_space(const std::string& folder, std::uint64_t bytes, const char* message_key);

// Replaces a file at `to`.
Result<> move_path(const std::string& from, const std::string& to);
// Swaps two folders in one step. False, with nothing changed, where the file system cannot.
bool exchange_folders(const std::string& first, const std::string& second);
// Follows no link. A path that is not there is no error.
Result<> remove_tree(const std::string& path);

// A second name for the file, or a copy where the file system has no hard links.
Result<> link_or_copy(const std::string& file, const std::string& new_name);
// `target` is relative to the link's folder. Windows reserves links for administrators, so it gets a copy.
Result<> make_link(const std::string& link, const std::string& target);
std::string link_target(const std::string& link);
Result<> make_executable(const std::string& file);

}  // namespace cudafit::apply
