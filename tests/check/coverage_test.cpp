#include <gtest/gtest.h>

#include <set>

#include "core/base/strings.hpp"
#include "system/files.hpp"

namespace cudafit::test {
namespace {

// All its files as one text.
std::string text_under(const std::string& folder) {
    std::string text;
    for (const std::string& path : entries_of(folder))
        text += is_folder(path) ? text_under(path) : read_file_or_empty(path);
    return text;
}

std::set<std::string> ids_named_in(std::string_view source) {
    std::set<std::string> ids;
    for (source = after(source, "FindingId::"); !source.empty(); source = after(source, "FindingId::")) {
        const auto name = source.substr(0, source.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_"));
        ids.insert(replace_all(name, "_", "-"));
    }
    return ids;
}

// A test expects an id as the report prints it, in square brackets after its severity or answer.
void expect_a_test_for_each_id(const std::string& folder) {
    const std::string tests = text_under(CUDAFIT_TESTS_FOLDER "/" + folder);
    const auto ids = ids_named_in(text_under(CUDAFIT_TESTS_FOLDER "/../src/core/" + folder));
    EXPECT_FALSE(ids.empty());
    for (const std::string& id : ids)
        EXPECT_TRUE(contains(tests, "[" + id + "]")) << "no test in tests/" << folder << " expects " << id;
}

TEST(Coverage, EveryIdThatARuleNamesHasATest) { expect_a_test_for_each_id("check"); }
TEST(Coverage, EveryIdThatTheJudgeNamesHasATest) { expect_a_test_for_each_id("compat"); }

}  // namespace
}  // namespace cudafit::test
