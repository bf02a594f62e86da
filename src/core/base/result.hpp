#pragma once

#include <tl/expected.hpp>

#include "core/base/message.hpp"

namespace cudafit {

// A value, or the sentence that says why there is none.
template <class Value = void>
using Result = tl::expected<Value, Message>;

inline tl::unexpected<Message> fail(Message reason) { return tl::make_unexpected(std::move(reason)); }

inline tl::unexpected<Message> fail(std::string key, std::vector<Argument> arguments = {}) {
    return fail(Message{std::move(key), std::move(arguments)});
}

}  // namespace cudafit
