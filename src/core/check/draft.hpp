#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/model/finding.hpp"

// How rules write findings: about_driver.error(id, message).found(fact, source).advise(key).
namespace cudafit::check {

using Findings = std::vector<Finding>;

// Each step adds to the finding in place. Its result is an rvalue, so keeping that ends the draft without a copy.
struct Draft : Finding {
    Draft&& with(Evidence fact) {
        evidence.push_back(std::move(fact));
        return std::move(*this);
    }
    Draft&& found(Message text, const std::string& source = {}) {
        return with(Evidence::found(std::move(text), source));
    }
    Draft&& needs(Message text, const std::string& source = {}) {
        return with(Evidence::needs(std::move(text), source));
    }
    Draft&& note(Message text) { return with(Evidence::note(std::move(text))); }

    Draft&& offer(Fix fix) {
        fixes.push_back(std::move(fix));
        return std::move(*this);
    }
    // Fixes for a person to carry out: a summary with any steps, or one step alone.
    Draft&& advise(const char* key, std::vector<Action> steps = {}) {
        return offer({.summary = Message{key}, .actions = std::move(steps)});
    }
    Draft&& instruct(Message step) { return offer({.actions = {Manual::say(std::move(step))}}); }
};

// What a finding is about. Borrows its texts.
struct Topic {
    Layer layer;
    std::string_view subject;
    std::string_view environment;

    Draft finding(Severity severity, FindingId id, Message message) const {
        return {{id, severity, layer, std::string(subject), std::string(environment), std::move(message)}};
    }
    Draft error(FindingId id, Message message) const { return finding(Severity::error, id, std::move(message)); }
    Draft warning(FindingId id, Message message) const { return finding(Severity::warning, id, std::move(message)); }
    Draft note(FindingId id, Message message) const { return finding(Severity::note, id, std::move(message)); }
};

inline constexpr Topic about_driver{Layer::driver, "driver"};
inline constexpr Topic about_toolkit{Layer::toolkit, "toolkit"};
inline constexpr Topic about_cudnn{Layer::toolkit, "cudnn"};
inline constexpr Topic about_compiler{Layer::toolkit, "compiler"};

}  // namespace cudafit::check
