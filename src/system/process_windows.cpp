#include <array>
#include <mutex>

#include "core/base/lists.hpp"
#include "core/base/paths.hpp"
#include "core/base/shell.hpp"
#include "core/base/strings.hpp"
#include "system/files.hpp"
#include "system/process.hpp"
#include "system/win32.hpp"

namespace cudafit {
namespace {

using Clock = std::chrono::steady_clock;

struct Pipe {
    Pipe() {
        HANDLE read_end = nullptr;
        HANDLE write_end = nullptr;
        CreatePipe(&read_end, &write_end, nullptr, 1U << 16U);
        reader = win32::Handle(read_end);
        writer = win32::Handle(write_end);
    }

    win32::Handle reader;
    win32::Handle writer;
};

// The job ends the child, and whatever it started, when this object or this process goes.
struct Child {
    win32::Handle process;
    win32::Handle job{CreateJobObjectW(nullptr, nullptr)};

    void limit_job(DWORD flags) const {
        JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits{};
        limits.BasicLimitInformation.LimitFlags = flags | JOB_OBJECT_LIMIT_BREAKAWAY_OK;
        SetInformationJobObject(job.get(), JobObjectExtendedLimitInformation, &limits, sizeof limits);
    }

    bool ends_within(DWORD milliseconds) const {
        return WaitForSingleObject(process.get(), milliseconds) != WAIT_TIMEOUT;
    }

