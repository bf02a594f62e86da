// A log in any encoding, through the readers to the judgement of its symptoms.
#include <cstdlib>

#include "core/explain/symptoms.hpp"
#include "core/logs/partial_snapshot.hpp"
#include "core/logs/reader.hpp"
#include "core/python/requirement.hpp"
#include "core/python/wheel_name.hpp"
#include "system/encoding.hpp"

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
    using namespace cudafit;
    const std::string_view bytes(data, size);
    python::parse_wheel_name(bytes);
    python::parse_pip_argument(bytes);
    // Odd sizes skip the decoder, so that the readers meet invalid UTF-8 too.
    auto facts = logs::read_text(size % 2 == 0 ? to_utf8(bytes) : std::string(bytes));
    explain::add_derived_facts(logs::snapshot_of(facts), facts);
    for (const auto& judgement : explain::judge_symptoms(facts, {})) {
        explain::lines_showing(judgement, facts);
        const bool has_answer = judgement.reason.empty()
                                    ? !judgement.symptom->settle.empty()
                                    : explain::finding_for_reason(judgement.reason, facts).has_value();
        if (!has_answer) std::abort();
    }
    return 0;
}
