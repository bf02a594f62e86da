#include "apply/shell/activation.hpp"
#include "apply/shell/subshell.hpp"
#include "apply/toolkits/host_compiler.hpp"
#include "apply/toolkits/toolkit_lookup.hpp"
#include "cli/changing/applying.hpp"
#include "cli/output.hpp"
#include "core/base/paths.hpp"
#include "system/files.hpp"
#include "system/terminal.hpp"

namespace cudafit::cli {
namespace {

// The line that switches the shell in which it is typed.
std::string in_place_switch_line(const std::vector<std::string>& command, Shell shell) {
    const std::string line = command_line(command, shell);
    switch (shell) {
        case Shell::fish: return line + " | source";
        case Shell::powershell: return line + " | Invoke-Expression";
        case Shell::cmd: return "for /f \"delims=\" %i in ('" + line + "') do @call %i";
        default: return "eval \"$(" + line + ")\"";
    }
}

struct Switch {
    const Invocation& invocation;
    const sources::Machine& machine;
    const apply::Store& store;
    const Toolkit& toolkit;

    Shell shell() const { return invocation.style.shell; }
    Version version() const { return toolkit.version.value_or(Version{}); }
    apply::Libraries libraries() const {
        return invocation.has("--libraries") ? apply::Libraries::on_search_path
                                             : apply::Libraries::recorded_when_linking;
    }

    std::string in_place_line() const {
        std::vector<std::string> command{"cudafit", "use"};
        std::ranges::copy(invocation.operands, std::back_inserter(command));
        if (invocation.has("--libraries")) command.emplace_back("--libraries");
        return in_place_switch_line(command, shell());
    }

    void say(const Message& message) const {
        report::Page page(invocation.style);
        page.paragraph(page.say(message));
        print(page);
    }

    Result<> pin() const {
        const std::string path = absolute_path(apply::pin_file_name);
        return write_file(path, version().first(2).text() + "\n").map([&] {
            say({"store.pinned", {{"path", path}, {"version", version().first(2)}}});
        });
    }

    Result<> make_default() const {
        const Shell lasting = lasting_shell(invocation, machine);
        return apply::make_default(toolkit, store, machine, lasting, libraries()).map([&](const std::string& place) {
            say({"store.default-set", {{"version", version()}, {"place", place}, {"command", in_place_line()}}});
            if (const auto rival = apply::toolkit_ahead_of_default(toolkit)) {
                tell(invocation.style, {"store.default-outranked", {{"entry", *rival}}});
            }
        });
    }

    // A program cannot change its parent's variables: it prints them for the shell to read, or opens a new shell.
    Result<int> this_shell() const {
        const auto changes = apply::session_changes(toolkit, store, machine, libraries());
        if (!terminal_of(Stream::output).interactive || !input_is_interactive()) {
            write_text(Stream::output,
                       apply::switching_script(machine.variables, with_changes(machine.variables, changes), shell()));
            return 0;
        }
        tell(invocation.style, {"store.new-shell", {{"version", version()}, {"command", in_place_line()}}});
        return apply::subshell_with(changes, shell(), store, machine).and_then(become);
    }
};

Result<int> undo_default_toolkit(const Invocation& invocation, const apply::Store& store,
                                 const sources::Machine& machine) {
    return apply::undo_default(store, machine).map([&](const std::vector<std::string>& places) {
        report::Page page(invocation.style);
        page.paragraph(places.empty() ? page.say("store.no-default")
                                      : page.say("store.default-undone", {{"places", places}}));
        print(page);
        return 0;
    });
}

Result<int> run_use(const Invocation& invocation) {
    const auto machine = sources::Machine::current();
    const auto store = apply::Store::open(machine);
    if (!store) return fail(store.error());
    if (invocation.has("--undo")) return undo_default_toolkit(invocation, *store, machine);
    const auto toolkit = apply::toolkit_meant_by(invocation.operands, *store, machine);
    if (!toolkit) return fail(toolkit.error());
    if (apply::lacks_host_compiler(*toolkit, machine)) tell(invocation.style, Message{"store.no-toolset"});

    const Switch change{invocation, machine, *store, *toolkit};
    if (!invocation.has("--pin") && !invocation.has("--default")) return change.this_shell();
    Result<> done;
    if (invocation.has("--pin")) done = change.pin();
    if (invocation.has("--default") && done) done = change.make_default();
    return done.map([] { return 0; });
}

const Registration use_registration([] {
    return Command{
        .name = "use",
        .rank = 94,
        .summary = "store.use-summary",
        .operands = {"[TOOLKIT]", 0, 2},
        .options = {{"--default", "", "store.option-default"},
                    {"--undo", "", "store.option-undo"},
                    {"--pin", "", "store.option-pin"},
                    {"--libraries", "", "store.option-libraries"}},
        .reports = false,
        .examples = {"cudafit use 12.4", "eval \"$(cudafit use 12.4)\"", "cudafit use 12.4 | Invoke-Expression",
                     "cudafit use 12.4 --default", "cudafit use --default --undo"},
        .run = run_use};
});

}  // namespace
}  // namespace cudafit::cli
