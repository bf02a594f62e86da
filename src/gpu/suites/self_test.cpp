#include "gpu/suites/self_test.hpp"

#include <algorithm>
#include <mutex>

#include "gpu/suites/compiler_check.hpp"
#include "gpu/suites/framework_checks.hpp"
#include "gpu/suites/installed_libraries.hpp"
#include "system/parallel.hpp"

namespace cudafit::gpu {
namespace {

// Each process's context and libraries take some hundred megabytes, and some compute modes allow only one.
bool can_host_several_processes(const Card& card) {
    constexpr std::int64_t enough = std::int64_t{4} << 30;
    const auto total = static_cast<std::int64_t>(card.cuda_memory_bytes.value_or(0));
    return card.property("compute_mode") == 0 && total - card.readings.memory_used_bytes.value_or(0) >= enough;
}

class SelfTest {
public:
    SelfTest(const Inventory& inventory, const Snapshot& snapshot, const TestWishes& wishes,
             const OnProgress& on_progress)
        : inventory_(inventory), snapshot_(snapshot), wishes_(wishes), on_progress_(on_progress) {}

    std::vector<Check> run() {
        const auto all = inventory_.ordinals();
        test_cards();
        append(checks_, run_checks(peer_plan("peer-copy", sound_ordinals()), {}, {.await_exit = true}, on_progress_));
        if (all.size() == 1) checks_.push_back({.name = "peer-copy", .detail = Message{"gpu.only-one"}});
        if (wishes_.environment != nullptr) {
            for (const int ordinal : all) append(checks_, test_frameworks(ordinal));
        }
        if (wishes_.stress_seconds) on_each(all, [this](int ordinal) { return stress(ordinal); });
        std::ranges::stable_sort(checks_, {}, &Check::gpu);
        return checks_;
    }

private:
    // The compiler's temporary folder is gone before the long checks, which are often ended with Ctrl-C.
    void test_cards() {
        const CompilerCheck compiler(snapshot_, inventory_);
        on_each(inventory_.ordinals(), [&](int ordinal) { return test_card(inventory_.cards.at(ordinal), compiler); });
    }

    void on_each(const std::vector<int>& ordinals, const std::function<std::vector<Check>(int)>& work) {
        std::vector<std::vector<Check>> results(ordinals.size());
        for_each_index(
            ordinals.size(), [&](std::size_t index) { results[index] = work(ordinals[index]); }, ordinals.size());
        for (const auto& result : results) append(checks_, result);
    }

    // A GPU that failed by itself would only fail again in every library, or hang each for minutes.
    bool is_sound(int ordinal) const {
        const std::scoped_lock lock(marking_);
        return std::ranges::find(unsound_, ordinal) == unsound_.end();
    }

    std::vector<int> sound_ordinals() const {
        auto ordinals = inventory_.ordinals();
        std::erase_if(ordinals, [this](int ordinal) { return !is_sound(ordinal); });
        return ordinals;
    }

    static std::vector<Check> skipped(int ordinal, const std::vector<std::string>& names) {
        auto checks = plan_for(ordinal, names);
        for (Check& check : checks) check.detail = Message{"gpu.after-failure"};
        return checks;
    }

    std::vector<Check> test_card(const Card& card, const CompilerCheck& compiler) {
        const int ordinal = *card.ordinal;

        const bool roomy = can_host_several_processes(card);
        Child child{.await_exit = wishes_.memory_bytes || !roomy};
        child.variables["CUDA_CACHE_DISABLE"] = "1";
        auto checks = run_checks(
            plan_for(ordinal, {"context", "compilation", "copies", "memory", "arithmetic", "matrix-product"}),
            Record{}.set("memory_bytes", wishes_.memory_bytes), child, on_progress_);
        if (std::ranges::any_of(checks, &Check::went_wrong)) {
            const std::scoped_lock lock(marking_);
            unsound_.push_back(ordinal);
            append(checks, skipped(ordinal, {"cublas", "cudnn", "nvcc"}));
            return checks;
        }
        std::vector<Check> installed = plan_for(ordinal, {"cublas", "cudnn", "nvcc"});
        const auto test_installed = [&](std::size_t index) {
            Check& check = installed[index];
            check = check.name == "nvcc" ? compiler.run(card, on_progress_) : test_library(check, roomy);
        };
        for_each_index(installed.size(), test_installed, roomy ? installed.size() : 1);
        append(checks, installed);
        return checks;
    }

    Check test_library(const Check& planned, bool roomy) const {
        Record settings;
        Child child{.await_exit = !roomy};
        offer_libraries(snapshot_, settings, child);
        return run_checks({planned}, settings, child, on_progress_).front();
    }

    std::vector<Check> test_frameworks(int ordinal) const {
        if (!is_sound(ordinal)) return skipped(ordinal, {"python"});
        auto checks = check_frameworks(*wishes_.environment, ordinal, on_progress_);
        if (checks.empty()) checks.push_back({.name = "python", .gpu = ordinal, .detail = Message{"gpu.no-framework"}});
        return checks;
    }

    std::vector<Check> stress(int ordinal) const {
        if (!is_sound(ordinal)) return skipped(ordinal, {"stress"});
        return run_checks(plan_for(ordinal, {"stress"}), Record{}.set("seconds", wishes_.stress_seconds), {},
                          on_progress_);
    }

    const Inventory& inventory_;
    const Snapshot& snapshot_;
    const TestWishes& wishes_;
    const OnProgress& on_progress_;
    std::vector<Check> checks_;
    mutable std::mutex marking_;
    std::vector<int> unsound_;
};

}  // namespace

std::vector<Check> run_self_test(const Inventory& inventory, const Snapshot& snapshot, const TestWishes& wishes,
                                 const OnProgress& on_progress) {
    return SelfTest(inventory, snapshot, wishes, on_progress).run();
}

}  // namespace cudafit::gpu
