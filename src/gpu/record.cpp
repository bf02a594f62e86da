#include "gpu/record.hpp"

#include <algorithm>

#include "core/base/strings.hpp"
#include "core/base/variables.hpp"

namespace cudafit::gpu {
namespace {

constexpr std::string_view record_marker = "@cudafit\t";

}  // namespace

Record& Record::set(const std::string& key, std::string_view value) {
    fields[key] = value;
    return *this;
}

std::string Record::text(const std::string& key) const { return value_of(fields, key).value_or(""); }

std::optional<std::int64_t> Record::number(const std::string& key) const { return parse_integer(text(key)); }

std::optional<int> Record::small_number(const std::string& key) const {
    const auto value = number(key);
    return value ? std::optional(static_cast<int>(*value)) : std::nullopt;
}

std::vector<std::string> Record::words() const {
    std::vector<std::string> all{kind};
    for (const auto& [key, value] : fields) all.push_back(join({key, value}, "="));
    return all;
}

Record Record::from_words(const std::vector<std::string>& words) {
    Record record{words.empty() ? "" : words.front()};
    for (std::size_t index = 1; index < words.size(); ++index) {
        record.set(std::string(before(words[index], "=")), after(words[index], "="));
    }
    return record;
}

std::string Record::line() const {
    const auto is_separator = [](char character) {
        return character == '\t' || character == '\n' || character == '\r';
    };
    auto all = words();
    for (auto& word : all) std::ranges::replace_if(word, is_separator, ' ');
    return std::string(record_marker) + join(all, "\t") + "\n";
}

std::optional<Record> Record::from_line(std::string_view line) {
    const auto rest = before(before(after(line, record_marker), "\n"), "\r");
    return rest.empty() ? std::nullopt : std::optional(from_words(split(rest, '\t')));
}

}  // namespace cudafit::gpu
