#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "system/files.hpp"
#include "system/input_file.hpp"

namespace cudafit {

Result<InputFile> InputFile::open(const std::string& path) {
    // Looked at before it is opened, since opening a device can have effects.
    struct stat status {};
    if (stat(path.c_str(), &status) != 0) return fail(file_error(path, {errno, std::generic_category()}));
    if (S_ISDIR(status.st_mode)) return fail("base.is-folder", {{"path", path}});
    if (!S_ISREG(status.st_mode)) return fail("base.not-a-file", {{"path", path}});
    const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (descriptor < 0) return fail(file_error(path, {errno, std::generic_category()}));
    return InputFile(descriptor, static_cast<std::uint64_t>(status.st_size));
}

InputFile::~InputFile() {
    if (handle_ != closed) close(static_cast<int>(handle_));
}

std::size_t InputFile::read_into(std::uint64_t offset, std::span<char> buffer) const {
    std::size_t filled = 0;
    while (filled < buffer.size()) {
        const ssize_t count = pread(static_cast<int>(handle_), buffer.data() + filled, buffer.size() - filled,
                                    static_cast<off_t>(offset + filled));
        if (count < 0 && errno == EINTR) continue;
        if (count <= 0) break;
        filled += static_cast<std::size_t>(count);
    }
    return filled;
}

}  // namespace cudafit
