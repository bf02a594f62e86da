#pragma once

#include <chrono>
#include <initializer_list>
#include <optional>
#include <string>
#include <type_traits>

#include "gpu/record.hpp"
#include "system/dynamic_library.hpp"

// The child's side: calling NVIDIA's libraries and telling the parent about it.
namespace cudafit::gpu {

// From any thread.
void emit(const Record& record);

// A library's function that returns a status, 0 for success. It may be missing.
template <class... Parameters>
struct Function {
    // Takes the first of `name` + suffix that the library has.
    Function(const DynamicLibrary& library, const char* base_name, std::initializer_list<const char*> suffixes = {""})
        : name(base_name) {
        for (const char* suffix : suffixes) {
            void* symbol = library.symbol((std::string(base_name) + suffix).c_str());
            if (pointer == nullptr) pointer = reinterpret_cast<decltype(pointer)>(symbol);
        }
    }

    explicit operator bool() const { return pointer != nullptr; }

    const char* name;
    int (*pointer)(Parameters...) = nullptr;
};

struct CallFailure {
    std::string call;
    std::optional<int> error;  // absent if the library lacks the function
};

// Makes calls for one thread, naming each to the parent first, which thus knows where a hang or crash happened.
class Caller {
public:
    explicit Caller(int ordinal = -1) : ordinal_(ordinal) {}

    // Does nothing once a call has failed, so a sequence of calls needs one check at its end.
    template <class... Parameters>
    bool operator()(const Function<Parameters...>& function, std::type_identity_t<Parameters>... arguments) {
        if (failure_) return false;
        const auto error = status(function, arguments...);
        if (error != 0) failure_ = CallFailure{function.name, error};
        return !failure_;
    }

    // For a call whose failure only leaves something unknown or undone.
    template <class... Parameters>
    bool attempt(const Function<Parameters...>& function, std::type_identity_t<Parameters>... arguments) {
        return status(function, arguments...) == 0;
    }

    template <class... Parameters>
    std::optional<int> status(const Function<Parameters...>& function, std::type_identity_t<Parameters>... arguments) {
        if (!function) return std::nullopt;
        announce(function.name);
        return function.pointer(arguments...);
    }

    // Repeats a name only often enough to show that the child is alive.
    void announce(const char* name);

    const std::optional<CallFailure>& failure() const { return failure_; }
    void clear_failure() { failure_.reset(); }
    int ordinal() const { return ordinal_; }

private:
    int ordinal_;
    std::optional<CallFailure> failure_;
    const char* announced_ = nullptr;
    std::chrono::steady_clock::time_point announced_at_;
};

// The first of `names` that loads; otherwise the loader's complaint about the first.
Result<DynamicLibrary> load_library(const std::vector<std::string>& names);

}  // namespace cudafit::gpu
