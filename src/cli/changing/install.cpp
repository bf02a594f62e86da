#include "apply/download/download.hpp"
#include "apply/toolkits/from_file.hpp"
#include "apply/toolkits/installing.hpp"
#include "apply/toolkits/releases.hpp"
#include "apply/toolkits/toolkit_lookup.hpp"
#include "cli/changing/bundle_install.hpp"
#include "cli/changing/install_report.hpp"
#include "cli/changing/progress.hpp"
#include "cli/target.hpp"
#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "core/solve/search/toolkit_choice.hpp"
#include "system/files.hpp"

namespace cudafit::cli {
namespace {

using apply::Product;

class InstallRun {
public:
    InstallRun(const Invocation& invocation, apply::Store store, Snapshot snapshot)
        : invocation_(invocation), store_(std::move(store)), snapshot_(std::move(snapshot)) {
        for (const auto& list : invocation.values("--components")) {
            for (const auto& name : split_words(replace_all(replace_all(lower(list), ",", " "), "，", " ")))
                components_.push_back(name);
        }
    }

    Result<> toolkit(std::optional<Version> asked) {
        const auto pin = asked ? std::optional<apply::Pin>{} : apply::find_pin(current_folder());
        if (!pin) return fail(pin.error());
        if (*pin) asked = (*pin)->version;
        const auto choice = apply::toolkit_releases_for(target_, asked);
        if (!choice) return fail(choice.error());
        if (!report_.overrules(choice->objection)) return {};
        const auto selection = find_manifest(mirror_, Product::cuda, choice->releases, choice->if_absent)
                                   .and_then([&](const auto& manifest) {
                                       return apply::select_toolkit(manifest, platform_, components_);
                                   });
        if (!selection) return fail(selection.error());
        if (!selection->lacking.empty())
            report_.warn(FindingId::component_missing, {"install.lacking", {{"names", selection->lacking}}});

        const std::string folder = store_.toolkit_folder(selection->release);
        const auto needed = apply::still_needed(store_, *selection);
        if (needed.archives.empty()) return already_there(needed, folder);
        if (!report_.accepts(offer_of(needed, folder))) return {};
        return conclude(install_toolkit(store_, mirror_, needed, Progress(invocation_.style).observer()),
                        Product::cuda);
    }

    Result<> cudnn(const std::optional<Version>& asked) {
        const auto toolkit = toolkit_for_cudnn(std::nullopt);
        if (!toolkit) return fail(toolkit.error());
        const Version cuda = toolkit->version.value_or(Version{});
        const auto choice = apply::cudnn_releases_for(target_, cuda, asked);
        if (!choice) return fail(choice.error());
        if (!report_.overrules(choice->objection)) return {};
        const auto selection =
            find_manifest(mirror_, Product::cudnn, choice->releases).and_then([&](const auto& manifest) {
                return apply::select_cudnn(manifest, platform_, cuda);
            });
        if (!selection) return fail(selection.error());

        const std::string folder = store_.cudnn_folder(toolkit->root);
        const auto present = store_.installed_at(folder).value_or(apply::Installed{}).cudnn;
        if (present && present->version == selection->release) return already_there(*selection, folder);
        if (!report_.accepts(offer_of(*selection, folder))) return {};
        return conclude(
            install_cudnn(store_, mirror_, *selection, toolkit->root, Progress(invocation_.style).observer()),
            Product::cudnn);
    }

    Result<> file(const std::string& path) {
        const auto file = apply::identify_vendor_file(path);
        if (!file) return fail(file.error());
        const auto installed = file->product() == Product::cuda ? toolkit_file(*file) : cudnn_file(*file);
        return !installed || report_.refused() ? Result<>{} : conclude(*installed, file->product());
    }

    int finish() const { return report_.finish(); }

private:
    // Empty where it stopped before trying.
    using Attempt = std::optional<Result<apply::Installed>>;

    Attempt toolkit_file(const apply::VendorFile& file) {
        const auto accept = [&](const Version& version) {
            return report_.overrules(judge_toolkit(version, target_)) ? Result<>{} : fail(Message{});
        };
        const std::string folder = file.version ? store_.toolkit_folder(*file.version) : store_.path("toolkits");
        if (file.version && !accept(*file.version)) return std::nullopt;
        if (!report_.accepts({Product::cuda, file.version, file.path, folder, file.size})) return std::nullopt;
        return install_toolkit_file(store_, file, components_, accept, Progress(invocation_.style).observer());
    }

    Attempt cudnn_file(const apply::VendorFile& file) {
        const auto likely = toolkit_for_cudnn(file.built_for);
        if (!likely) return fail(likely.error());
        if (!report_.accepts({Product::cudnn, std::nullopt, file.path, store_.cudnn_folder(likely->root), file.size}))
            return std::nullopt;
        const auto choose = [&](const Version& version, const std::optional<Version>& built_for) {
            return toolkit_for_cudnn(built_for).and_then([&](const Toolkit& toolkit) -> Result<std::string> {
                const Version cuda = toolkit.version.value_or(Version{});
                if (report_.overrules(apply::cudnn_file_objection(target_, version, built_for, cuda)))
                    return toolkit.root;
                return fail(Message{});
            });
        };
        return install_cudnn_file(store_, file, choose, Progress(invocation_.style).observer());
    }

