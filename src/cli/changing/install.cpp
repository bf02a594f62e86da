#include "app/bundles/workflows.hpp"
#include "app/toolkits/workflows.hpp"
#include "apply/toolkits/releases.hpp"
#include "cli/changing/workflow.hpp"
#include "cli/target.hpp"
#include "core/base/strings.hpp"
#include "system/files.hpp"

namespace cudafit::cli {
namespace {

Result<app::InstallOptions> install_options(const Invocation& invocation) {
    const std::string components = lower(join(invocation.values("--components"), " "));
    app::InstallOptions options{.file = invocation.value("--from").value_or(""),
                                .components = split_words(replace_all(replace_all(components, ",", " "), "，", " ")),
                                .toolkit = invocation.value("--cuda").value_or(""),
                                .mirror = apply::Mirror(invocation.value("--mirror").value_or("")),
                                .force = invocation.has("--force")};
    std::vector<std::string> words = invocation.operands;
    if (words.empty() && options.file.empty()) return fail("install.what");
    // As plan and bundle take them: cudnn==9.
    if (words.size() == 1 && lower(words[0]).starts_with("cud") && !is_file(words[0]))
        words = split_words(replace_all(words[0], "=", " "));
    options.product = apply::take_product_word(words);
    if (words.empty()) return options;
    options.version = apply::parse_version_word(words[0]);
    if (options.version && words.size() == 1) return options;
    return fail(is_file(words[0]) ? "install.file-needs-from" : "install.bad-operand", {{"word", words[0]}});
}

Result<int> run_install(const Invocation& invocation) {
    // Here --from names a bundle or an installer, not a snapshot.
    const std::string from = invocation.value("--from").value_or("");
    Invocation about_machine = invocation;
    about_machine.options.erase("--from");
    return run_workflow(about_machine, [&](const app::Context& context) -> Result<app::Report> {
        if (!app::is_bundle_path(from))
            return install_options(invocation).and_then([&](const auto& options) { return install(context, options); });
        if (python_version_asked(invocation)) return fail("bundle.python-is-fixed");
        return install_bundle(context, from, change_options(invocation));
    });
}

const Registration install_registration([] {
    return Command{
        .name = "install",
        .rank = 90,
        .summary = "install.summary",
        .operands = {"cuda|cudnn [VERSION]", 0, 2, {"cuda", "cudnn"}},
        .options = with_hardware_options(
            {{"--from", "PATH", "install.option-from"},
             {.name = "--components", .value_name = "NAMES", .help = "install.option-components", .repeatable = true},
             {"--cuda", "TOOLKIT", "install.option-cuda"},
             {"--python", "PATH", "bundle.option-python"},
             {"--mirror", "URL", "install.option-mirror"},
             {"--yes", "", "install.option-yes", "-y"},
             {"--dry-run", "", "install.option-dry-run"},
             {"--force", "", "install.option-force"}}),
        .examples = {"cudafit install cuda", "cudafit install cuda 12.4 --mirror cn",
                     "cudafit install cudnn 9 --cuda 12.4", "cudafit install --from cuda_10.2.89_440.33.01_linux.run"},
        .run = run_install};
});

}  // namespace
}  // namespace cudafit::cli
