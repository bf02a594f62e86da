#include "core/base/display.hpp"
#include "core/base/shell.hpp"
#include "core/base/strings.hpp"
#include "core/solve/export/export.hpp"

namespace cudafit::solve {
namespace {

// "--find-links=a b" as a line of a file, which pip splits as a shell would.
std::string option_line(const std::string& option) {
    const bool needs_quotes = option.find_first_of(" \t\\\"'") != std::string::npos;
    return needs_quotes ? std::string(before(option, "=")) + "=" + quote(after(option, "="), Shell::bash) : option;
}

}  // namespace

std::string requirements_text(const Plan& plan) {
    std::vector<std::string> lines;
    if (plan.python) lines.push_back("# Python " + plan.python->text());
    if (!plan.pypi_mirror.empty()) lines.push_back("--index-url " + plan.pypi_mirror);
    for (const auto& option : plan.pip_options) lines.push_back(option_line(option));
    for (const auto& package : plan.packages) {
        const std::string& index = package.index.empty() ? package.extra_index : package.index;
        if (!index.empty()) add_once(lines, "--extra-index-url " + index);
        if (!package.links.empty()) add_once(lines, "--find-links " + package.links);
    }
    for (const auto& package : plan.packages) {
        using Kind = PlannedPackage::Kind;
        const bool installable = package.kind == Kind::wheel || package.kind == Kind::plain;
        const std::string& line = package.requirement;
        lines.push_back((installable ? "" : "# ") + (line.starts_with('-') ? option_line(line) : line));
    }
    std::string text;
    for (const auto& line : lines) {
        const std::size_t start = std::min(line.find("://"), line.size());
        std::string address = line.substr(start);
        for (const auto& [name, value] : plan.address_variables)
            address = replace_all(address, value, std::string("${").append(name).append("}"));
        text += printable(line.substr(0, start) + address) + "\n";
    }
    return text;
}

}  // namespace cudafit::solve
