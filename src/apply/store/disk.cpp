#include "apply/store/disk.hpp"

#include <fmt/format.h>

#include <cerrno>
#include <filesystem>

#include "core/base/paths.hpp"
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

}  // namespace

Result<> OutputFile::outcome() const {
    return disk_outcome(path_, stream_ ? std::error_code{} : std::error_code{errno, std::generic_category()});
}

Result<OutputFile> OutputFile::open(const std::string& path, Mode mode) {
    OutputFile file;
    file.path_ = path;
    errno = EIO;
    file.stream_.open(native_path(path), std::ios::binary | (mode == Mode::append ? std::ios::app : std::ios::trunc));
    return file.outcome().map([&] { return std::move(file); });
}

Result<> OutputFile::write(std::string_view bytes) {
    errno = EIO;
    stream_.write(bytes.data(), static_cast<std::streamsize>(bytes.size()));
    return outcome();
}

Result<> OutputFile::close() {
    errno = EIO;
    stream_.close();
    return outcome();
}

bool is_present(const std::string& path) { return is_link(path) || kind_of(path) != FileKind::missing; }

std::optional<std::uint64_t> size_of(const std::string& file) {
    const auto input = InputFile::open(file);
    return input ? std::optional(input->size()) : std::nullopt;
}

std::string size_text(std::uint64_t bytes) {
    const auto count = static_cast<double>(bytes);
    if (count >= 1e9) return fmt::format("{:.2f} GB", count / 1e9);
    if (count >= 1e6) return fmt::format("{:.1f} MB", count / 1e6);
    if (count >= 1e3) return fmt::format("{:.0f} kB", count / 1e3);
    return fmt::format("{} B", bytes);
}

Result<> check_free_space(const std::string& folder, std::uint64_t bytes, const char* message_key) {
    std::error_code error;
    const std::uint64_t available = fs::space(native_path(folder), error).available;
    if (error || available >= bytes) return {};
    return fail(message_key, {{"folder", folder}, {"needed", size_text(bytes)}, {"free", size_text(available)}});
}

Result<> write_new_file(const std::string& path, std::string_view content) {
    return make_folders(parent_path(path)).and_then([&] { return write_file(path, content); });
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
