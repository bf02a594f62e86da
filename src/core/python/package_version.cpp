#include "core/python/package_version.hpp"

#include <utility>

#include "core/python/scanner.hpp"

namespace cudafit::python {
namespace {

// So that the length of every number fits a byte.
constexpr std::size_t longest_version = 255;

std::string number_key(std::string_view digits) {
    digits.remove_prefix(std::min(digits.find_first_not_of('0'), digits.size()));
    std::string key(1, static_cast<char>(digits.size()));
    key += digits;
    return key;
}

// The number after `mark`, as in ".3"; nothing is taken without both.
std::optional<std::string> take_number(Scanner& text, std::string_view mark) {
    Scanner ahead = text;
    const std::string_view digits = ahead.take(mark) ? ahead.take_while(is_digit) : "";
    if (digits.empty()) return std::nullopt;
    text = ahead;
    return number_key(digits);
}

// The number of a part such as "rc1", ".post.2" or "-dev".
std::optional<std::string> take_part(Scanner& text, std::initializer_list<std::string_view> spellings) {
    Scanner ahead = text;
    const auto skip_separator = [&] { return ahead.take(".") || ahead.take("-") || ahead.take("_"); };
    skip_separator();
    if (std::ranges::none_of(spellings, [&](std::string_view word) { return ahead.take(word); })) return std::nullopt;
    skip_separator();
    const std::string number = number_key(ahead.take_while(is_digit));
    text = ahead;
    return number;
}

void take_stages(Scanner& text, PackageVersion& version) {
    if (const auto alpha = take_part(text, {"alpha", "a"})) {
        version.pre = "a" + *alpha;
    } else if (const auto beta = take_part(text, {"beta", "b"})) {
        version.pre = "b" + *beta;
    } else if (const auto candidate = take_part(text, {"preview", "pre", "c", "rc"})) {
        version.pre = "c" + *candidate;
    }
    version.post = take_number(text, "-").value_or("");
    if (version.post.empty()) version.post = take_part(text, {"post", "rev", "r"}).value_or("");
    if (const auto dev = take_part(text, {"dev"})) {
        version.dev = "d" + *dev;
        if (version.pre == PackageVersion::last && version.post.empty()) version.pre.clear();
    }
}

// Words come before numbers.
bool take_local(Scanner& text, std::string& key) {
    do {
        const std::string_view word = text.take_while(is_letter_or_digit);
        if (word.empty()) return false;
        key += std::ranges::all_of(word, is_digit) ? "2" + number_key(word) : "1" + std::string(word) + " ";
    } while (text.take(".") || text.take("-") || text.take("_"));
    return true;
}

}  // namespace

std::optional<PackageVersion> PackageVersion::parse(std::string_view text) {
    const std::string lowered = lower(trim(text));
    Scanner scanner{lowered};
    scanner.take("v");
    auto number = take_number(scanner, "");
    PackageVersion version{.release = number_key("0")};
    if (number && scanner.take("!")) version.release = *std::exchange(number, take_number(scanner, ""));
    if (!number || lowered.size() > longest_version) return std::nullopt;
    for (; number; number = take_number(scanner, ".")) version.release += *number;
    while (version.release.ends_with('\0')) version.release.pop_back();
    if (!scanner.rest.empty() && !scanner.rest.starts_with('+')) take_stages(scanner, version);
    if ((scanner.take("+") && !take_local(scanner, version.local)) || !scanner.rest.empty()) return std::nullopt;
    return version;
}

std::string PackageVersion::series(std::size_t count) const {
    const std::string padded = release + std::string(count + 1, '\0');
    std::size_t end = 0;
    for (std::size_t index = 0; index <= count; ++index) end += 1 + static_cast<unsigned char>(padded[end]);
    return padded.substr(0, end);
}

std::strong_ordering compare_releases(std::string_view left, std::string_view right) {
    return PackageVersion::parse(before(left, "+")) <=> PackageVersion::parse(before(right, "+"));
}

}  // namespace cudafit::python
