#include "core/model/json/snapshot_json.hpp"

namespace cudafit {

CUDAFIT_JSON_RECORD(Management, conda_program)

}  // namespace cudafit