    Result<Toolkit> toolkit_for_cudnn(const std::optional<Version>& built_for) const {
        if (const auto request = invocation_.value("--cuda")) return apply::pick_toolkit(*request, store_, machine_);
        return apply::implied_toolkit(store_, machine_, built_for);
    }

    InstallReport::Offer offer_of(const apply::Selection& selection, const std::string& folder) const {
        return {selection.product, selection.release, apply::shown_address(mirror_.base()), folder,
                selection.size(),  selection.archives};
    }

    Result<> already_there(const apply::Selection& selection, const std::string& folder) {
        report_.succeeded(
            selection.product, selection.release, folder,
            {"install.already",
             {{"product", product_name(selection.product)}, {"version", selection.release}, {"folder", folder}}});
        return {};
    }

    Result<> conclude(const Result<apply::Installed>& installed, Product product) {
        if (!installed) return fail(installed.error());
        const bool is_toolkit = product == Product::cuda;
        const Version version = is_toolkit ? installed->toolkit.value_or(Version{})
                                           : installed->cudnn.value_or(apply::InstalledCudnn{}).version;
        report_.succeeded(product, version, installed->folder,
                          {"install.done",
                           {{"product", product_name(product)}, {"version", version}, {"folder", installed->folder}}});
        const std::string name =
            installed->toolkit ? installed->toolkit->text() : quote(installed->attached_to, invocation_.style.shell);
        if (is_toolkit) {
            report_.add_trial(
                try_toolkit(installed->folder, snapshot_, store_, machine_, Progress(invocation_.style).observer()));
        } else if (on_windows && apply::needs_zlibwapi(version)) {
            report_.advise(Message{"install.zlibwapi"});
        }
        report_.advise({"install.how-to-use", {{"name", name}}});
        if (!is_toolkit && !on_windows) report_.advise(Message{"install.libraries-hint"});
        return {};
    }

    const Invocation& invocation_;
    apply::Store store_;
    Snapshot snapshot_;
    sources::Machine machine_ = sources::Machine::current();
    compat::Machine target_ = compat::machine_of(snapshot_);
    std::string platform_ = apply::platform_of(snapshot_.host.system);
    apply::Mirror mirror_{invocation_.value("--mirror").value_or("")};
    std::vector<std::string> components_;
    InstallReport report_{invocation_};
};

struct InstallRequest {
    Product product = Product::cuda;
    std::optional<Version> version;
};

Result<InstallRequest> install_request_of(const Invocation& invocation) {
    std::vector<std::string> words = invocation.operands;
    InstallRequest request;
    if (words.empty() && !invocation.has("--from")) return fail("install.what");
    // As plan and bundle take them: cudnn==9.
    if (words.size() == 1 && lower(words[0]).starts_with("cud") && !is_file(words[0]))
        words = split_words(replace_all(words[0], "=", " "));
    if (!words.empty() && (lower(words[0]) == "cuda" || lower(words[0]) == "cudnn")) {
        request.product = lower(words[0]) == "cuda" ? Product::cuda : Product::cudnn;
        words.erase(words.begin());
    }
    if (words.empty()) return request;
    request.version = apply::parse_version_word(words[0]);
    if (request.version && words.size() == 1) return request;
    return fail(is_file(words[0]) ? "install.file-needs-from" : "install.bad-operand", {{"word", words[0]}});
}

Result<int> run_install(const Invocation& invocation) {
    if (is_bundle_path(invocation.value("--from").value_or(""))) return install_bundle(invocation);
    const auto request = install_request_of(invocation);
    if (!request) return fail(request.error());
    const auto store = apply::Store::open(sources::Machine::current());
    if (!store) return fail(store.error());
    // Here --from names an installer, not a snapshot.
    Invocation about_machine = invocation;
    about_machine.options.erase("--from");
    auto snapshot = target_snapshot(
        about_machine, {.hardware = sources::Scope::Hardware::listed, .python = sources::Scope::Python::none});
    if (!snapshot) return fail(snapshot.error());

    InstallRun run(invocation, *store, std::move(*snapshot));
    const auto from = invocation.value("--from");
    const auto done =
        from ? run.file(*from)
             : (request->product == Product::cuda ? run.toolkit(request->version) : run.cudnn(request->version));
    return done.map([&] { return run.finish(); });
}

Command install_command() {
    std::vector<Option> options{
        {"--from", "PATH", "install.option-from"},
        {.name = "--components", .value_name = "NAMES", .help = "install.option-components", .repeatable = true},
        {"--cuda", "TOOLKIT", "install.option-cuda"},
        {"--python", "PATH", "bundle.option-python"},
        {"--mirror", "URL", "install.option-mirror"},
        {"--yes", "", "install.option-yes", "-y"},
        {"--dry-run", "", "install.option-dry-run"},
        {"--force", "", "install.option-force"}};
    std::ranges::copy_if(with_target_options({}), std::back_inserter(options),
                         [](const Option& option) { return option.name == "--gpu" || option.name == "--driver"; });
    return {
        .name = "install",
        .rank = 90,
        .summary = "install.summary",
        .operands = {"cuda|cudnn [VERSION]", 0, 2, {"cuda", "cudnn"}},
        .options = options,
        .examples = {"cudafit install cuda", "cudafit install cuda 12.4 --mirror cn",
                     "cudafit install cudnn 9 --cuda 12.4", "cudafit install --from cuda_10.2.89_440.33.01_linux.run"},
        .run = run_install};
}

const Registration install_registration(install_command);

}  // namespace
}  // namespace cudafit::cli
