#include "core/base/strings.hpp"
#include "sources/toolkits/toolkits.hpp"

namespace cudafit::sources {
namespace {

// The highest value of `macro` that escapes a test such as "macro>12" or "macro>=13".
std::optional<int> highest_accepted(std::string_view condition, const std::string& macro) {
    const auto test = after(condition, macro + ">");
    const bool inclusive = test.starts_with('=');
    const auto bound = Version::parse(test.substr(inclusive ? 1 : 0));
    return bound ? std::optional(bound->major() - (inclusive ? 1 : 0)) : std::nullopt;
}

void add_refusal(std::string_view condition, CompilerLimits& limits) {
    const bool for_other_processors = contains(condition, "__GRCO_") || contains(condition, "__powerpc");
    if (for_other_processors) return;
    if (const auto major = highest_accepted(condition, "__GNUC__")) {
        const auto minor = highest_accepted(condition, "__GNUC_MINOR__");
        limits.max_gcc = minor ? Version{*major, *minor} : Version{*major};
    }
    if (const auto major = highest_accepted(condition, "__clang_major__")) limits.max_clang = Version{*major};
    if (const auto highest = highest_accepted(condition, "_MSC_VER")) limits.max_msvc = highest;
    if (const auto lowest = Version::parse(after(condition, "_MSC_VER<"))) limits.min_msvc = lowest->major();
}

}  // namespace

CompilerLimits parse_host_config(std::string_view header) {
    CompilerLimits limits;
    std::string condition;
    for (const auto line : split_lines(header)) {
        const std::string directive = join(split_words(line), "");
        if (directive.starts_with("#if") || directive.starts_with("#elif")) condition = directive;
        if (directive.starts_with("#error")) add_refusal(condition, limits);
        if (directive.starts_with("#endif") || directive.starts_with("#else")) condition.clear();
    }
    return limits;
}

}  // namespace cudafit::sources