    // What a child that has ended left running, such as a server, may stay.
    DWORD finish() const {
        limit_job(0);
        DWORD status = 0;
        GetExitCodeProcess(process.get(), &status);
        return status;
    }
};

// As CommandLineToArgvW and the C runtime read it back.
std::string quoted_argument(const std::string& argument) {
    if (!argument.empty() && argument.find_first_of(" \t\n\v\"") == std::string::npos) return argument;
    std::string quoted = "\"";
    std::size_t backslashes = 0;
    for (const char character : argument) {
        if (character == '"') quoted.append(backslashes + 1, '\\');
        quoted += character;
        backslashes = character == '\\' ? backslashes + 1 : 0;
    }
    return quoted.append(backslashes, '\\') + '"';
}

// A batch file's arguments pass through cmd, which has rules of its own.
std::string line_to_start(const std::vector<std::string>& command) {
    const std::string program = lower(command.front());
    if (program.ends_with(".bat") || program.ends_with(".cmd")) {
        const std::string cmd = join_path(win32::text_from(GetSystemDirectoryW), "cmd.exe");
        return quoted_argument(cmd) + " /d /v:off /s /c \"" + command_line(command, Shell::cmd) + '"';
    }
    return join(mapped(command, quoted_argument), " ");
}

std::wstring environment_block(const Variables& variables) {
    std::string block;
    for (const auto& [name, value] : variables) block.append(name).append("=").append(value) += '\0';
    return win32::wide(block + '\0');
}

win32::Handle inheritable(HANDLE handle) {
    HANDLE copy = nullptr;
    DuplicateHandle(GetCurrentProcess(), handle, GetCurrentProcess(), &copy, 0, TRUE, DUPLICATE_SAME_ACCESS);
    return win32::Handle(copy);
}

Result<Child> spawn(const Launch& launch, HANDLE input, HANDLE output, HANDLE errors) {
    const Variables variables = launch.variables ? *launch.variables : current_variables();
    const std::string name = launch.command.empty() ? "" : launch.command.front();
    const auto program = find_program(name, variables);
    if (!program && file_name(name) != name) return fail("base.missing", {{"path", name}});
    if (!program) return fail("base.program-missing", {{"name", name}});
    auto command = launch.command;
    command.front() = absolute_path(*program);
    std::wstring line = win32::wide(line_to_start(command));
    std::wstring environment = environment_block(variables);
    const std::wstring folder = win32::wide(launch.folder);

    // A child inherits every inheritable handle, so another thread's must not exist meanwhile.
    static std::mutex starting;
    const std::scoped_lock lock(starting);
    const std::array streams{inheritable(input), inheritable(output), inheritable(errors)};
    STARTUPINFOW startup{.cb = sizeof startup,
                         .dwFlags = STARTF_USESTDHANDLES,
                         .hStdInput = streams[0].get(),
                         .hStdOutput = streams[1].get(),
                         .hStdError = streams[2].get()};
    PROCESS_INFORMATION started{};
    if (!CreateProcessW(nullptr, line.data(), nullptr, nullptr, TRUE, CREATE_SUSPENDED | CREATE_UNICODE_ENVIRONMENT,
                        environment.data(), folder.empty() ? nullptr : folder.c_str(), &startup, &started)) {
        return fail(file_error(*program, win32::last_error()));
    }
    const win32::Handle thread(started.hThread);
    Child child{win32::Handle(started.hProcess)};
    child.limit_job(JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE);
    // Fails on Windows 7 if we are in a job ourselves. A time limit then ends the child alone.
    AssignProcessToJobObject(child.job.get(), child.process.get());
    ResumeThread(thread.get());
    return child;
}

enum class Heard { nothing, something, enough };

Heard read_ready(const Pipe& pipe, Stream stream, const Launch& launch, Outcome& outcome) {
    DWORD count = 0;
    if (!PeekNamedPipe(pipe.reader.get(), nullptr, 0, nullptr, &count, nullptr) || count == 0) return Heard::nothing;
    std::string piece(count, '\0');
    if (!ReadFile(pipe.reader.get(), piece.data(), count, &count, nullptr)) return Heard::nothing;
    piece.resize(count);
    if (launch.on_output) return launch.on_output(stream, piece) ? Heard::something : Heard::enough;
    (stream == Stream::output ? outcome.output : outcome.errors) += piece;
    return Heard::something;
}

// An unhandled exception ends a process with its NTSTATUS, such as 0xC0000005; exit(-1) is no crash.
bool is_crash(DWORD status) { return (status & 0xFF000000U) == 0xC0000000U || status == STATUS_BREAKPOINT; }

BOOL WINAPI leave_interrupt_to_child(DWORD event) { return event == CTRL_C_EVENT || event == CTRL_BREAK_EVENT; }

}  // namespace

Result<Outcome> run_captured(const Launch& launch) {
    // Children inherit this: a crash ends them, where it would wait behind a dialog box.
    SetErrorMode(GetErrorMode() | SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX);
    const win32::Handle nothing(CreateFileW(L"NUL", GENERIC_READ, FILE_SHARE_READ, nullptr, OPEN_EXISTING, 0, nullptr));
    const Pipe output;
    const Pipe errors;
    const auto child = spawn(launch, launch.shares_input ? GetStdHandle(STD_INPUT_HANDLE) : nothing.get(),
                             output.writer.get(), errors.writer.get());
    if (!child) return fail(child.error());

    Outcome outcome;
    const auto started = Clock::now();
    auto last_heard = started;
    // Ends with the child, not with its pipes, which a grandchild may hold open.
    for (Heard heard = Heard::something;;) {
        const bool ended = child->ends_within(heard == Heard::nothing ? 2 : 0);
        heard = read_ready(output, Stream::output, launch, outcome);
        if (heard != Heard::enough) heard = std::max(heard, read_ready(errors, Stream::errors, launch, outcome));
        if (ended && heard == Heard::nothing) break;
        const auto now = Clock::now();
        if (heard != Heard::nothing) last_heard = now;
        const bool late = (launch.time_limit && now - started > *launch.time_limit) ||
                          (launch.silence_limit && now - last_heard > *launch.silence_limit);
        if (late || heard == Heard::enough) {
            TerminateProcess(child->process.get(), 1);
            outcome.end = heard == Heard::enough ? Outcome::End::stopped : Outcome::End::timed_out;
            return outcome;
        }
    }
    const DWORD status = child->finish();
    outcome.end = is_crash(status) ? Outcome::End::crashed : Outcome::End::exited;
    outcome.status = static_cast<int>(status);
    return outcome;
}

Result<int> run_attached(const Launch& launch) {
    const auto child =
        spawn(launch, GetStdHandle(STD_INPUT_HANDLE), GetStdHandle(STD_OUTPUT_HANDLE), GetStdHandle(STD_ERROR_HANDLE));
    if (!child) return fail(child.error());
    SetConsoleCtrlHandler(leave_interrupt_to_child, TRUE);
    child->ends_within(INFINITE);
    SetConsoleCtrlHandler(leave_interrupt_to_child, FALSE);
    return static_cast<int>(child->finish());
}

Result<int> become(const Launch& launch) { return run_attached(launch); }

std::optional<std::string> find_program(const std::string& name, const Variables& variables) {
    auto endings = split(lower(value_of(variables, "PATHEXT").value_or(".com;.exe;.bat;.cmd")), ';');
    std::erase(endings, "");
    // A file without such an ending is no program: it is often the same tool's script for Git Bash.
    if (std::ranges::any_of(endings, [&](const auto& ending) { return lower(name).ends_with(ending); })) endings = {""};
    auto folders = split(replace_all(value_of(variables, "PATH").value_or(""), "\"", ""), ';');
    std::erase(folders, "");
    if (file_name(name) != name) folders = {""};
    for (const auto& folder : folders) {
        for (const auto& ending : endings) {
            if (std::string candidate = join_path(folder, name + ending); is_file(candidate)) return candidate;
        }
    }
    return std::nullopt;
}

}  // namespace cudafit
