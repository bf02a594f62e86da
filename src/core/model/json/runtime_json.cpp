#include "core/model/json/snapshot_json.hpp"

namespace cudafit {

CUDAFIT_JSON_RECORD(ProcessLimits, address_space_bytes)
CUDAFIT_JSON_RECORD(RuntimeTools, python_header)

}  // namespace cudafit
