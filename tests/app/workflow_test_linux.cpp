// The workflows, driven by a scripted person on a made-up machine whose home is a scratch folder.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "app/changes/workflows.hpp"
#include "app/toolkits/workflows.hpp"
#include "apply/bundle/bundle.hpp"
#include "apply/journal/journal.hpp"
#include "core/base/lists.hpp"
#include "core/base/strings.hpp"
#include "core/check/diagnose.hpp"
#include "core/report/render/render.hpp"
#include "support/scratch.hpp"
#include "system/files.hpp"

namespace cudafit::app {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class ScriptedUi final : public Ui {
public:
    void say(const Message& remark) override { transcript += report::word(remark, report::Language::en) + "\n"; }
    void progress(Stage /*stage*/, std::uint64_t /*done_bytes*/, std::uint64_t /*total_bytes*/) override {}
    void show(const report::Document& document) override {
        transcript += as_text(document, {});
        findings.insert(findings.end(), document.diagnosis.findings.begin(), document.diagnosis.findings.end());
    }
    bool ask(const Message& question) override {
        say(question);
        return answers.at(questions++);
    }

    std::vector<bool> answers;
    std::size_t questions = 0;
    std::string transcript;
    std::vector<Finding> findings;
};

Host host_with(Capability gpu, const Version& driver, const Version& cuda, const Version& glibc = {2, 35}) {
    return {.system = {.os = Os::linux, .architecture = "x86_64", .glibc = glibc},
            .gpus = {{.name = "GPU", .capability = gpu}},
            .driver = {.state = Driver::State::working, .version = driver, .cuda = cuda}};
}

std::vector<std::string> labels_of(const std::vector<Finding>& findings) {
    std::vector<std::string> labels;
    for (const Finding& finding : findings) {
        if (finding.id != FindingId::component_missing)
            labels.push_back((finding.severity == Severity::error ? "error " : "warning ") + name_of(finding.id));
    }
    return labels;
}

const std::string released_formats = CUDAFIT_TESTS_FOLDER "/apply/format-1";

class Workflow : public testing::Test {
protected:
    std::string add_toolkit(const Version& cuda) const {
        const std::string name = "cuda-" + cuda.text();
        home.program(name + "/bin/nvcc");
        home.write(name + "/version.txt", "CUDA Version " + cuda.text() + "\n");
        return real_path(home.path(name));
    }
    std::string profile() const { return read_file_or_empty(home.path(".bashrc")); }

