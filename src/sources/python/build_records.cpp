#include "sources/python/python.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "core/catalog/known_packages.hpp"
#include "sources/python/environment_files.hpp"
#include "system/files.hpp"

namespace cudafit::sources {
namespace {

std::string record_of(const Package& package, std::initializer_list<std::string_view> names) {
    return read_file_or_empty(first_file(package.folder, names));
}

void read_torch_record(Package& package) {
    const std::string record = record_of(package, {package.name + "/version.py"});
    const std::string version = literal_of(record, "__version__");
    if (Version::parse(version)) package.version = version;
    if (package.name != "torch" || literal_of(record, "cuda").empty()) return;
    package.cuda = Version::parse(literal_of(record, "cuda"));
    package.gpu_build = package.cuda.has_value();
}

void read_tensorflow_record(Package& package) {
    const std::string record = record_of(
        package, {"tensorflow/python/platform/build_info.py", "tensorflow_core/python/platform/build_info.py"});
    const std::string is_cuda = literal_of(record, "is_cuda_build");
    if (!is_cuda.empty()) package.gpu_build = is_cuda == "True";
    if (package.gpu_build != true) return;
    // Windows builds give the endings of DLL names: 64_112 and 64_8.
    const auto number = [&](const std::string& name) {
        return replace_all(literal_of(record, name + "(?:_number)?"), "64_", "");
    };
    package.cuda = cuda_of_digits(number("cuda_version"));
    package.cudnn = Version::parse(number("cudnn_version"));
    // Here compute_90 stands for machine code and PTX both.
    package.targets = parse_targets(literal_of(record, "cuda_compute_capabilities"));
    for (const Target target : std::vector(package.targets))
        add_once(package.targets, {CodeKind::cubin, target.capability, target.suffix});
}

void read_onnxruntime_record(Package& package, const PythonEnvironment& environment) {
    package.gpu_build = package.name == "onnxruntime-gpu";
    if (!*package.gpu_build) return;
    const std::string record = record_of(package, {"onnxruntime/capi/build_and_package_info.py"});
    package.cuda = Version::parse(literal_of(record, "cuda_version"));
    const std::string writer = literal_of(record, "package_name");
    if (writer != package.name && environment.find(writer) != nullptr) package.overwritten_by = writer;
}

void read_paddle_record(Package& package) {
    const std::string record = record_of(package, {"paddle/version/__init__.py", "paddle/version.py"});
    package.gpu_build = package.name == "paddlepaddle-gpu";
    if (!*package.gpu_build) return;
    package.cuda = Version::parse(literal_of(record, "cuda_version"));
    package.cudnn = Version::parse(literal_of(record, "cudnn_version"));
}

// JAX reaches the GPU through a plug-in, or in old releases through a jaxlib whose version says so.
bool jax_has_cuda(const Package& jaxlib, const PythonEnvironment& environment) {
    const auto is_plugin = [](const Package& package) { return package.name.starts_with("jax-cuda"); };
    const auto is_cuda_module = [](const std::string& path) {
        return contains(lower(file_name(path)), "cuda") || file_name(parent_path(path)) == "cuda";
    };
    return jaxlib.gpu_build == true || std::ranges::any_of(environment.packages, is_plugin) ||
           std::ranges::any_of(jaxlib.native_files, is_cuda_module);
}

}  // namespace

std::string literal_of(const std::string& source, const std::string& name) {
    const RE2 assignment(
        fmt::format(R"((?m)(?:^{0}(?::[^=\n]*)? *=|\('{0}',|"{0}":) *(\[[^\]]*\]|['"][^'"\n]*|[\w.]+))", name));
    std::string value;
    RE2::PartialMatch(source, assignment, &value);
    return value.starts_with('"') || value.starts_with('\'') ? value.substr(1) : value;
}

python::VersionRange required_cudnn(const std::vector<std::string>& requirements) {
    for (const std::string& line : requirements) {
        const auto asked = python::parse_requirement(before(line, ";"));
        if (asked && asked->name.starts_with("nvidia-cudnn-cu") && asked->versions.floor()) return asked->versions;
    }
    return {};
}

std::optional<Version> cuda_of_digits(std::string_view digits) {
    auto number = Version::parse(digits);
    if (!number || number->size() > 1 || number->major() < 20) return number;
    return Version{number->major() / 10, number->major() % 10};
}

void read_local_version(Package& package) {
    const std::string local = lower(package.variant());
    if (local.empty()) return;
    static const RE2 cuda(R"((?:^|\d|\.)cu(?:da)?(\d{2,3})(?:\D|$))");
    static const RE2 torch(R"(torch(\d\.\d+))");
    if (std::string digits; RE2::PartialMatch(local, cuda, &digits)) {
        package.gpu_build = true;
        if (!package.cuda) package.cuda = cuda_of_digits(digits);
    }
    if (local.starts_with("cpu")) package.gpu_build = false;
    RE2::PartialMatch(local, torch, &package.built_for_torch);
}

void read_build_records(PythonEnvironment& environment) {
    for (auto& package : environment.packages) {
        const auto* known = catalog::known_package(package.name);
        const std::string_view project = known == nullptr ? std::string_view{} : known->project;
        if (project == "torch" || project == "torchvision" || project == "torchaudio") read_torch_record(package);
        read_local_version(package);
        if (project == "xformers")
            package.built_for_torch = literal_of(record_of(package, {"xformers/cpp_lib.json"}), "torch");
        if (project == "tensorflow") read_tensorflow_record(package);
        if (project == "onnxruntime") read_onnxruntime_record(package, environment);
        if (project == "paddle") read_paddle_record(package);
        if (project == "cupy") package.gpu_build = true;
        if (package.name == "jaxlib") package.gpu_build = jax_has_cuda(package, environment);
    }
}

}  // namespace cudafit::sources
