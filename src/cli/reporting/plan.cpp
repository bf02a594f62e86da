
#include "cli/changing/workflow.hpp"
#include "cli/output.hpp"
#include "cli/reporting/plan_request.hpp"
#include "cli/target.hpp"
#include "core/api.hpp"
#include "core/base/strings.hpp"
#include "core/solve/request/requirements.hpp"
#include "system/files.hpp"

namespace cudafit::cli {
namespace {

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

    auto [outcome, document] = api::plan(*snapshot, *request, *asked_about);
    if (outcome.plan && invocation.value("--output") == "-") {
        document.blocks.clear();
        const std::string requirements = solve::requirements_text(*outcome.plan);
        for (const auto line : split_lines(requirements)) document.line(std::string(line));
    }
    if (const auto path = invocation.value("--output"); outcome.plan && path && path != "-") {
        if (const auto written = write_file(*path, solve::requirements_text(*outcome.plan)); !written)
            return fail(written.error());
    }
    if (!applies || !outcome.plan || !invocation.json()) print(invocation, document);
    if (applies && outcome.plan) return apply_plan(invocation, *snapshot, *outcome.plan, outcome.diagnosis);
    return outcome.plan ? outcome.diagnosis.exit_status(invocation.strict()) : 1;
}

const Registration plan_command([] {
    return Command{
        .name = "plan",
        .rank = 30,
        .summary = "plan.summary",
        .operands = {"PACKAGE...",
                     0,
                     Operands::any,
                     {"torch", "torchvision", "torchaudio", "xformers", "tensorflow", "jax", "onnxruntime-gpu", "cupy",
                      "paddlepaddle-gpu", "ultralytics", "yolov5", "flash-attn", "sageattention", "llama-cpp-python",
                      "opencv", "cuda", "cudnn"}},
        .options = with_target_options(with_request_options(with_apply_options(
            {{.name = "--installer",
              .value_name = "NAME",
              .help = "plan.option-installer",
              .choices = {"pip", "uv", "conda"}},
             {.name = "--why", .value_name = "PACKAGE", .help = "plan.option-why", .repeatable = true},
             {.name = "--output", .value_name = "FILE", .help = "plan.option-output", .short_name = "-o"}}))),
        .examples = {"cudafit plan torch torchvision", "cudafit plan \"torch==2.3.1\" --python 3.11",
                     "cudafit plan -r requirements.txt --mirror aliyun",
                     "cudafit plan ultralytics --gpu \"GTX 1060\" --driver 431.60 --os windows7",
                     "cudafit plan torch --why \"torch==2.8.0\"", "cudafit plan cuda"},
        .run = run_plan};
});

}  // namespace
}  // namespace cudafit::cli
