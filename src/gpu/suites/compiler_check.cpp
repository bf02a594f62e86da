#include "gpu/suites/program_checks.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <random>

#include "core/base/data_files.hpp"
#include "core/base/lists.hpp"
#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "system/encoding.hpp"
#include "system/files.hpp"
#include "system/native_path.hpp"

namespace cudafit::gpu {
namespace {

// A new folder that only this user can enter.
Result<std::string> make_private_folder() {
    const std::string parent = value_of(current_variables(), on_windows ? "TEMP" : "TMPDIR").value_or("/tmp");
    const std::string folder = join_path(parent, fmt::format("cudafit-{:08x}", std::random_device{}()));
    std::error_code error;
    if (!std::filesystem::create_directory(native_path(folder), error)) return fail(file_error(folder, error));
    std::filesystem::permissions(native_path(folder), std::filesystem::perms::owner_all, error);
    return folder;
}

Check run_compiler(const std::vector<std::string>& command) {
    const auto outcome = run_captured({.command = command, .time_limit = 12 * call_limit()});
    if (!outcome) return Check::ended(Check::End::failed, outcome.error());
    if (outcome->succeeded()) return Check::pass();
    const bool hung = outcome->end == Outcome::End::timed_out;
    return {.end = hung ? Check::End::hung : Check::End::failed,
            .detail = hung ? Message{"gpu.hung", {{"call", "nvcc"}}}
                           : Message{"gpu.not-compiled", {{"path", command.front()}}},
            .output = to_utf8(outcome->output + outcome->errors)};
}

}  // namespace

CompilerCheck::CompilerCheck(const Snapshot& snapshot, const Inventory& inventory) {
    const Toolkit* toolkit = snapshot.selected_toolkit();
    const bool installed = toolkit != nullptr && !toolkit->nvcc.empty();
    const Compiler* host = installed ? snapshot.compiler_for(*toolkit) : nullptr;
    if (host == nullptr) {
        reason_to_skip_ = Message{installed ? "gpu.no-host-compiler" : "gpu.not-installed"};
        return;
    }
    nvcc_ = {toolkit->nvcc};
    version_ = toolkit->version ? toolkit->version->text() : "";
    // Outside a developer prompt, nvcc cannot find Visual Studio's compiler by itself.
    if (on_windows && !find_program("cl", current_variables())) append(nvcc_, {"-ccbin", parent_path(host->path)});

    const auto written = make_private_folder().and_then([this](const std::string& folder) {
        folder_ = folder;
        return write_file(join_path(folder, "square.cu"), asset("programs/nvcc_check.cu"));
    });
    if (!written) {
        reason_to_skip_ = written.error();
        return;
    }
    for (const Card& card : inventory.cards) {
        const Capability capability = card.gpu.capability.value_or(Capability{});
        if (!card.ordinal || compilations_.contains(capability)) continue;
        compilations_[capability] = std::async(std::launch::async, [this, capability] { return compile(capability); });
    }
}

CompilerCheck::~CompilerCheck() {
    compilations_.clear();
    std::error_code ignored;
    if (!folder_.empty()) std::filesystem::remove_all(native_path(folder_), ignored);
}

std::string CompilerCheck::program_for(Capability capability) const {
    return join_path(folder_, fmt::format("check{}{}", capability.number(), on_windows ? ".exe" : ""));
}

Check CompilerCheck::compile(Capability capability) const {
    const std::string target = fmt::format("sm_{}", capability.number());
    auto command = nvcc_;
    append(command, {join_path(folder_, "square.cu"), "-o", program_for(capability), "-arch=" + target});
    Check check = run_compiler(command);
    if (check.passed()) check.detail = {"gpu.nvcc-passed", {{"version", version_}, {"target", target}}};
    if (!contains(check.output, "nvcc fatal") || !contains(check.output, "architecture")) return check;

    // A toolkit older than the card cannot name it, but the driver can still compile the PTX that it makes by default.
    command.pop_back();
    Check fallback = run_compiler(command);
    if (!fallback.passed()) return check;
    fallback.detail = {"gpu.nvcc-passed-as-ptx", {{"version", version_}, {"target", target}}};
    fallback.output = check.output;
    return fallback;
}

Check CompilerCheck::run(const Card& card, const OnProgress& on_progress) const {
    Check planned{.name = "nvcc", .gpu = *card.ordinal, .detail = reason_to_skip_};
    if (!reason_to_skip_.empty()) return planned;
    on_progress({planned});
    const Capability capability = card.gpu.capability.value_or(Capability{});
    Check compiled = compilations_.at(capability).get();
    compiled.name = planned.name;
    compiled.gpu = planned.gpu;
    if (!compiled.passed()) return compiled;
    Check ran = run_program_check(planned, {program_for(capability), std::to_string(planned.gpu)}, {}, on_progress);
    if (ran.passed()) ran.detail = compiled.detail;
    if (!ran.passed()) ran.output = compiled.output + ran.output;
    return ran;
}

}  // namespace cudafit::gpu
