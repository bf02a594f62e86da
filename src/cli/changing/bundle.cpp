#include "app/bundles/workflows.hpp"
#include "cli/changing/workflow.hpp"
#include "cli/reporting/plan_request.hpp"
#include "cli/target.hpp"

namespace cudafit::cli {
namespace {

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

const Registration bundle_command([] {
    return Command{
        .name = "bundle",
        .rank = 100,
        .summary = "bundle.summary",
        .operands = {"PACKAGE...",
                     0,
                     Operands::any,
                     {"torch", "torchvision", "tensorflow", "onnxruntime-gpu", "ultralytics", "cuda", "cudnn"}},
        .options = with_target_options(with_request_options(
            with_source_options({{"--output", "DIR", "bundle.option-output", "-o"},
                                 {"--installers", "WHICH", "bundle.option-installers", "", {"auto", "all", "none"}},
                                 {"--dry-run", "", "bundle.option-dry-run"},
                                 {"--yes", "", "bundle.option-yes", "-y"}}))),
        .examples = {"cudafit bundle torch torchvision --from snapshot.json -o usb/torch",
                     "cudafit bundle -r requirements.txt --from snapshot.json --mirror aliyun -o usb/project",
                     "cudafit bundle cuda cudnn --gpu \"GTX 1060\" --os windows10 -o usb/cuda"},
        .run = run_bundle};
});

}  // namespace
}  // namespace cudafit::cli
