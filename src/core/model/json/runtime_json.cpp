#include "core/model/json/snapshot_json.hpp"

namespace cudafit {

CUDAFIT_JSON_RECORD(ProcessLimits, address_space_bytes, address_space_liftable, shared_memory_bytes, memory_bytes,
                    cores)
CUDAFIT_JSON_RECORD(ProgramSearch, name, path)
CUDAFIT_JSON_RECORD(UnknownSetting, package, version, variable, item)
CUDAFIT_JSON_RECORD(RuntimeTools, python_header, header_folder, programs, unknown_settings)

}  // namespace cudafit
