#include <algorithm>

#include "system/files.hpp"
#include "system/input_file.hpp"
#include "system/win32.hpp"

namespace cudafit {

struct InputFile::Opened {
    win32::Handle file;
};

Result<InputFile> InputFile::open(const std::string& path) {
    // Backup semantics let a folder open, so that it is told from a file that is forbidden.
    win32::Handle file(CreateFileW(win32::long_path(path).c_str(), GENERIC_READ,
                                   FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, nullptr, OPEN_EXISTING,
                                   FILE_FLAG_BACKUP_SEMANTICS, nullptr));
    if (!file) return fail(file_error(path, win32::last_error()));
    if (GetFileType(file.get()) != FILE_TYPE_DISK) return fail("base.not-a-file", {{"path", path}});
    BY_HANDLE_FILE_INFORMATION about{};
    if (!GetFileInformationByHandle(file.get(), &about)) return fail(file_error(path, win32::last_error()));
    if ((about.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY) != 0) return fail("base.is-folder", {{"path", path}});
    const std::uint64_t size = std::uint64_t{about.nFileSizeHigh} << 32U | about.nFileSizeLow;
    return InputFile(std::make_shared<Opened>(Opened{std::move(file)}), size);
}

// Windows takes this hint only when a file is opened, and reads ahead only after it has seen a regular stride.
void InputFile::expect_scattered_reads() const {}

std::size_t InputFile::read_into(std::uint64_t offset, std::span<char> buffer) const {
    // Network drives refuse much larger reads.
    constexpr std::size_t largest_read = std::size_t{16} << 20U;
    std::size_t filled = 0;
    while (filled < buffer.size()) {
        OVERLAPPED position{};
        position.Offset = static_cast<DWORD>(offset + filled);
        position.OffsetHigh = static_cast<DWORD>((offset + filled) >> 32U);
        const auto wanted = static_cast<DWORD>(std::min(buffer.size() - filled, largest_read));
        DWORD count = 0;
        if (!ReadFile(opened_->file.get(), buffer.data() + filled, wanted, &count, &position) || count == 0) break;
        filled += count;
    }
    return filled;
}

// No shell of Windows passes a pipe by name.
Result<std::string> read_pipe(const std::string& path, std::uint64_t /*limit*/) {
    return fail("base.not-a-file", {{"path", path}});
}

}  // namespace cudafit
