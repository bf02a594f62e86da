#include "core/python/requirements_file.hpp"

#include <array>
#include <set>
#include <utility>

#include "core/base/paths.hpp"
#include "core/python/requirement.hpp"
#include "core/python/scanner.hpp"

namespace cudafit::python {
namespace {

using Option = RequirementsFile::Option;

constexpr std::size_t most_requirement_files = 100;
constexpr std::size_t most_requirements = 10000;

// The short name follows the space, and "=" stands for a value.
constexpr std::array<std::string_view, 20> pip_options{
    "--requirement= -r", "--constraint= -c",   "--editable= -e",      "--index-url= -i",
    "--find-links= -f",  "--extra-index-url=", "--pypi-url=",         "--no-index",
    "--no-binary=",      "--only-binary=",     "--prefer-binary",     "--pre",
    "--all-releases=",   "--only-final=",      "--trusted-host=",     "--use-feature=",
    "--hash=",           "--require-hashes",   "--no-require-hashes", "--config-settings= -C"};

// Where `mark` starts a word; the end if it does not.
std::size_t word_starting(std::string_view line, char mark) {
    std::size_t at = line.find(mark);
    while (at != std::string_view::npos && at > 0 && !is_blank(line[at - 1])) at = line.find(mark, at + 1);
    return std::min(at, line.size());
}

// As a POSIX shell splits, but a backslash escapes only a space or a quote. Nothing if a quote stays open.
std::optional<std::vector<std::string>> shell_words(std::string_view text) {
    std::vector<std::string> words;
    for (Scanner scanner{text}; !scanner.past_blanks().rest.empty();) {
        std::string& word = words.emplace_back();
        char quote = 0;
        for (auto& rest = scanner.rest; !rest.empty() && (quote != 0 || !is_blank(rest[0])); rest.remove_prefix(1)) {
            if (quote == 0 && rest.size() > 1 && rest[0] == '\\' && contains(" \"'", rest.substr(1, 1))) {
                rest.remove_prefix(1);
                word += rest[0];
            } else if (quote == 0 ? rest[0] == '"' || rest[0] == '\'' : rest[0] == quote) {
                quote = quote == 0 ? rest[0] : '\0';
            } else {
                word += rest[0];
            }
        }
        if (quote != 0) return std::nullopt;
    }
    return words;
}

// The row of `pip_options` for a short name, a long one, or the start of just one long one.
std::string_view option_named(std::string_view name) {
    std::vector<std::string_view> begun;
    for (const std::string_view row : pip_options) {
        if (before(row, "=") == name || (name.size() == 2 && after(row, " ") == name)) return row;
        if (name.size() > 2 && row.starts_with(name)) begun.push_back(row);
    }
    return begun.size() == 1 ? begun.front() : "";
}

// Nothing if one lacks its value.
std::optional<std::vector<Option>> options_in(const std::vector<std::string>& words) {
    std::vector<Option> options;
    for (auto word = words.begin(); word != words.end(); ++word) {
        const std::string name = word->starts_with("--") ? std::string(before(*word, "=")) : word->substr(0, 2);
        const std::string_view row = option_named(name);
        Option option{row.empty() ? *word : std::string(before(row, "=")), "", !row.empty()};
        if (contains(row, "=")) {
            Scanner attached{std::string_view(*word).substr(name.size())};
            if (!attached.take("=") && attached.rest.empty() && ++word != words.end()) attached.rest = *word;
            if (attached.rest.empty()) return std::nullopt;
            option.value = attached.rest;
        }
        if (option.name == "--pypi-url") option.name = "--index-url";
        options.push_back(std::move(option));
    }
    return options;
}

class RequirementsReader {
public:
    explicit RequirementsReader(const FileAccess& access) : access_(access) {}

