#include "apply/store/disk.hpp"

#include <cerrno>
#include <filesystem>
#include <fstream>

#include "apply/observer.hpp"
#include "system/files.hpp"
#include "system/input_file.hpp"
#include "system/native_path.hpp"

namespace cudafit::apply {
namespace fs = std::filesystem;
namespace {

Result<> disk_outcome(const std::string& path, std::error_code error) {
    if (error) return fail(file_error(path, error));
    return {};
}

Result<> stream_outcome(const std::ofstream& stream, const std::string& path) {
    return disk_outcome(path, stream ? std::error_code{} : std::error_code{errno, std::generic_category()});
}

}  // namespace

struct OutputFile::State {
    std::string path;
    std::ofstream stream;
};

Result<OutputFile> OutputFile::open(const std::string& path, Mode mode) {
    OutputFile file;
    file.state_ = std::make_shared<State>();
    file.state_->path = path;
    errno = EIO;
    file.state_->stream.open(native_path(path),
                             std::ios::binary | (mode == Mode::append ? std::ios::app : std::ios::trunc));
    return stream_outcome(file.state_->stream, path).map([&] { return file; });
}

Result<> OutputFile::write(std::string_view bytes) {
    errno = EIO;
    state_->stream.write(bytes.data(), static_cast<std::streamsize>(bytes.size()));
    return stream_outcome(state_->stream, state_->path);
}

Result<> OutputFile::close() {
    errno = EIO;
    state_->stream.close();
    return stream_outcome(state_->stream, state_->path);
}

Result<FileLock> FileLock::await(const std::string& path, const std::function<void()>& before_waiting) {
    auto lock = acquire(path, Wait::no);
    if (lock && !*lock) {
        before_waiting();
        lock = acquire(path, Wait::yes);
    }
    return lock.map([](const auto& held) { return held.value_or(FileLock{}); });
}

bool is_present(const std::string& path) { return is_link(path) || kind_of(path) != FileKind::missing; }

std::optional<std::uint64_t> size_of(const std::string& file) {
    const auto input = InputFile::open(file);
    return input ? std::optional(input->size()) : std::nullopt;
}

Result<> check_free_space(const std::string& folder, std::uint64_t bytes, const char* message_key) {
    std::error_code error;
    const std::uint64_t available = fs::space(native_path(folder), error).available;
    if (error || available >= bytes) return {};
    return fail(message_key, {{"folder", folder}, {"needed", size_text(bytes)}, {"free", size_text(available)}});
}

Result<> remove_tree(const std::string& path) {
    std::error_code error;
    if (is_present(path)) fs::remove_all(native_path(path), error);
    return disk_outcome(path, error);
}

Result<> link_or_copy(const std::string& file, const std::string& new_name) {
    std::error_code error;
    fs::create_hard_link(native_path(file), native_path(new_name), error);
    if (error) fs::copy_file(native_path(file), native_path(new_name), error);
    return disk_outcome(new_name, error);
}

std::string link_target(const std::string& link) {
    std::error_code error;
    return fs::read_symlink(native_path(link), error).string();
}

Result<> make_executable(const std::string& file) {
    std::error_code error;
    using fs::perms;
    fs::permissions(native_path(file), perms::owner_exec | perms::group_exec | perms::others_exec,
                    fs::perm_options::add, error);
    return disk_outcome(file, error);
}

}  // namespace cudafit::apply
