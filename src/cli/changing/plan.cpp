// The commands that solve for the packages named: `plan` and `bundle`.
#include "app/bundles/workflows.hpp"
#include "cli/changing/workflow.hpp"
#include "cli/output.hpp"
#include "cli/target.hpp"
#include "core/api.hpp"
#include "core/base/strings.hpp"
#include "core/solve/compose/indexes.hpp"
#include "core/solve/request/requirements.hpp"
#include "system/encoding.hpp"
#include "system/environment.hpp"
#include "system/files.hpp"

namespace cudafit::cli {
namespace {

Result<std::string> read_requirements_file(const std::string& path) {
    constexpr std::uint64_t largest = std::uint64_t{4} << 20;
    return solve::check_format(path).and_then([&] { return read_given_file(path, largest); }).map(to_utf8);
}

solve::Installer installer_named(std::string_view name) {
    if (name == "pip") return solve::Installer::pip;
    if (name == "uv") return solve::Installer::uv;
    return name == "conda" ? solve::Installer::conda : solve::Installer::automatic;
}

// "cuda 12.4" and "torch == 2.3.1" arrive in pieces.
std::vector<std::string> whole_requirements(const std::vector<std::string>& operands) {
    std::vector<std::string> texts;
    for (const auto& operand : operands) {
        const auto version = Version::parse(operand);
        const bool is_version = version && (version->size() > 1 || version->text() == operand);
        const bool continues = is_version || operand.find_first_of("=<>!~") == 0;
        if (continues && !texts.empty()) {
            texts.back() += " " + operand;
        } else {
            texts.push_back(operand);
        }
    }
    return texts;
}

// The operands and -r files as wishes, of which there may be none.
Result<solve::Request> plan_request(const Invocation& invocation) {
    solve::Request request{.python = python_version_asked(invocation),
                           .installer = installer_named(invocation.value("--installer").value_or("")),
                           .mirror = invocation.value("--mirror").value_or("")};
    if (const auto checked = solve::check_mirror(request.mirror); !checked) return fail(checked.error());
    for (const auto& text : whole_requirements(invocation.operands)) {
        if (text.ends_with(".txt") || text.ends_with(".in")) return fail("plan.file-as-package", {{"path", text}});
        if (const auto checked = solve::check_format(text); !checked) return fail(checked.error());
        auto wish = solve::parse_wish(text);
        if (!wish) return fail(wish.error());
        request.wishes.push_back(std::move(*wish));
    }
    const python::FileAccess access{
        .read = read_requirements_file,
        .find = [](const std::string& path) { return kind_of(path) == FileKind::missing ? "" : absolute_path(path); },
        .variable = [](const std::string& name) { return value_of(current_variables(), name); }};
    return python::read_requirements_files(invocation.values("--requirement"), access)
        .and_then([&](const auto& file) { return solve::add_requirements(file, request); })
        .map([&] { return request; });
}

// The wishes of --why. Without other wishes, the plan is for their packages.
Result<std::vector<solve::Wish>> wishes_asked_about(const Invocation& invocation, solve::Request& request) {
    std::vector<solve::Wish> wishes;
    const bool alone = request.wishes.empty();
    for (const auto& text : invocation.values("--why")) {
        auto wish = solve::parse_wish(text);
        if (!wish) return fail(wish.error());
        if (wish->family.empty()) return fail("plan.why-not-planned", {{"text", text}});
        if (alone) request.wishes.push_back(solve::with_versions(*wish, ""));
        wishes.push_back(std::move(*wish));
    }
    return wishes;
}

Result<int> run_plan(const Invocation& invocation) {
    auto request = plan_request(invocation);
    if (!request) return fail(request.error());
    const auto asked_about = wishes_asked_about(invocation, *request);
    if (!asked_about) return fail(asked_about.error());
    if (request->wishes.empty()) return fail("plan.no-wishes");
    const bool applies = invocation.has("--apply");
    if (const auto ready = applies ? prepare_to_apply(invocation) : Result<>{}; !ready) return fail(ready.error());
    auto snapshot = target_snapshot(
        invocation, {.hardware = sources::Scope::Hardware::listed, .python = sources::Scope::Python::packages});
    if (!snapshot) return fail(snapshot.error());

    auto reply = api::plan(*snapshot, *request, *asked_about);
    const solve::Outcome& outcome = reply.answer;
    if (const auto path = invocation.value("--output"); path && outcome.plan) {
        const std::string requirements = solve::requirements_text(*outcome.plan);
        if (path == "-") {
            reply.document.blocks.clear();
            for (const auto line : split_lines(requirements)) reply.document.line(std::string(line));
        } else if (const auto written = write_file(*path, requirements); !written) {
            return fail(written.error());
        }
    }
    if (!applies || !outcome.plan || !invocation.json()) print(invocation, reply.document);
    if (!outcome.plan) return 1;
    if (!applies) return outcome.diagnosis.exit_status(invocation.strict());
    return run_workflow(invocation, [&](const app::Context& context) {
        return app::apply_plan(context, change_options(invocation), *snapshot, *outcome.plan, outcome.diagnosis);
    });
}

Result<int> run_bundle(const Invocation& invocation) {
    using Installers = app::BundleOptions::Installers;
    const auto request = plan_request(invocation);
    if (!request) return fail(request.error());
    const app::ChangeOptions shared = change_options(invocation);
    app::BundleOptions options{.request = *request,
                               .folder = invocation.value("--output").value_or(""),
                               .index = shared.index,
                               .nvidia_mirror = shared.nvidia_mirror,
                               .shell = parse_shell(invocation.value("--shell").value_or(""))};
    if (invocation.value("--installers") == "all") options.installers = Installers::all;
    if (invocation.value("--installers") == "none") options.installers = Installers::none;
    return run_workflow(invocation, [&](const app::Context& context) { return make_bundle(context, options); });
}

const Registration plan_registration("plan", run_plan);
const Registration bundle_registration("bundle", run_bundle);

}  // namespace
}  // namespace cudafit::cli