    Result<> read_file(const std::string& path, bool constraint) {
        if (is_url(path)) return fail("plan.file-by-address", {{"address", path}});
        if (!seen_.emplace(normal_path(path), constraint).second) return {};
        const auto too_many = fail("plan.too-many-requirements", {{"path", path}});
        auto text = seen_.size() > most_requirement_files ? too_many : access_.read(path);
        if (!text) return fail(text.error());
        // Old Macs end lines with a bare carriage return. Web pages and Chinese input methods bring the spaces.
        for (const auto& [odd, plain] : {std::pair{"\r\n", "\n"}, {"\r", "\n"}, {"\u00a0", " "}, {"\u3000", " "}})
            *text = replace_all(*text, odd, plain);
        *text += "\n\n";
        RequirementsFile::Entry place{.constraint = constraint, .path = path};
        std::string pending;
        for (const auto line : split_lines(*text)) {
            ++place.line;
            pending += line.substr(0, word_starting(line, '#'));
            if (trim(pending).ends_with('\\')) {
                pending.erase(pending.rfind('\\'));
                continue;
            }
            if (const auto added = add_line(std::exchange(pending, {}), place); !added)
                return fail("plan.in-file", {{"path", path}, {"line", place.line}, {"error", added.error()}});
            if (found.entries.size() > most_requirements) return too_many;
        }
        return {};
    }

    RequirementsFile found;

private:
    Result<std::string> with_variables(std::string_view text) {
        std::string line(before(text, "${"));
        while (contains(text, "${")) {
            Scanner scanner{after(text, "${")};
            const std::string name(scanner.take_while(
                [](char byte) { return is_digit(byte) || (byte >= 'A' && byte <= 'Z') || byte == '_'; }));
            const bool is_variable = !name.empty() && scanner.take("}");
            const std::string value = is_variable ? access_.variable(name).value_or("") : "${" + name;
            if (value.empty()) return fail("plan.variable-unset", {{"name", name}});
            if (is_variable) found.variables[name] = value;
            text = scanner.rest;
            line.append(value).append(before(text, "${"));
        }
        return line;
    }

    Result<> add_line(const std::string& written, RequirementsFile::Entry entry) {
        const auto line = with_variables(written);
        if (!line) return fail(line.error());
        const std::size_t dash = word_starting(*line, '-');
        const auto words = shell_words(line->substr(dash));
        const auto options = words ? options_in(*words) : std::nullopt;
        entry.text = trim(line->substr(0, dash));
        // An item of a list, as in "- torch", is no option.
        if (!options || is_among("-", *words)) return fail("plan.bad-requirement", {{"text", trim(written)}});
        if (!entry.text.empty()) found.entries.push_back(entry);
        for (const Option& option : *options) {
            if (auto added = add_option(option, entry); !added) return added;
        }
        return {};
    }

    Result<> add_option(Option option, const RequirementsFile::Entry& place) {
        const bool stays = is_absolute_path(option.value) || is_url(option.value) ||
                           place.path.find_first_of("/\\") == std::string::npos;
        const std::string beside = stays ? option.value : normal_path(join_path(parent_path(place.path), option.value));
        if (option.name == "--requirement") return read_file(beside, false);
        if (option.name == "--editable") {
            found.entries.push_back({option.value, true, place.constraint, place.path, place.line});
            return {};
        }
        const bool is_constraint = option.name == "--constraint";
        const std::string place_on_disk = is_constraint || option.name == "--find-links" ? access_.find(beside) : "";
        if (!place_on_disk.empty()) option.value = place_on_disk;
        found.options.push_back(std::move(option));
        return is_constraint && !is_url(beside) ? read_file(beside, true) : Result<>{};
    }

    const FileAccess& access_;
    std::set<std::pair<std::string, bool>> seen_;
};

}  // namespace

Result<RequirementsFile> read_requirements_files(const std::vector<std::string>& paths, const FileAccess& access) {
    RequirementsReader reader(access);
    for (const auto& path : paths) {
        if (const auto read = reader.read_file(path, false); !read) return fail(read.error());
    }
    return std::move(reader.found);
}

}  // namespace cudafit::python
