// Matches GPU names as people type them. Names are compared as runs of letters and runs of digits, so that case,
// spaces and hyphens do not count.
#include <map>

#include "core/base/strings.hpp"
#include "core/catalog/gpus.hpp"
#include "core/catalog/table.hpp"

namespace cudafit::catalog {
namespace {

using NameWords = std::vector<std::string>;

constexpr std::size_t longest_gpu_name = 200;

// The words of one class of data/nvidia/name_words.tsv.
NameWords word_class(std::string_view name) {
    const Row* row = table("nvidia/name_words").find("class", name);
    return row == nullptr ? NameWords{} : split_words((*row)["words"]);
}

NameWords without_words(NameWords words, const NameWords& unwanted) {
    std::erase_if(words, [&](const std::string& word) { return is_among(word, unwanted); });
    return words;
}

// People run the words together: "geforcegtx", "tisuper".
void add_run(std::string run, NameWords& words) {
    if (run == "tisuper" || run == "tis") {
        words.insert(words.end(), {"ti", "super"});
        return;
    }
    for (const std::string_view known : {"nvidia", "geforce", "quadro", "tesla", "titan", "rtx", "gtx"}) {
        if (run.size() > known.size() && run.starts_with(known)) {
            words.emplace_back(known);
            add_run(run.substr(known.size()), words);
            return;
        }
    }
    words.push_back(std::move(run));
}

NameWords words_of_name(std::string_view name) {
    static const NameWords fillers = word_class("filler");
    const std::string text = lower(name);
    NameWords words;
    for (auto start = text.begin(); start != text.end();) {
        const auto same_kind = is_digit(*start) ? is_digit : is_letter;
        const auto end = std::find_if_not(start, text.end(), same_kind);
        if (end != start) add_run({start, end}, words);
        start = end == start ? end + 1 : end;
    }
    return without_words(std::move(words), fillers);
}

bool is_number_word(const std::string& word) { return is_digit(word.front()); }

// Drops "6 GB" after a model's number, but not the "10 G" of A10G.
NameWords without_memory_size(NameWords words) {
    auto word = std::ranges::find_if(words, is_number_word);
    if (word != words.end()) ++word;
    while (word != words.end() && word + 1 != words.end()) {
        const bool is_size = is_number_word(*word) && (word[1] == "g" || word[1] == "gb");
        word = is_size ? words.erase(word, word + 2) : word + 1;
    }
    return words;
}

struct KnownName {
    const GpuModel* model;
    NameWords words;
    NameWords short_words;  // without GTX, RTX and the like
};

const std::vector<KnownName>& known_names() {
    static const NameWords series = word_class("series");
    static const auto all = mapped(gpu_models(), [](const GpuModel& model) {
        const auto words = words_of_name(model.name);
        return KnownName{&model, words, without_words(words, series)};
    });
    return all;
}

// The first model of each capability among the names that pass `test`, the plainest name first.
template <class Test>
std::vector<GpuModel> models_named(Test test) {
    std::map<Capability, const KnownName*> best;
    for (const auto& name : known_names()) {
        if (!test(name)) continue;
        auto& kept = best[name.model->capability];
        if (kept == nullptr || name.words.size() < kept->words.size()) kept = &name;
    }
    return mapped(best, [](const auto& entry) { return *entry.second->model; });
}

std::vector<GpuModel> models_matching(const NameWords& words) {
    if (words.empty()) return {};
    auto models = models_named([&](const KnownName& name) { return name.words == words; });
    if (models.empty()) models = models_named([&](const KnownName& name) { return name.short_words == words; });
    if (!models.empty() || words.size() == 1) return models;
    return models_named([&](const KnownName& name) {
        return std::search(name.words.begin(), name.words.end(), words.begin(), words.end()) != name.words.end();
    });
}

// Ever shorter readings of what was typed. Only words known to say nothing of the chip are dropped, or
// "Radeon RX 580" would become a GTX 580.
std::vector<NameWords> readings_of(std::string_view name) {
    std::vector<NameWords> readings{words_of_name(name)};
    add_once(readings, without_memory_size(readings.back()));
    add_once(readings, without_words(readings.back(), word_class("board")));
    NameWords words = readings.back();
    if (!words.empty() && words.back() == "s") words.back() = "super";
    add_once(readings, words);
    const NameWords forms = word_class("form");
    const auto number = std::ranges::find_if(words, is_number_word);
    words.erase(std::find_first_of(number, words.end(), forms.begin(), forms.end()), words.end());
    add_once(readings, words);
    add_once(readings, without_words(words, word_class("series")));
    return readings;
}

// The GPU of a chip's name, with which lspci starts: "GK208B [GeForce GT 730]".
std::optional<Capability> chip_named_in(std::string_view text) {
    for (const auto& word : split_words(upper(text))) {
        for (const Row& row : table("nvidia/chips")) {
            const bool named = word.starts_with(row["chip"]) && word.size() <= row["chip"].size() + 3;
            if (named) return Capability::parse(row["capability"]);
        }
    }
    return std::nullopt;
}

}  // namespace

std::vector<GpuModel> match_gpu_name(std::string_view name) {
    if (name.size() > longest_gpu_name) return {};
    const auto bracket = name.rfind('[');
    const auto product = bracket == std::string_view::npos ? name : before(name.substr(bracket + 1), "]");
    std::vector<GpuModel> models;
    for (const auto& reading : readings_of(before(product, "/"))) {
        if (models.empty()) models = models_matching(reading);
    }
    const auto chip = models.size() == 1 ? std::nullopt : chip_named_in(name);
    if (!chip) return models;
    std::erase_if(models, [&](const GpuModel& model) { return model.capability != *chip; });
    if (models.empty()) models.push_back({.name = std::string(trim(product)), .capability = *chip});
    return models;
}

std::vector<std::string> similar_gpu_names(std::string_view name) {
    constexpr std::size_t most_suggestions = 4;
    const std::string typed = join(readings_of(name.substr(0, longest_gpu_name)).front(), "");
    std::multimap<std::size_t, std::string> by_distance;
    // Among equally close names, newer cards are the likelier meaning.
    // NOLINTNEXTLINE(modernize-loop-convert): clang 14 cannot compile the reverse view of libstdc++
    for (auto known = known_names().rbegin(); known != known_names().rend(); ++known) {
        const auto distance =
            std::min(edit_distance(typed, join(known->words, "")), edit_distance(typed, join(known->short_words, "")));
        if (distance * 2 < typed.size() && distance <= 3) by_distance.emplace(distance, known->model->name);
    }
    std::vector<std::string> similar;
    for (const auto& [distance, known] : by_distance) {
        if (similar.size() < most_suggestions) add_once(similar, known);
    }
    return similar;
}

}  // namespace cudafit::catalog
