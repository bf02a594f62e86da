#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "core/logs/signatures.hpp"

namespace re2 {
class RE2;
}

namespace cudafit::logs {

// With the options that signatures are matched by. Its ok() tells whether the pattern is valid.
std::shared_ptr<re2::RE2> compile(const std::string& pattern);

// One pattern of a signature, compiled when it is first needed.
class Pattern {
public:
    Pattern(const Signature& signature, const std::string& text) : signature_(&signature), text_(&text) {}

    const Signature& signature() const { return *signature_; }
    const std::string& text() const { return *text_; }
    const re2::RE2& regex() const;
    // Null if the signature has no `except`.
    const re2::RE2* exception() const;

private:
    const Signature* signature_;
    const std::string* text_;
    mutable std::once_flag compiled_;
    mutable std::shared_ptr<re2::RE2> regex_;
    mutable std::shared_ptr<re2::RE2> exception_;
};

// Every signature's patterns, and a one-pass test for which of them a text might match.
class PatternIndex {
public:
    static const PatternIndex& get();

    const std::deque<Pattern>& patterns() const { return patterns_; }
    std::vector<bool> worth_trying(const std::string& text) const;

private:
    PatternIndex();

    struct Clue {
        std::string text;
        std::size_t pattern = 0;
        std::uint32_t next = 0;  // in the same bucket, counted from 1
    };

    std::deque<Pattern> patterns_;
    std::vector<bool> without_clue_;
    std::vector<Clue> clues_;
    std::vector<std::uint32_t> buckets_;
};

}  // namespace cudafit::logs
