#include "core/model/json/snapshot_json.hpp"

namespace cudafit {

CUDAFIT_JSON_RECORD(CodeGroup, targets, ptx_isa, containers)
CUDAFIT_JSON_RECORD(ImageCount, target, count)
CUDAFIT_JSON_RECORD(GpuCode, images, groups, toolkit, zstd)

CUDAFIT_JSON_ENUM(Damage::Kind, "none", "cut", "headers", "gpu_code", "other_file")

// A whole file's is left out.
void to_json(Json& json, const Damage& record) {
    json = Json::object();
    if (record) json = {{"kind", record.kind}, {"size", record.size}, {"expected_size", record.expected_size}};
    if (record.loads) json["loads"] = true;
}

void from_json(const Json& json, Damage& record) {
    expect_object(json);
    read_field(json, "kind", record.kind);
    read_field(json, "size", record.size);
    read_field(json, "expected_size", record.expected_size);
    read_field(json, "loads", record.loads);
}

CUDAFIT_JSON_ENUM(Library::Route, "none", "rpath", "runpath", "variable", "cache", "system", "beside", "package")
CUDAFIT_JSON_ENUM(Library::Need, "at_start", "for_gpu", "for_feature", "optional")
CUDAFIT_JSON_RECORD(Library, name, path, needed_by, need, route, variable, entry, damage, lacking, replaced, other_copy,
                    owner, glibc, release, cudnn, cuda_major)

CUDAFIT_JSON_ENUM(Binary::Format, "unknown", "elf", "pe")
CUDAFIT_JSON_ENUM(Binary::Role, "own", "main", "support", "bundled", "plugin")
CUDAFIT_JSON_ENUM(Binary::Use, "library", "extension", "program", "on_import", "for_gpu")
CUDAFIT_JSON_ENUM(Binary::TorchAbi, "none", "stable", "full")
CUDAFIT_JSON_RECORD(Binary, path, format, architecture, role, use, damage, code, cuda, static_runtime, glibc, libraries,
                    foreign, ignores_path, missing_symbols, missing_symbol_count, torch_abi)

}  // namespace cudafit
