#include "core/solve/request/requirements.hpp"

#include <utility>

#include "core/base/display.hpp"
#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "core/solve/compose/indexes.hpp"
#include "core/solve/search/search.hpp"

namespace cudafit::solve {
namespace {

constexpr std::size_t most_requirement_files = 100;
constexpr std::size_t most_requirements = 10000;

std::string_view without_comment(std::string_view line) {
    for (std::size_t at = line.find('#'); at != std::string_view::npos; at = line.find('#', at + 1)) {
        if (at == 0 || line[at - 1] == ' ' || line[at - 1] == '\t') return trim(line.substr(0, at));
    }
    return trim(line);
}

// "-r file", "-rfile" and "--requirement=file" all give {"--requirement", "file"}.
std::pair<std::string, std::string> option_of(std::string_view line) {
    const std::map<char, std::string> long_names{{'r', "--requirement"},
                                                 {'c', "--constraint"},
                                                 {'e', "--editable"},
                                                 {'i', "--index-url"},
                                                 {'f', "--find-links"}};
    const auto short_name = line.size() > 1 ? long_names.find(line[1]) : long_names.end();
    const std::size_t length = short_name == long_names.end() ? std::min(line.find_first_of(" \t="), line.size()) : 2;
    std::string_view value = trim(line.substr(length));
    if (value.starts_with('=')) value.remove_prefix(1);
    if (value.size() >= 2 && value.front() == '"' && value.back() == '"') value = value.substr(1, value.size() - 2);
    return {length == 2 && short_name != long_names.end() ? short_name->second : std::string(line.substr(0, length)),
            std::string(value)};
}

class RequirementsReader {
public:
    RequirementsReader(const TextReader& read, Request& request) : read_(read), request_(request) {}

    Result<> read_file(const std::string& path, std::vector<Wish>& wishes) {
        if (is_conda_file(path)) return fail("plan.conda-file", {{"path", path}});
        if (is_among(normal_path(path), seen_)) return {};
        if (seen_.size() == most_requirement_files) return fail("plan.too-many-requirements", {{"path", path}});
        seen_.push_back(normal_path(path));
        const auto text = read_(path);
        if (!text) return fail(text.error());
        // Old Macs end lines with a bare carriage return.
        const std::string unix_text = replace_all(replace_all(*text, "\r\n", "\n"), "\r", "\n") + "\n\n";
        std::string pending;
        int number = 0;
        for (const auto line : split_lines(unix_text)) {
            ++number;
            pending += without_comment(line);
            if (pending.ends_with('\\')) {
                pending.back() = ' ';
                continue;
            }
            if (const auto added = add_line(std::exchange(pending, {}), path, wishes); !added) {
                return fail("plan.in-file", {{"path", path}, {"line", number}, {"error", added.error()}});
            }
            if (wishes.size() > most_requirements) return fail("plan.too-many-requirements", {{"path", path}});
        }
        return {};
    }

    std::vector<Wish> constraints;

private:
    Result<> add_line(const std::string& text, const std::string& path, std::vector<Wish>& wishes) {
        // Web pages and Chinese input methods bring these spaces along.
        const std::string spaced = replace_all(replace_all(text, "\u00a0", " "), "\u3000", " ");
        const std::string_view line = without_comment(spaced);
        if (line.empty()) return {};
        if (line.starts_with('-')) return add_option(line, path, wishes);
        auto wish = parse_wish(before(before(line, " --"), " -f "));
        if (!wish) return fail(wish.error());
        wishes.push_back(std::move(*wish));
        return {};
    }

    Result<> add_option(std::string_view line, const std::string& path, std::vector<Wish>& wishes) {
        const auto [name, value] = option_of(line);
        const std::string beside = is_absolute_path(value) || !contains(replace_all(path, "\\", "/"), "/")
                                       ? value
                                       : join_path(parent_path(path), value);
        if (name == "--requirement") return read_file(beside, wishes);
        if (name == "--constraint") return read_file(beside, constraints);
        if (!name.starts_with("--") || name.size() == 2) return fail("plan.bad-requirement", {{"text", line}});
        if (name == "--editable") {
            wishes.push_back({.text = name + "=" + value});
        } else if (name == "--index-url" && !contains(value, "pytorch") && check_mirror(value) &&
                   !pypi_address(value).empty()) {
            if (request_.mirror.empty()) request_.mirror = value;
        } else if (!contains(value, "pytorch") && name != "--require-hashes") {
            add_once(request_.pip_options, value.empty() ? name : name + "=" + value);
        }
        return {};
    }

    const TextReader& read_;
    Request& request_;
    std::vector<std::string> seen_;
};

}  // namespace

bool is_conda_file(std::string_view path) { return path.ends_with(".yml") || path.ends_with(".yaml"); }

Result<> read_requirements(const std::string& path, const TextReader& read, Request& request) {
    RequirementsReader reader(read, request);
    if (auto result = reader.read_file(path, request.wishes); !result) return result;
    const Problem wanted = problem_of({}, request.wishes);
    for (const auto& constraint : reader.constraints) {
        const bool by_family =
            std::ranges::find(wanted.wishes, constraint.family, &Wish::family) != wanted.wishes.end();
        const bool by_name = std::ranges::find(request.wishes, constraint.name, &Wish::name) != request.wishes.end();
        if (by_family || by_name || constraint.name == "numpy") request.wishes.push_back(constraint);
    }
    return {};
}

std::string requirements_text(const Plan& plan) {
    std::vector<std::string> lines;
    if (plan.python) lines.push_back("# Python " + plan.python->text());
    if (!plan.pypi_mirror.empty()) lines.push_back("--index-url " + plan.pypi_mirror);
    lines.insert(lines.end(), plan.pip_options.begin(), plan.pip_options.end());
    for (const auto& package : plan.packages) {
        const std::string& index = package.index.empty() ? package.extra_index : package.index;
        if (!index.empty()) add_once(lines, "--extra-index-url " + index);
        if (!package.links.empty()) add_once(lines, "--find-links " + package.links);
    }
    for (const auto& package : plan.packages) {
        using Kind = PlannedPackage::Kind;
        const bool installable = package.kind == Kind::wheel || package.kind == Kind::plain;
        lines.push_back((installable ? "" : "# ") + package.requirement);
    }
    std::string text;
    for (const auto& line : lines) text += printable(line) + "\n";
    return text;
}

}  // namespace cudafit::solve
