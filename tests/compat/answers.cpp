#include "compat/answers.hpp"

#include <array>

#include "core/base/strings.hpp"
#include "core/compat/gpu_code.hpp"
#include "core/report/style.hpp"

namespace cudafit::test {

compat::Machine machine_with(Texts facts) { return compat::machine_of(snapshot_of(facts)); }

compat::Machine driven_by(std::string_view driver, std::string_view more_facts) {
    return machine_with({driver_numbered(driver), more_facts});
}

Needs built_with(const Version& cuda, std::string_view targets) {
    return {.subject = "app", .code = compat::declared_code(parse_targets(targets), cuda), .cuda = cuda};
}

testing::AssertionResult answers(const compat::Verdict& verdict, std::string_view expected, Texts mentions) {
    std::string answer = std::array{"yes", "unknown", "degraded", "no"}.at(static_cast<std::size_t>(verdict.answer));
    std::string reason;
    if (verdict.refused() || verdict.degraded()) {
        answer += "[" + name_of(verdict.id) + "]" + (verdict.limit ? " " + verdict.limit->text() : "");
        reason = report::word(verdict.reason, report::Language::en);
    }
    const auto failure = [&] { return testing::AssertionFailure() << "\n" << answer << "\n" << reason << "\n"; };
    if (answer != expected) return failure() << "instead of: " << expected;
    for (const std::string_view mention : mentions) {
        if (!contains(reason, mention)) return failure() << "does not mention: " << mention;
    }
    if (contains(reason, "{")) return failure() << "has an unfilled placeholder";
    return testing::AssertionSuccess();
}

}  // namespace cudafit::test
