#include "core/logs/signatures.hpp"

#include <toml++/toml.h>

#include <array>

#include "core/base/data_files.hpp"
#include "core/base/strings.hpp"
#include "system/parallel.hpp"

namespace cudafit::logs {
namespace {

using Entry = toml::node_view<const toml::node>;

std::vector<std::string> texts_of(Entry list) {
    std::vector<std::string> texts;
    if (const auto* array = list.as_array()) {
        for (const auto& item : *array) texts.emplace_back(item.value_or(""));
    }
    return texts;
}

Rank rank_named(std::string_view name) {
    constexpr std::array<std::string_view, 8> names{"",        "harmless", "aside", "vague",
                                                    "warning", "failure",  "cause", "root"};
    const auto* const found = std::ranges::find(names, name);
    return found == names.end() ? Rank::fact : static_cast<Rank>(found - names.begin());
}

std::vector<Decision> decisions_of(Entry entry) {
    std::vector<Decision> decisions;
    for (const auto& text : texts_of(entry["decide"])) {
        if (!contains(text, "-> ")) {
            decisions.push_back({"", text});
        } else {
            decisions.push_back({std::string(trim(before(text, "-> "))), std::string(after(text, "-> "))});
        }
    }
    return decisions;
}

Signature signature_of(std::string_view name, Entry entry) {
    Signature signature{.name = std::string(name),
                        .rank = rank_named(entry["rank"].value_or("")),
                        .patterns = texts_of(entry["patterns"]),
                        .except = entry["except"].value_or(""),
                        .when = entry["when"].value_or(""),
                        .causes = texts_of(entry["causes"]),
                        .decisions = decisions_of(entry),
                        .settle = entry["settle"].value_or(""),
                        .hint = entry["hint"].value_or(""),
                        .source = entry["source"].value_or(""),
                        .example = entry["example"].value_or(""),
                        .expect = entry["expect"].value_or("")};
    if (const auto* gives = entry["gives"].as_table()) {
        for (const auto& [fact, value] : *gives) signature.gives[std::string(fact.str())] = value.value_or("");
    }
    return signature;
}

std::vector<Signature> signatures_in(const std::string& file) {
    std::map<std::uint32_t, Signature> by_line;
    try {
        for (const auto& [name, entry] : toml::parse(data_file(file))) {
            by_line[entry.source().begin.line] = signature_of(name.str(), Entry(&entry));
        }
    } catch (const toml::parse_error&) {
        return {};
    }
    std::vector<Signature> ordered;
    ordered.reserve(by_line.size());
    for (auto& [line, signature] : by_line) ordered.push_back(std::move(signature));
    return ordered;
}

}  // namespace

const std::vector<Signature>& signatures() {
    static const auto all = [] {
        // Side by side, since reading them is most of the time that a usual log takes.
        auto files = data_file_names("logs/");
        std::erase_if(files, [](const std::string& file) { return !file.ends_with(".toml"); });
        std::vector<std::vector<Signature>> by_file(files.size());
        for_each_index(files.size(), [&](std::size_t index) { by_file[index] = signatures_in(files[index]); });
        std::vector<Signature> loaded;
        for (auto& some : by_file) std::ranges::move(some, std::back_inserter(loaded));
        return loaded;
    }();
    return all;
}

}  // namespace cudafit::logs
