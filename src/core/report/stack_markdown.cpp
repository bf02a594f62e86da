#include "core/base/display.hpp"
#include "core/base/strings.hpp"
#include "core/report/findings.hpp"
#include "core/report/stack.hpp"

namespace cudafit::report {
namespace {

// In a fence longer than any run of backticks inside, text from files cannot become markup.
std::string fenced(const std::string& text) {
    std::string fence = "```";
    while (contains(text, fence)) fence += '`';
    return fence + "text\n" + text + fence + "\n";
}

std::string folded(const std::string& title, const std::string& text) {
    return text.empty() ? "" : "\n<details><summary>" + title + "</summary>\n\n" + fenced(text) + "\n</details>\n";
}

std::string variable_lines(const Snapshot& snapshot) {
    std::string lines;
    for (const auto& [name, value] : snapshot.software.variables) lines += printable(join({name, value}, "=")) + "\n";
    return lines;
}

std::string package_lines(const Snapshot& snapshot) {
    std::string lines;
    if (const PythonEnvironment* environment = snapshot.main_environment()) {
        for (const auto& package : environment->packages) {
            const bool matters = package.name.starts_with("nvidia-") || contains(package.name, "cuda") ||
                                 contains(package.name, "triton") || package.gpu_build == true;
            if (matters) lines += printable(package.name + "==" + package.version) + "\n";
        }
    }
    return lines;
}

}  // namespace

std::string check_markdown(Style style, const Snapshot& snapshot, const Diagnosis& diagnosis) {
    style.colour = false;
    style.width = 0;
    Page page(style);
    write_check(page, snapshot, diagnosis);
    return "### cudafit check\n\n" + fenced(page.text()) +
           folded(page.say("check.gpu-packages"), package_lines(snapshot)) +
           folded(page.say("check.variables"), variable_lines(snapshot));
}

}  // namespace cudafit::report
