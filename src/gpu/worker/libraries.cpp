#include <fmt/format.h>

#include <future>

#include "gpu/suites/installed_libraries.hpp"
#include "gpu/worker/checks.hpp"

namespace cudafit::gpu {

Check with_library(const Record& job, const std::string& name,
                   const std::function<Check(const DynamicLibrary&)>& test) {
    // These signs of life let a call take six times as long before it counts as hung. A large library on a slow disk,
    // or one that compiles its kernels on first use, needs that.
    std::future<void> heartbeat;
    std::promise<void> alive;  // goes first on return, which ends the wait
    heartbeat = std::async(std::launch::async, [over = alive.get_future()] {
        for (int beat = 0; beat < 10 && over.wait_for(call_limit() / 2) == std::future_status::timeout; ++beat) {
            emit({"waiting"});
        }
    });
    const std::string path = job.text(name);
    const auto library = load_library(path.empty() ? library_names(name) : std::vector{path});
    if (library) return test(*library);
    if (path.empty()) return Check::ended(Check::End::skipped, Message{"gpu.not-installed"});
    const std::string reason = library.error().literal;
    return {.end = Check::End::failed, .detail = {"gpu.not-loaded", {{"reason", reason}}}, .output = reason};
}

Check failed_library_call(const CallFailure& failure, const DynamicLibrary& library, const char* namer) {
    const auto name_of = reinterpret_cast<const char* (*)(int)>(library.symbol(namer));
    return failed_call(failure, name_of != nullptr && failure.error ? name_of(*failure.error) : nullptr);
}

std::string library_version(int number, int major_unit) {
    return fmt::format("{}.{}.{}", number / major_unit, number % major_unit / 100, number % 100);
}

}  // namespace cudafit::gpu
