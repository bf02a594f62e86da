#include "cli/command.hpp"

#include <algorithm>

#include "core/base/lists.hpp"
#include "core/base/strings.hpp"

namespace cudafit::cli {
namespace {

std::vector<Command (*)()>& registered_definitions() {
    static std::vector<Command (*)()> definitions;
    return definitions;
}

}  // namespace

std::optional<std::string> Invocation::value(const std::string& name) const {
    const auto given = values(name);
    return given.empty() ? std::nullopt : std::optional(given.back());
}

std::vector<std::string> Invocation::values(const std::string& name) const {
    return has(name) ? options.at(name) : std::vector<std::string>{};
}

Result<std::optional<std::int64_t>> Invocation::number(const std::string& name, std::int64_t least,
                                                       std::int64_t most) const {
    const auto text = value(name);
    const auto parsed = parse_integer(trim(text.value_or("")));
    if (!text || (parsed >= least && parsed <= most)) return parsed;
    return fail("gpu.bad-number", {{"option", name}, {"value", *text}, {"least", least}, {"most", most}});
}

Result<std::optional<Version>> Invocation::version(const std::string& name, const char* example, int least,
                                                   int most) const {
    const auto text = value(name);
    if (!text) return std::nullopt;
    auto parsed = Version::parse(trim(*text));
    if (parsed && parsed->text() == trim(*text) && parsed->major() >= least && parsed->major() <= most) return parsed;
    return fail("cli.bad-version", {{"option", name}, {"example", example}, {"value", *text}});
}

std::vector<Option> Command::all_options() const {
    std::vector<Option> all = options;
    const auto add_unless_own = [&](Option common) {
        if (std::ranges::find(options, common.name, &Option::name) == options.end()) all.push_back(std::move(common));
    };
    if (reports) {
        add_unless_own({"--json", "", "cli.json"});
        add_unless_own({"--strict", "", "cli.strict"});
    }
    add_unless_own({"--lang", "LANG", "cli.lang", "", {"en", "zh"}});
    add_unless_own({"--shell", "SHELL", "cli.shell", "", {"bash", "zsh", "fish", "powershell", "cmd"}});
    add_unless_own({"--data", "DIR", "cli.data"});
    add_unless_own({"--help", "", "cli.help", "-h"});
    return all;
}

Registration::Registration(Command (*define)()) { registered_definitions().push_back(define); }

std::vector<Command> all_commands() {
    auto commands = mapped(registered_definitions(), [](auto define) { return define(); });
    std::ranges::sort(commands, {}, &Command::rank);
    return commands;
}

}  // namespace cudafit::cli
