#include "gpu/worker/calls.hpp"

#include <mutex>

#include "system/terminal.hpp"

namespace cudafit::gpu {

void emit(const Record& record) {
    static std::mutex writing;
    const std::string line = record.line();
    const std::scoped_lock lock(writing);
    write_bytes(Stream::output, line);
}

void Caller::announce(const char* name) {
    const auto now = std::chrono::steady_clock::now();
    if (name == announced_ && now - announced_at_ < std::chrono::milliseconds(100)) return;
    announced_ = name;
    announced_at_ = now;
    emit(Record{"call"}.set("gpu", ordinal_).set("name", name));
}

Result<DynamicLibrary> load_library(const std::vector<std::string>& names) {
    Caller().announce(on_windows ? "LoadLibrary" : "dlopen");
    Message complaint;
    for (const auto& name : names) {
        auto library = DynamicLibrary::load(name);
        if (library) return library;
        if (complaint.empty()) complaint = library.error();
    }
    return fail(complaint);
}

}  // namespace cudafit::gpu
