// Seeded random machines and wishes. Plans are judged by the rules of `check`, and "no plan" by trying everything.
#include <gtest/gtest.h>

#include <random>

#include "core/base/strings.hpp"
#include "core/catalog/builds.hpp"
#include "core/catalog/gpus.hpp"
#include "core/catalog/toolkits.hpp"
#include "core/check/diagnose.hpp"
#include "core/compat/gpu_code.hpp"
#include "core/fix/simulate.hpp"
#include "core/solve/search/search.hpp"
#include "core/solve/solver.hpp"
#include "system/environment.hpp"

namespace cudafit::solve {
namespace {

using catalog::Build;

// The full tests ask for many times the rounds.
int effort() {
    return static_cast<int>(
        parse_integer(value_of(current_variables(), "CUDAFIT_TEST_EFFORT").value_or("")).value_or(1));
}

class Draw {
public:
    explicit Draw(unsigned seed) : engine_(seed) {}

    // Not std::uniform_int_distribution, whose results differ between standard libraries.
    template <class Value>
    Value one_of(const std::vector<Value>& values) {
        return values[engine_() % values.size()];
    }
    bool one_in(unsigned count) { return engine_() % count == 0; }

    Snapshot machine() {
        Snapshot snapshot;
        snapshot.host.system = one_of<System>({{.os = Os::linux},
                                               {.os = Os::linux, .glibc = Version{2, 17}},
                                               {.os = Os::linux, .glibc = Version{2, 35}},
                                               {.os = Os::linux, .architecture = "aarch64"},
                                               {.os = Os::wsl2},
                                               {.os = Os::windows, .version = Version{7}},
                                               {.os = Os::windows, .version = Version{10}},
                                               {.os = Os::windows, .version = Version{11}}});
        auto cards = catalog::architectures();
        std::erase_if(cards, [](const auto& card) { return card.tegra; });
        for (int count = one_in(5) ? 2 : 1; count > 0; --count)
            snapshot.host.gpus.push_back({.capability = one_of(cards).capability});
        snapshot.host.driver.version =
            catalog::required_driver(one_of(catalog::cuda_versions()).version, snapshot.host.system.os);
        if (one_in(2)) snapshot.software.environments = {{.version = python(), .active = true}};
        return snapshot;
    }

    Version python() { return {3, one_of<int>({6, 7, 8, 9, 10, 11, 12, 13, 14})}; }

