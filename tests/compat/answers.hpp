#pragma once

#include "core/compat/machine.hpp"
#include "core/compat/verdict.hpp"
#include "core/model/needs.hpp"
#include "support/snapshots.hpp"

namespace cudafit::test {

compat::Machine machine_with(Texts facts);
// A machine of which only the driver's number is known, and perhaps its system.
compat::Machine driven_by(std::string_view driver, std::string_view more_facts = "");
// Of something named "app" that was built with this CUDA for these targets.
Needs built_with(const Version& cuda, std::string_view targets = "");

// Whether the verdict is "yes", "unknown", or "degraded" or "no" with its id and limit: "no[glibc-too-old] 2.28".
// Each of `mentions` must be in its reason in English.
testing::AssertionResult answers(const compat::Verdict& verdict, std::string_view expected, Texts mentions = {});

}  // namespace cudafit::test