    Scratch home;
    ScriptedUi ui;
    Snapshot snapshot{.complete = true, .host = host_with({8, 6}, {550, 54, 14}, {12, 4})};
    sources::Machine machine{.variables = {{"HOME", home.path()}}, .root = home.folder("root")};
    std::vector<Variables> checked_with;
    Context context{{machine, apply::Store::open(machine).value(), ui},
                    ui,
                    {},
                    false,
                    [this](const sources::Scope&) { return snapshot; },
                    [this](const Variables& variables, const std::string&) {
                        checked_with.push_back(variables);
                        return Snapshot{};
                    }};
    InstallOptions from_bundle{.version = Version{12, 4, 1},
                               .mirror = apply::Mirror(released_formats + "/bundle/nvidia")};
};

TEST_F(Workflow, InstallShowsTheLicenceAndWaitsForAYes) {
    ui.answers = {false, true};
    EXPECT_EQ(install(context, from_bundle).value().status, declined_status);
    EXPECT_THAT(ui.transcript, testing::ContainsRegex("docs.nvidia.com/cuda/eula/\n+Accept the licence"));
    EXPECT_FALSE(is_folder(context.store.folder()));

    EXPECT_EQ(install(context, from_bundle).value().status, std::nullopt);
    EXPECT_TRUE(is_file(context.store.path("toolkits/12.4.1/bin/nvcc")));
    EXPECT_THAT(as_text(install(context, from_bundle).value().document, {}), HasSubstr("already installed"));
    EXPECT_EQ(ui.questions, 2U);
}

TEST_F(Workflow, RemoveKeepsTheToolkitAfterANo) {
    ui.answers = {true, false, true};
    ASSERT_TRUE(install(context, from_bundle));
    EXPECT_EQ(remove_installed(context, {.request = "12.4"}).value().status, declined_status);
    EXPECT_EQ(context.store.everything().size(), 1U);
    ASSERT_TRUE(remove_installed(context, {.request = "12.4"}));
    EXPECT_THAT(context.store.everything(), IsEmpty());
}

TEST_F(Workflow, FixChangesAVariableOnlyAfterAYesAndUndoTakesItBack) {
    home.write(".bashrc", "# mine\n");
    snapshot.software.variables["CUDA_VISIBLE_DEVICES"] = context.machine.variables["CUDA_VISIBLE_DEVICES"] = "3";
    snapshot.host.driver.state = Driver::State::failing;
    snapshot.host.driver.error = 100;  // CUDA_ERROR_NO_DEVICE
    ui.answers = {false, true, true};
    EXPECT_EQ(fix_machine(context, {}).value().status, declined_status);
    EXPECT_EQ(profile(), "# mine\n");

    ASSERT_TRUE(fix_machine(context, {}));
    EXPECT_THAT(profile(), HasSubstr("CUDA_VISIBLE_DEVICES"));
    ASSERT_EQ(checked_with.size(), 1U);
    EXPECT_NE(value_of(checked_with[0], "CUDA_VISIBLE_DEVICES"), "3");

    EXPECT_EQ(undo_last_change(context, {}).value().status, 0);
    EXPECT_EQ(profile(), "# mine\n");
}

TEST_F(Workflow, ApplyRunsTheActionsAndNotWhatThePlanDescribes) {
    const std::string sign = home.path("ran");
    const Plan plan{.toolkit = PlannedTool{.version = {11, 8}, .install = true},
                    .stages = {{.actions = {Manual::run({"touch", sign})}},
                               {.actions = {InstallToolkit{.cuda = {12, 4}},
                                            SelectToolkit{.cuda = {12, 4}, .with_libraries = true}}}}};
    ui.answers = {true};
    const auto result = apply_plan(context, {.nvidia_mirror = from_bundle.mirror}, snapshot, plan, {});
    ASSERT_TRUE(result) << report::word(result.error(), report::Language::en);
    const auto chosen = default_toolkit(context.store);
    EXPECT_EQ(chosen.root, real_path(context.store.path("toolkits/12.4.1")));
    EXPECT_EQ(chosen.libraries, apply::Libraries::on_search_path);
    EXPECT_FALSE(is_file(sign));
    EXPECT_THAT(as_text(result->advice, {}), testing::ContainsRegex("Left to you.*\n.*touch"));
}

TEST_F(Workflow, ADryRunAsksNothingAndChangesNothing) {
    context.dry_run = true;
    const Plan plan{.stages = {{.actions = {ChangeVariable::set("CUDA_HOME", "/opt/cuda")}}}};
    ASSERT_TRUE(apply_plan(context, {}, snapshot, plan, {}));
    EXPECT_THAT(ui.transcript, HasSubstr("set CUDA_HOME to /opt/cuda"));
    EXPECT_EQ(ui.questions, 0U);
    EXPECT_EQ(profile(), "");
}

struct ToolkitCase {
    const char* name;
    Host host;
    Version cuda;
    std::vector<std::string> from_install;  // `use` gives the same as warnings
};

const std::vector<ToolkitCase> toolkit_cases{
    {"ForwardCompatibility", host_with({7, 0}, {470, 256, 2}, {12, 4}), {12, 4}, {}},
    {"BelowTheDocumentedDriver", host_with({8, 6}, {525, 60, 11}, {12, 0}), {12, 0}, {}},
    {"MinorVersion", host_with({8, 6}, {525, 60, 11}, {12, 0}), {12, 1}, {"warning minor-version-compatibility"}},
    {"DriverTooOld", host_with({8, 6}, {470, 256, 2}, {11, 4}), {12, 4}, {"error driver-too-old"}},
    {"ByFamily", host_with({8, 9}, {550, 54, 14}, {12, 4}), {11, 5}, {"warning toolkit-too-old-for-gpu"}},
    {"BeforeTheGpu", host_with({9, 0}, {550, 54, 14}, {12, 4}), {11, 5}, {"error toolkit-too-old-for-gpu"}},
    {"Glibc", host_with({8, 6}, {570, 86, 10}, {12, 8}, {2, 17}), {12, 8}, {"error glibc-too-old"}},
    {"DriverAfterTheGpu", host_with({6, 1}, {590, 44, 1}, {13, 1}), {12, 6}, {"error driver-too-new-for-gpu"}},
};

class Judged : public Workflow, public testing::WithParamInterface<ToolkitCase> {
protected:
    void SetUp() override { snapshot.host = GetParam().host; }
    static bool refuses(const std::vector<std::string>& labels) {
        return !labels.empty() && labels[0].starts_with("error");
    }
};

TEST_P(Judged, ByInstall) {
    const Version release{GetParam().cuda.major(), GetParam().cuda.minor(), 1};
    home.write("mirror/cuda/redist/redistrib_" + release.text() + ".json",
               read_file_or_empty(released_formats + "/bundle/nvidia/cuda/redist/redistrib_12.4.1.json"));
    ui.answers = {false};
    const auto result = install(context, {.version = release, .mirror = apply::Mirror(home.path("mirror"))});
    EXPECT_EQ(labels_of(result.value().document.diagnosis.findings), GetParam().from_install);
    EXPECT_EQ(ui.questions, refuses(GetParam().from_install) ? 0U : 1U);
}

TEST_P(Judged, ByUseAsByCheck) {
    const std::string root = add_toolkit(GetParam().cuda);
    const auto result = use_toolkit(context, {.toolkit = {root}});
    const auto as_warning = [](const std::string& label) { return replace_all(label, "error ", "warning "); };
    EXPECT_EQ(labels_of(ui.findings), mapped(GetParam().from_install, as_warning));
    EXPECT_THAT(result.value().script, HasSubstr("CUDA_HOME"));
    EXPECT_EQ(result.value().status.value_or(0), 0);

    snapshot.software.toolkits = {
        {.root = root, .version = GetParam().cuda, .nvcc = root + "/bin/nvcc", .selected_by = {"PATH"}}};
    const auto checked = check::diagnose(snapshot).findings;
    for (const Finding& finding : ui.findings) EXPECT_THAT(checked, Contains(testing::Field(&Finding::id, finding.id)));
}

INSTANTIATE_TEST_SUITE_P(Toolkit, Judged, testing::ValuesIn(toolkit_cases),
                         [](const auto& instance) { return std::string(instance.param.name); });

TEST(ReleasedFormats, ABundleAndItsUndoRecordsLoseNothingWhenRead) {
    const std::string manifest = released_formats + "/bundle/cudafit-bundle.json";
    const auto bundle = apply::read_bundle_manifest(manifest).value();
    EXPECT_EQ(bundle_manifest_text(bundle), read_file_or_empty(manifest));
    using testing::VariantWith;
    EXPECT_THAT(bundle.actions(),
                ElementsAre(VariantWith<InstallToolkit>(testing::_), VariantWith<InstallCudnn>(testing::_),
                            VariantWith<InstallPackages>(testing::_), VariantWith<SelectToolkit>(testing::_)));
    for (const char* name : {"000001.json", "000002.json"}) {
        const std::string path = released_formats + "/home/store/changes/" + name;
        EXPECT_EQ(change_record_text(apply::read_change_record(path).value()), read_file_or_empty(path));
    }
}

}  // namespace
}  // namespace cudafit::app