    Wish wish(const std::string& family) {
        const auto& builds = catalog::builds_of(family, catalog::Platform::linux_x86_64);
        const bool any = builds.empty() || one_in(2);
        return *parse_wish(family == "onnxruntime"
                               ? "onnxruntime-gpu"
                               : family +
                                     (any ? "" : one_of<std::string>({"==", "<=", ">="}) + one_of(builds).version));
    }

private:
    std::mt19937 engine_;
};

std::string described(const Snapshot& snapshot, const Request& request) {
    std::string text =
        compat::system_label(snapshot.host.system).literal + ", driver " + snapshot.host.driver.version->text();
    for (const auto& gpu : snapshot.host.gpus) text += ", " + gpu.capability->text();
    for (const auto& wish : request.wishes) text += ", " + wish.text;
    return text + (request.python ? ", Python " + request.python->text() : "");
}

// Written from the compatibility rules, without the solver's own tests.
bool torch_runs(const Build& build, const Snapshot& snapshot, const Version& driver, int python, bool pinned) {
    const System& system = snapshot.host.system;
    const bool windows_7 = system.version == Version{7};
    if (windows_7 && (python > 8 || build.cuda > (pinned ? Version{11, 1} : Version{10, 2}) || driver.major() > 475))
        return false;
    if (python < build.first_python.minor() || python > build.last_python.minor()) return false;
    if ((system.glibc && system.glibc < build.glibc) || (system.os == Os::wsl2 && driver.major() < 495)) return false;
    if (driver < *catalog::lowest_driver(build.cuda, system.os)) return false;
    return std::ranges::all_of(snapshot.host.gpus, [&](const Gpu& gpu) {
        const auto* card = catalog::architecture_of(*gpu.capability);
        const bool driven = driver.major() >= *card->first_driver && driver.major() <= card->last_driver.value_or(999);
        return driven && std::ranges::any_of(build.targets, [&](const Target& target) {
                   return target.kind == CodeKind::cubin && compat::serves(target, card->capability);
               });
    });
}

// The newest torch release that runs with one of these drivers; with `solid`, leaving out what is doubtful.
std::optional<Version> newest_torch(const Snapshot& snapshot, const Request& request,
                                    const std::vector<Version>& drivers, bool solid) {
    std::optional<Version> newest;
    for (const Build& build : catalog::builds_of("torch", catalog::platform_of(snapshot.host.system))) {
        if (!request.wishes.front().versions.allows(build.version) || (solid && !build.caution.empty())) continue;
        // Windows 7 takes a build's oldest Python if it takes any.
        const int python = request.python.value_or(build.first_python).minor();
        // On Linux, NVIDIA supports cuDNN 9.26 and later for CUDA 13 only from driver 615.
        const bool wants_615 = build.cudnn >= Version{9, 26} && snapshot.host.system.os == Os::linux;
        const auto runs = [&](const Version& driver) {
            return torch_runs(build, snapshot, driver, python,
                              !solid && !request.wishes.front().versions.pinned().empty()) &&
                   !(solid && wants_615 && driver.major() < 615);
        };
        if (std::ranges::any_of(drivers, runs)) newest = build.release();
    }
    return newest;
}

TEST(SolverProperties, TorchAgreesWithBruteForce) {
    Draw draw(2010);
    int refused = 0;
    int kept_driver = 0;
    for (int round = 0; round < 40 * effort(); ++round) {
        Snapshot snapshot = draw.machine();
        snapshot.software.environments.clear();
        Request request{.wishes = {draw.wish("torch")}};
        if (draw.one_in(3)) request.python = draw.python();
        SCOPED_TRACE(described(snapshot, request));
        std::vector<Version> drivers;
        for (const auto& cuda : catalog::cuda_versions())
            drivers.push_back(*catalog::required_driver(cuda.version, snapshot.host.system.os));

        const auto plan = find_plan(snapshot, request);
        ASSERT_EQ(plan.has_value(), newest_torch(snapshot, request, drivers, false).has_value());
        refused += plan ? 0 : 1;
        const auto with_present = newest_torch(snapshot, request, {*snapshot.host.driver.version}, true);
        if (!with_present) continue;
        ++kept_driver;
        EXPECT_FALSE(plan->driver->install);
        EXPECT_EQ(Version::parse(plan->packages.front().version), with_present);
    }
    EXPECT_GT(refused, 4 * effort());
    EXPECT_GT(kept_driver, 2 * effort());
}

Request mixed_request(Draw& draw) {
    const std::vector<std::string> families{
        "torch", "torch",  "torchvision", "torchaudio", "xformers",      "tensorflow",       "jax",    "onnxruntime",
        "cupy",  "paddle", "ultralytics", "flash-attn", "sageattention", "llama-cpp-python", "opencv", "cuda"};
    Request request;
    for (int count = draw.one_of<int>({1, 2, 2, 3}); count > 0; --count)
        request.wishes.push_back(draw.wish(draw.one_of(families)));
    if (draw.one_in(5)) request.python = draw.python();
    return request;
}

// With the installed compiler that it names.
Snapshot following(Snapshot snapshot, const Plan& plan) {
    for (Compiler& compiler : snapshot.software.compilers) {
        if (plan.compiler) compiler.is_default = compiler.path == plan.compiler->location;
    }
    return fix::simulate(std::move(snapshot), plan.actions());
}

TEST(SolverProperties, EveryPlanPassesTheRules) {
    Draw draw(2026);
    int planned = 0;
    for (int round = 0; round < 100 * effort(); ++round) {
        const Snapshot snapshot = draw.machine();
        const Request request = mixed_request(draw);
        const auto plan = find_plan(snapshot, request);
        if (!plan) continue;
        ++planned;
        Snapshot after = following(snapshot, *plan);
        // A toolkit of another major version than torch's is an error only for what is compiled against torch.
        const auto& packages = plan->packages;
        const bool has_torch = std::ranges::find(packages, "torch", &PlannedPackage::name) != packages.end();
        after.building =
            plan->compiler && (!has_torch || !std::ranges::all_of(packages, &PlannedPackage::build_isolation));
        for (const auto& finding : check::diagnose(after).findings) {
            // The planner's last resorts, of which it warns too.
            const bool last_resort =
                finding.id == FindingId::toolkit_too_new_for_system || finding.id == FindingId::toolkit_too_old_for_gpu;
            EXPECT_GE(finding.severity, last_resort ? Severity::warning : Severity::note)
                << described(snapshot, request) << " gives " << join(stack_of(*plan), ", ") << ": "
                << name_of(finding.id);
        }
    }
    EXPECT_GT(planned, 20 * effort());
}

// Every combination of offers, with no pruning and no order of preference.
bool some_combination_fits(const Problem& problem, const std::vector<std::vector<Offer>>& offers,
                           std::vector<const Offer*>& chosen) {
    if (chosen.size() == offers.size()) {
        PythonSet pythons = pythons_of(problem.machine);
        for (const Offer* offer : chosen) pythons &= offer->pythons;
        return pythons.any();
    }
    return std::ranges::any_of(offers[chosen.size()], [&](const Offer& offer) {
        if (std::ranges::any_of(chosen, [&](const Offer* other) { return clash_between(*other, offer).has_value(); }))
            return false;
        chosen.push_back(&offer);
        const bool fits = some_combination_fits(problem, offers, chosen);
        chosen.pop_back();
        return fits;
    });
}

TEST(SolverProperties, SeveralWheelsAgreeWithBruteForce) {
    Draw draw(730);
    int refused_together = 0;
    for (int round = 0; round < 30 * effort(); ++round) {
        const Snapshot snapshot = draw.machine();
        const Request request{
            .wishes = {
                draw.wish("torch"), draw.wish(draw.one_of<std::string>({"torchvision", "xformers", "ultralytics"})),
                draw.wish(draw.one_of<std::string>({"torchaudio", "tensorflow", "jax", "onnxruntime", "cupy"}))}};
        const Problem problem = problem_of(with_newest_driver(machine_of(snapshot)), request.wishes);
        std::vector<std::vector<Offer>> offers;
        for (const auto& wish : problem.wishes) offers.push_back(fitting_offers(wish, problem.machine));
        std::vector<const Offer*> chosen;
        const bool fits = !judge_branch(problem.machine).refused() && some_combination_fits(problem, offers, chosen);
        EXPECT_EQ(find_plan(snapshot, request).has_value(), fits) << described(snapshot, request);
        refused_together += !fits && std::ranges::none_of(offers, &std::vector<Offer>::empty) ? 1 : 0;
    }
    EXPECT_GT(refused_together, 0);
}

TEST(SolverProperties, EveryRefusalIsExplainedAndItsNearestPlanPassesTheRules) {
    Draw draw(5090);
    int nearest = 0;
    for (int round = 0; round < 10 * effort(); ++round) {
        Snapshot snapshot = draw.machine();
        Request request = mixed_request(draw);
        if (round % 3 == 0) {
            // Refusals that another version mends are rare by chance.
            snapshot.host.system = {.os = Os::linux};
            snapshot.host.gpus = {{.capability = Capability{12, 0}}};
            request = {.wishes = {*parse_wish("torch==" + draw.one_of(catalog::torch_companions()).torch.text())}};
        }
        const Outcome outcome = solve(snapshot, request);
        if (outcome.plan) continue;
        const Finding& conflict = outcome.diagnosis.findings.front();
        EXPECT_FALSE(conflict.evidence.empty()) << described(snapshot, request);
        if (!outcome.nearest || conflict.fixes.front().summary.key != "plan.nearest") continue;
        ++nearest;
        EXPECT_NE(check::diagnose(following(snapshot, *outcome.nearest)).verdict(), Health::broken)
            << described(snapshot, request);
    }
    EXPECT_GT(nearest, 0);
}

}  // namespace
}  // namespace cudafit::solve
