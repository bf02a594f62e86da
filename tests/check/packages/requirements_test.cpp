#include "support/snapshots.hpp"

namespace cudafit::test {
namespace {

constexpr std::string_view all_read = R"("files_examined": true)";

std::string followed(const std::string& failure = "") {
    return R"("packages_complete": true, "imports_followed": true, "import_failures": [)" + failure + "]";
}

std::string torch_needing(Texts requirements) { return package("torch", "2.6.0", needing(requirements)); }

TEST(RequirementRules, AMissingPackageIsAnErrorIfTheImportMeetsIt) {
    const std::string torch = torch_needing({"sympy==1.13.1"});
    const std::string failure = R"({"module": "sympy", "importer": "torch", "provider": "sympy", "breaks": ["torch"]})";
    EXPECT_TRUE(raises({environment({torch}, followed(failure))}, "error[python-package-missing] torch",
                       {"sympy==1.13.1", "ends the import of torch"}));
    EXPECT_TRUE(raises({environment({torch}, followed())}, "warning[python-package-missing] torch"));
    EXPECT_TRUE(raises({environment({torch}, all_read)}, "error[python-package-missing] torch"));
    EXPECT_TRUE(raises_nothing({environment({torch}, R"("packages_complete": false)")}));
}

TEST(RequirementRules, AnExtraThatIsCompleteByChanceRaisesNoAlarm) {
    const std::string torch =
        torch_needing({"requests<2.33; extra == 'serve'", "tqdm; extra == 'serve'", "rich; extra == 'serve'"});
    EXPECT_TRUE(raises_nothing({environment(
        {torch, package("requests", "2.34"), package("tqdm", "4.0"), package("rich", "13.0")}, followed())}));
}

TEST(RequirementRules, AnotherFlavourOrAModuleWithoutARecordStandsIn) {
    EXPECT_TRUE(raises_nothing(
        {environment({package("faster-whisper", "1.1", needing({"onnxruntime"}) + R"(, "gpu_build": true)"),
                      package("onnxruntime-gpu", "1.22.0")},
                     all_read)}));
    EXPECT_TRUE(raises_nothing(
        {environment({torch_needing({"pyyaml"})}, R"("packages_complete": true, "unrecorded": ["yaml"])")}));
    EXPECT_TRUE(raises_nothing(
        {environment({torch_needing({"fsspec"}), package("fsspec-fork", "1", R"("modules": ["fsspec"])")}, all_read)}));
}

TEST(RequirementRules, TheDependenciesOfDependenciesCountAndEachPackageIsToldOnce) {
    EXPECT_TRUE(
        raises({environment({torch_needing({"jinja2", "sympy"}), package("jinja2", "3.1", needing({"markupsafe>=2"})),
                             package("sympy", "1.13", needing({"markupsafe>=1.5"})), package("markupsafe", "1.1")},
                            followed())},
               "warning[python-package-conflict] jinja2", {"markupsafe>=2", "markupsafe>=1.5, for sympy"}));
}

TEST(RequirementRules, AConflictIsAnErrorWhereItIsEnforcedOrANameIsLacking) {
    const std::string numpy = package("numpy", "2.5.5");
    const std::string on_gpu = R"(, "gpu_build": true)";
    EXPECT_TRUE(raises({environment({package("numba", "0.61.2", needing({"numpy<2.3"}) + on_gpu), numpy}, followed())},
                       "error[python-package-conflict] numba"));
    const std::string numba = package("numba", "0.62.1", needing({"llvmlite>=0.45,<0.46"}));
    EXPECT_TRUE(raises({environment({numba, package("llvmlite", "0.44.0")}, followed())},
                       "error[python-package-conflict] numba"));
    EXPECT_TRUE(raises({environment({numba, package("llvmlite", "0.47.0")}, followed())},
                       "warning[python-package-conflict] numba"));
    EXPECT_TRUE(raises({environment({package("cupy", "13.4.0", needing({"numpy<2.3"})), numpy}, followed())},
                       "warning[python-package-conflict] cupy"));
    const std::string lacking =
        R"({"kind": "name_missing", "module": "typing_extensions", "name": "TypeIs", "importer": "torch",
                                    "provider": "typing-extensions", "breaks": ["torch"], "doubtful": true})";
    const std::string old = package("typing-extensions", "4.5.0");
    EXPECT_TRUE(raises({environment({torch_needing({"typing-extensions>=4.10"}), old}, followed(lacking))},
                       "error[python-package-conflict] torch"));
    EXPECT_TRUE(raises({environment({torch_needing({"typing-extensions"}), old}, followed(lacking))},
                       "warning[python-package-conflict] torch", {"typing_extensions.TypeIs", "may end"}));
}

TEST(RequirementRules, AFailureInAPackageThatIsOnlyADependencyIsAWarning) {
    const std::string failure = R"({"module": "airports", "importer": "outlines", "breaks": ["outlines"]})";
    const std::string outlines = package("outlines", "0.1", needing({"torch"}));
    EXPECT_TRUE(raises({environment({package("vllm", "0.8.5", needing({"outlines"})), outlines, torch_needing({})},
                                    followed(failure))},
                       "warning[python-package-missing] outlines", {"imports airports"}));
    EXPECT_TRUE(raises({environment({outlines, torch_needing({})}, followed(failure))},
                       "error[python-package-missing] outlines"));
}

TEST(RequirementRules, NvidiasWheelsMayBeNewerButCudnnNotOlder) {
    const auto with_cudnn = [](std::string_view version) {
        return environment({torch_needing({"nvidia-cudnn-cu12==9.5.1.17"}), package("nvidia-cudnn-cu12", version)},
                           followed());
    };
    EXPECT_TRUE(raises({with_cudnn("9.1.0.70")}, "error[python-package-conflict] torch"));
    EXPECT_TRUE(raises({with_cudnn("9.8.0.87")}, "note[python-package-conflict] torch"));
}

TEST(RequirementRules, ConflictsAwayFromTheStackMakeOneLine) {
    const std::string flask = package("flask", "3.0", needing({"click>=8", "werkzeug>=3"}));
    EXPECT_TRUE(raises({environment({torch_needing({}), flask, package("click", "7.0")}, all_read)},
                       "note[python-package-conflict] flask", {"2 unmet"}));
    EXPECT_TRUE(raises_nothing({environment({flask, package("click", "7.0")}, all_read)}));
}

}  // namespace
}  // namespace cudafit::test
