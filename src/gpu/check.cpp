#include "gpu/check.hpp"

#include <array>

#include "core/base/strings.hpp"

namespace cudafit::gpu {
namespace {

constexpr std::array<std::string_view, 8> end_names{"skipped", "passed",  "wrong-result", "nan",
                                                    "hung",    "crashed", "failed",       "overheated"};
constexpr std::string_view argument_prefix = "with_";

}  // namespace

std::string Check::end_name() const { return std::string(end_names.at(static_cast<std::size_t>(end))); }

Record Check::outcome() const {
    Record record{"outcome"};
    record.set("end", end_name()).set("detail", detail.key).set("call", call).set("error", error);
    record.set("output", output).set("value", value);
    for (const auto& argument : detail.arguments) {
        record.set(std::string(argument_prefix) + argument.name, detail.argument(argument.name));
    }
    readings.write_to(record);
    return record;
}

void Check::take_outcome(const Record& record) {
    const auto* const known = std::ranges::find(end_names, record.text("end"));
    end = known == end_names.end() ? End::failed : static_cast<End>(known - end_names.begin());
    detail = Message{record.text("detail")};
    for (const auto& [key, text] : record.fields) {
        if (key.starts_with(argument_prefix)) detail.arguments.emplace_back(key.substr(argument_prefix.size()), text);
    }
    call = record.text("call");
    error = record.small_number("error");
    output = record.text("output");
    value = record.number("value");
    readings = Readings::from(record);
}

std::string plan_text(const std::vector<Check>& checks) {
    std::vector<std::string> entries;
    for (const Check& check : checks) {
        entries.push_back(check.name + ":" + std::to_string(check.gpu));
        if (check.peer) entries.back() += ":" + std::to_string(*check.peer);
    }
    return join(entries, ",");
}

std::vector<Check> parse_plan(std::string_view text) {
    std::vector<Check> checks;
    for (const auto& entry : split(text, ',')) {
        auto parts = split(entry, ':');
        parts.resize(3);
        checks.push_back({.name = parts[0], .gpu = static_cast<int>(parse_integer(parts[1]).value_or(0))});
        if (const auto peer = parse_integer(parts[2])) checks.back().peer = static_cast<int>(*peer);
    }
    return checks;
}

}  // namespace cudafit::gpu
