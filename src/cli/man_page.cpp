#include <fmt/format.h>

#include "cli/help.hpp"
#include "core/base/data_files.hpp"
#include "core/base/strings.hpp"

namespace cudafit::cli {
namespace {

// One line that roff takes for text, whatever it starts with.
std::string roff_text(const std::string& text) {
    return "\\&" + replace_all(replace_all(text, "\\", "\\e"), "-", "\\-") + "\n";
}

std::string roff_entry(const std::string& term, const std::string& text) {
    return ".TP\n.B\n" + roff_text(std::string(trim(term))) + roff_text(text);
}

std::string roff_options(const std::vector<Option>& options, report::Language language) {
    std::string text;
    for (const Option& option : options) text += roff_entry(option_synopsis(option), word(help_for(option), language));
    return text;
}

}  // namespace

std::string man_page(const std::vector<Command>& commands, report::Language language) {
    const auto say = [&](const std::string& key) { return word(Message{key}, language); };
    const auto section = [&](const char* key) { return ".SH \"" + upper(say(key)) + "\"\n"; };
    std::string text = fmt::format(".\\\" -*- coding: UTF-8 -*-\n.TH CUDAFIT 1 {} \"cudafit {}\"\n.ad l\n",
                                   trim(data_file("date.txt")), CUDAFIT_VERSION);
    text += section("completions.name") + "cudafit \\- " + say("completions.tagline") + "\n";
    text += section("completions.synopsis") + roff_text("cudafit [COMMAND] [OPTIONS]");
    text += section("completions.description") + roff_text(say("cli.about"));
    text += section("cli.commands");
    for (const Command& command : commands) {
        text += ".SS\n" + roff_text(usage_of(command)) + roff_text(say(command.summary)) +
                roff_options(command.options, language);
        if (command.examples.empty()) continue;
        text += ".PP\n.nf\n";
        for (const auto& example : command.examples) text += roff_text(example);
        text += ".fi\n";
    }
    text += section("completions.common-options") + roff_options(Command{}.all_options(), language);
    text += section("completions.exit-status") + roff_entry("0", say("completions.status-ok")) +
            roff_entry("1", say("completions.status-broken")) + roff_entry("2", say("completions.status-usage"));
    return text + section("completions.environment") + roff_entry("CUDAFIT_HOME", say("completions.home")) +
           roff_entry("NO_COLOR", say("completions.no-colour"));
}

}  // namespace cudafit::cli
