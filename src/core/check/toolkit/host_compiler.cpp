#include <fmt/format.h>

#include <array>

#include "core/base/strings.hpp"
#include "core/check/checks.hpp"
#include "core/compat/toolkit.hpp"

namespace cudafit::check {
namespace {

std::string msvc_text(int number) { return fmt::format("{}.{:02}", number / 100, number % 100); }

Message accepted_versions(const CompilerLimits& limits, Compiler::Family family) {
    if (family == Compiler::Family::msvc) {
        return {limits.min_msvc ? "toolkit.msvc-range" : "toolkit.compiler-at-most",
                {{"name", "MSVC"},
                 {"first", msvc_text(limits.min_msvc.value_or(0))},
                 {"last", limits.max_msvc ? msvc_text(*limits.max_msvc) : "?"}}};
    }
    const bool gcc = family == Compiler::Family::gcc;
    return {"toolkit.compiler-at-most",
            {{"name", gcc ? "gcc" : "clang"}, {"last", (gcc ? limits.max_gcc : limits.max_clang).value_or(Version{})}}};
}

// nvcc reads NVCC_PREPEND_FLAGS from CUDA 11.5 on.
std::optional<Fix> use_accepted_compiler(const Snapshot& snapshot, const Toolkit& toolkit) {
    const Compiler* best = nullptr;
    for (const auto& compiler : snapshot.software.compilers) {
        const bool better =
            best == nullptr || std::pair(best->family, compiler.version) > std::pair(compiler.family, best->version);
        if (compiler.family != Compiler::Family::msvc &&
            compat::toolkit_accepts(toolkit, compiler) == compat::Answer::yes && better)
            best = &compiler;
    }
    if (best == nullptr) return std::nullopt;
    const bool by_variable = toolkit.version >= Version{11, 5} &&
                             !snapshot.software.variables.contains("NVCC_PREPEND_FLAGS") && !contains(best->path, " ");
    if (!by_variable) return Fix{.summary = {"toolkit.pass-ccbin", {{"path", best->path}}}};
    return Fix{.scope = Fix::Scope::variable,
               .summary = {"toolkit.use-compiler", {{"compiler", compiler_label(*best)}}},
               .actions = {ChangeVariable::set("NVCC_PREPEND_FLAGS", "-ccbin " + best->path)}};
}

}  // namespace

std::string compiler_label(const Compiler& compiler) {
    const std::string name = std::array{"c++", "gcc", "clang", "MSVC"}.at(static_cast<std::size_t>(compiler.family));
    return compiler.version ? name + " " + compiler.version->text() : name;
}

void check_host_compiler(const Snapshot& snapshot, Findings& findings) {
    const Toolkit* toolkit = snapshot.selected_toolkit();
    if (toolkit == nullptr || (snapshot.complete && toolkit->nvcc.empty())) return;
    const Compiler* compiler = snapshot.compiler_for(*toolkit);
    if (compiler == nullptr) {
        if (!snapshot.complete) return;
        const bool windows = snapshot.host.system.is_windows();
        Draft finding = about_compiler.error(FindingId::host_compiler_missing,
                                             {"toolkit.no-compiler", {{"name", windows ? "cl.exe" : "g++"}}});
        // Many install the toolkit only for its libraries, and never compile.
        if (snapshot.building) finding.advise(windows ? "toolkit.install-msvc" : "toolkit.install-gcc");
        add_toolkit_finding(snapshot, ToolkitFault::latent, std::move(finding), findings);
        return;
    }
    const std::string flags = setting_of(snapshot, "NVCC_PREPEND_FLAGS") + setting_of(snapshot, "NVCC_APPEND_FLAGS");
    if (contains(flags, "allow-unsupported-compiler")) return;
    const auto limits = compat::limits_in_force(*toolkit);
    if (!limits || compat::toolkit_accepts(*toolkit, *compiler) != compat::Answer::no) return;
    const std::string label = compiler_label(*compiler);
    const std::string release = toolkit->version ? toolkit->version->first(2).text() : "";
    Draft finding = about_compiler.error(FindingId::host_compiler_unsupported,
                                         {"toolkit.compiler-refused", {{"version", release}, {"compiler", label}}});
    finding.found(Message::verbatim(label), compiler->path.empty() ? compiler->source : compiler->path)
        .needs(accepted_versions(*limits, compiler->family), toolkit->limits.source);
    if (auto fix = use_accepted_compiler(snapshot, *toolkit)) finding.offer(std::move(*fix));
    add_toolkit_finding(snapshot, ToolkitFault::hinders, std::move(finding), findings);
}

}  // namespace cudafit::check
