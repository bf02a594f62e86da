#pragma once

#include "cli/command.hpp"
#include "core/solve/request/request.hpp"

// What `plan`, `setup` and `bundle` are asked for.
namespace cudafit::cli {

// The packages named, and those of the projects and files named, as wishes, of which there may be none.
Result<solve::Request> plan_request(const Invocation& invocation);
// PyTorch with its companions, where nothing at all was named. Fails where files were named that ask for nothing.
Result<> ask_for_pytorch_if_nothing(const Invocation& invocation, solve::Request& request);

}  // namespace cudafit::cli
