#include "core/base/lists.hpp"
#include "core/base/strings.hpp"
#include "core/binary/describe.hpp"
#include "core/compat/gpu_code.hpp"
#include "core/python/wheel_name.hpp"
#include "sources/disk_tree.hpp"
#include "sources/python/python.hpp"

namespace cudafit::sources {
namespace {

// The member with the first of these endings that any has; empty if there is none.
std::string member_among(const std::vector<std::string>& paths, std::initializer_list<std::string_view> endings) {
    for (const auto ending : endings) {
        const auto has_it = [&](const std::string& path) { return replace_all(path, "\\", "/").ends_with(ending); };
        if (const std::string* found = find_first(paths, has_it)) return *found;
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

}  // namespace

Result<std::map<std::string, std::string>> catalog_row_of_torch_wheel(const std::string& wheel_path) {
    const auto source = disk_tree().open(wheel_path);
    if (!source) return fail(source.error());
    const auto members = binary::read_zip_members(**source);
    const auto name = python::parse_wheel_name(wheel_path);
    if (!members || !name || name->name != "torch") return fail("plan.not-a-torch-wheel", {{"path", wheel_path}});

    binary::BinaryCache cache(disk_tree());
    const auto paths = cache.mount(wheel_path, *members);
    const auto text_of = [&](std::string_view ending) {
        const auto member = cache.open(member_among(paths, {ending}));
        return member ? (*member)->read({0, (*member)->size()}) : "";
    };
    // torch's own kernels have moved from file to file over the years.
    const std::string kernels = member_among(paths, {"/libtorch_cuda_cu.so", "/libtorch_cuda.so", "/torch_cuda_cu.dll",
                                                     "/torch_cuda.dll", "/libtorch.so", "/torch.dll"});
    const auto cuda = Version::parse(literal_of(text_of("/torch/version.py"), "cuda"));
    const auto targets = cuda ? compat::built_for(binary::describe(cache, kernels).code) : std::vector<Target>{};
    if (targets.empty()) return fail("plan.not-a-cuda-wheel", {{"path", wheel_path}});

    const std::string& tag = name->tag.platform;
    const std::string python = name->tag.python_version().value_or(Version{}).text();
    // manylinux1 on PyPI understates the floor, which has never been below CentOS 7's.
    const Version glibc = std::max(name->tag.glibc().value_or(Version{}), Version{2, 17});
    const std::string variant = "cu" + replace_all(cuda->first(2).text(), ".", "");
    const std::string cudnn = required_cudnn(header_values(text_of(".dist-info/METADATA"), "Requires-Dist")).pinned();
    const bool windows = tag == "win_amd64";
    return std::map<std::string, std::string>{
        {"versions", std::string(before(name->version, "+"))},
        {"variant", variant},
        {"platform", windows ? "windows" : (tag.ends_with("aarch64") ? "aarch64" : "linux")},
        {"cuda", cuda->first(2).text()},
        {"cudnn", cudnn},
        {"python", python + "-" + python},
        {"targets", targets_cell(targets)},
        {"glibc", windows ? "" : glibc.first(2).text()},
        {"libraries", cudnn.empty() || windows ? "bundled" : "pinned"},
        {"distribution", "torch"},
        {"suffix", "+" + variant},
        {"index", contains(name->version, "+") ? "torch" : "pypi torch"},
        {"tag", tag.starts_with("manylinux1") ? "linux_x86_64" : tag},
        {"known", "binary"},
        {"source", "wheel"}};
}

}  // namespace cudafit::sources
