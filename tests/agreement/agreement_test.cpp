// `check`, `plan`, `flags` and `explain` are given the same facts, and must give the same answer.
#include <gtest/gtest.h>

#include <map>
#include <mutex>

#include "agreement/cases.hpp"
#include "core/base/strings.hpp"
#include "core/check/diagnose.hpp"
#include "core/explain/log_diagnosis.hpp"
#include "core/solve/recipes/build_flags.hpp"
#include "core/solve/request/settling.hpp"
#include "core/solve/search/search.hpp"
#include "core/solve/solver.hpp"
#include "system/environment.hpp"

namespace cudafit::agreement {
namespace {

// The ids of a command's errors; none where it accepts the build.
using Errors = std::vector<std::string>;
// Nothing where the command does not apply.
using Command = std::function<std::optional<Errors>(const Case&)>;

Errors errors_in(const std::vector<Finding>& findings) {
    Errors errors;
    for (const Finding& finding : findings) {
        // A toolkit that is already there is only warned of for its glibc, since nvcc may still start.
        if (finding.severity != Severity::error && finding.id != FindingId::glibc_too_old) continue;
        add_once(errors, name_of(finding.id));
        for (const auto& id : errors_in(finding.consequences)) add_once(errors, id);
    }
    return errors;
}

std::optional<Errors> ask_check(const Case& one) { return errors_in(check::diagnose(one.installed()).findings); }

// With a newer driver to be had, `plan` installs that and prints no error. What it holds against the present one is
// what `plan --why` shows.
std::optional<Errors> ask_plan(const Case& one) {
    const Snapshot snapshot{.host = one.host};
    solve::Request request{
        .wishes = {solve::parse_wish(one.requirement()).value()}, .python = one.python(), .keep_driver = true};
    if (one.torch != nullptr)
        request.wishes.push_back(solve::parse_wish(Case{.build = one.torch}.requirement()).value());
    if (solve::find_plan(snapshot, request)) return Errors{};
    const solve::Problem problem = solve::problem_for(snapshot, request);
    if (one.newest_driver) return Errors{name_of(solve::conflict_in(problem).id)};
    return Errors{name_of(solve::first_refusal(problem).id)};
}

std::optional<Errors> ask_flags(const Case& one) {
    if (one.build->family != "torch") return std::nullopt;
    const auto outcome = solve::build_flags(one.installed(), {.project = solve::Project::torch_extension});
    Errors errors = errors_in(outcome.diagnosis.findings);
    // Building needs a toolkit as well, which running does not.
    const bool about_toolkit =
        std::ranges::any_of(errors, [](const std::string& id) { return id.starts_with("toolkit-"); });
    return about_toolkit ? std::nullopt : std::optional(errors);
}

std::optional<Errors> ask_explain(const Case& one) {
    if (one.build->family != "torch") return std::nullopt;
    // A version in a log tells neither the wheel's glibc nor its Python.
    Snapshot machine = one.installed();
    if (machine.host.system.glibc < one.build->glibc) return std::nullopt;
    machine.software.environments.front().packages.clear();
    return errors_in(explain::diagnose_log(logs::read_text(one.log()), &machine).diagnosis.findings);
}

struct Tally {
    std::size_t cases = 0;
    std::size_t accepted = 0;
    std::size_t refused = 0;
    std::map<std::string, std::string> disagreements;  // the first case of each kind
};

Tally compare(const Command& first, const Command& second, std::size_t stride) {
    Tally tally;
    std::mutex mutex;
    tally.cases = for_each_case(stride, [&](const Case& one) {
        const auto answer = second(one);
        if (!answer) return;
        const Errors expected = first(one).value();
        const bool agree = answer->empty() ? expected.empty() : is_among(answer->front(), expected);
        const std::lock_guard lock(mutex);
        ++(answer->empty() ? tally.accepted : tally.refused);
        if (!agree)
            tally.disagreements.emplace(
                one.build->family + ": [" + join(expected, " ") + "] against [" + join(*answer, " ") + "]",
                one.description());
    });
    return tally;
}

// A prime, so that the cases taken fall on every GPU and driver. The full tests set it to 1.
std::size_t stride_or(long long usual) {
    return static_cast<std::size_t>(
        parse_integer(value_of(current_variables(), "CUDAFIT_TEST_STRIDE").value_or("")).value_or(usual));
}

void expect_agreement(const Command& command, std::size_t stride) {
    const Tally tally = compare(ask_check, command, stride);
    for (const auto& [kind, example] : tally.disagreements) ADD_FAILURE() << kind << ", as for " << example;
    EXPECT_GT(tally.accepted, 0);
    EXPECT_GT(tally.refused, 0);
    testing::Test::RecordProperty("accepted", static_cast<int>(tally.accepted));
    testing::Test::RecordProperty("refused", static_cast<int>(tally.refused));
}

TEST(Agreement, PlanTakesWhatCheckAccepts) { expect_agreement(ask_plan, stride_or(101)); }
TEST(Agreement, FlagsRefusesWhatCheckRefuses) { expect_agreement(ask_flags, stride_or(101)); }
// Reading a log and proving its fixes takes many times as long.
TEST(Agreement, ExplainFindsWhatCheckFinds) { expect_agreement(ask_explain, 29 * stride_or(101)); }

Command blind_to_the_driver(const Command& command) {
    return [command](Case one) {
        one.host.driver.version.reset();
        return command(one);
    };
}

Command confusing_old_with_new(const Command& command) {
    return [command](const Case& one) {
        auto errors = command(one);
        if (errors)
            std::ranges::replace(*errors, std::string("gpu-too-old-for-build"), std::string("gpu-too-new-for-build"));
        return errors;
    };
}

TEST(Agreement, FailsWhenACommandIsBent) {
    constexpr std::size_t stride = 5003;
    for (const auto bend : {blind_to_the_driver, confusing_old_with_new}) {
        EXPECT_FALSE(compare(bend(ask_check), ask_plan, stride).disagreements.empty());
        for (const Command& command : {Command(ask_plan), Command(ask_flags), Command(ask_explain)})
            EXPECT_FALSE(compare(ask_check, bend(command), stride).disagreements.empty());
    }
}

}  // namespace
}  // namespace cudafit::agreement
