#pragma once

#include "core/base/result.hpp"
#include "core/report/document.hpp"
#include "gpu/suites/self_test.hpp"

// `devices`, `test` and `bench`.
namespace cudafit::app {

Result<report::Document> list_gpus();
// Also tries the frameworks of the environment that `python` names.
Result<report::Document> test_gpus(gpu::TestWishes wishes, const std::optional<std::string>& python,
                                   const gpu::OnProgress& on_progress);
Result<report::Document> bench_gpus(bool baseline, const gpu::OnProgress& on_progress);

}  // namespace cudafit::app
