#include "sources/python/torch_wheel.hpp"

#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "core/binary/describe.hpp"
#include "core/binary/formats/wheel.hpp"
#include "core/compat/gpu_code.hpp"
#include "core/python/requirement.hpp"
#include "core/python/wheel_name.hpp"
#include "sources/disk_tree.hpp"

namespace cudafit::sources {
namespace {

class TorchWheel {
public:
    TorchWheel(const std::string& path, const std::vector<binary::ZipMember>& members)
        : paths_(cache_.mount(path, members)) {}

    // The member whose path ends so; empty if there is none.
    std::string member(std::string_view ending) const {
        const auto found = std::ranges::find_if(
            paths_, [&](const std::string& path) { return replace_all(path, "\\", "/").ends_with(ending); });
        return found == paths_.end() ? "" : *found;
    }

    std::string text(std::string_view ending) {
        const auto source = cache_.open(member(ending));
        return source ? (*source)->read({0, (*source)->size()}) : "";
    }

    // torch's own kernels, which have moved from file to file over the years.
    Binary kernels() {
        for (const char* name : {"/libtorch_cuda_cu.so", "/libtorch_cuda.so", "/torch_cuda_cu.dll", "/torch_cuda.dll",
                                 "/libtorch.so", "/torch.dll"}) {
            if (const std::string path = member(name); !path.empty()) return binary::describe(cache_, path);
        }
        return {};
    }

private:
    binary::BinaryCache cache_{disk_tree()};
    std::vector<std::string> paths_;
};

// The quoted value of `name = '...'`, with or without a type annotation.
std::string version_py_value(std::string_view text, std::string_view name) {
    for (const auto line : split_lines(text)) {
        if (trim(before(before(line, "="), ":")) == name) return std::string(before(after(line, "'"), "'"));
    }
    return {};
}

// As torch writes its lists: "7.5 8.0 12.0+PTX".
std::string targets_cell(const std::vector<Target>& targets) {
    std::vector<std::string> words;
    for (const auto& target : targets) {
        const bool has_twin = is_among(
            Target{target.kind == CodeKind::ptx ? CodeKind::cubin : CodeKind::ptx, target.capability, target.suffix},
            targets);
        const std::string number = target.capability.text() + std::string(target.suffix == 0 ? 0 : 1, target.suffix);
        if (target.kind == CodeKind::cubin) words.push_back(number + (has_twin ? "+PTX" : ""));
        if (target.kind == CodeKind::ptx && !has_twin) words.push_back(target.text());
    }
    return join(words, " ");
}

std::string pinned_cudnn(std::string_view metadata) {
    for (const auto line : split_lines(metadata)) {
        const auto requirement = python::parse_requirement(after(line, "Requires-Dist:"));
        if (requirement && requirement->name.starts_with("nvidia-cudnn-")) return requirement->versions.pinned();
    }
    return {};
}

// manylinux1 on PyPI understates the floor, which has never been below CentOS 7's.
std::string glibc_cell(const python::WheelTag& tag) {
    return tag.platform == "win_amd64" ? "" : std::max(tag.glibc().value_or(Version{}), Version{2, 17}).text();
}

}  // namespace

Result<std::map<std::string, std::string>> catalog_row_of_torch_wheel(const std::string& wheel_path) {
    const auto source = disk_tree().open(wheel_path);
    if (!source) return fail(source.error());
    const auto members = binary::read_zip_members(**source);
    const auto name = python::parse_wheel_name(wheel_path);
    if (!members || !name || name->name != "torch") return fail("plan.not-a-torch-wheel", {{"path", wheel_path}});

    TorchWheel wheel(wheel_path, *members);
    const auto cuda = Version::parse(version_py_value(wheel.text("/torch/version.py"), "cuda"));
    const auto targets = cuda ? compat::built_for(wheel.kernels().code) : std::vector<Target>{};
    if (targets.empty()) return fail("plan.not-a-cuda-wheel", {{"path", wheel_path}});

    const std::string& tag = name->tag.platform;
    const std::string python = name->tag.python_version().value_or(Version{}).text();
    const std::string variant = "cu" + replace_all(cuda->first(2).text(), ".", "");
    const std::string cudnn = pinned_cudnn(wheel.text(".dist-info/METADATA"));
    const bool windows = tag == "win_amd64";
    return std::map<std::string, std::string>{
        {"versions", std::string(before(name->version, "+"))},
        {"variant", variant},
        {"platform", windows ? "windows" : (tag.ends_with("aarch64") ? "aarch64" : "linux")},
        {"cuda", cuda->first(2).text()},
        {"cudnn", cudnn},
        {"python", python + "-" + python},
        {"targets", targets_cell(targets)},
        {"glibc", glibc_cell(name->tag)},
        {"libraries", cudnn.empty() || windows ? "bundled" : "pinned"},
        {"distribution", "torch"},
        {"suffix", "+" + variant},
        {"index", contains(name->version, "+") ? "torch" : "pypi torch"},
        {"tag", tag.starts_with("manylinux1") ? "linux_x86_64" : tag},
        {"known", "binary"},
        {"source", "wheel"}};
}

}  // namespace cudafit::sources
