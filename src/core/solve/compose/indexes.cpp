#include "core/solve/compose/indexes.hpp"

#include <fmt/format.h>

#include "core/base/strings.hpp"
#include "core/catalog/table.hpp"

namespace cudafit::solve {
namespace {

using catalog::Build;

struct IndexAddress {
    std::string use;  // "index", "extra", "links" or "folder"
    std::string address;
};

const catalog::Table& index_table() { return catalog::table("builds/indexes"); }

std::string_view host_of(std::string_view address) { return before(after(address, "://"), "/"); }

// A known mirror's name, also for its address, since each has its own layout.
std::string mirror_named(const std::string& mirror) {
    const std::string name = lower(mirror);
    for (const auto& row : index_table()) {
        const bool same_host = !row["mirror"].empty() && host_of(name) == host_of(row["address"]);
        if (same_host || name == row["mirror"] || is_among(name, split_words(row["aliases"])))
            return row.text("mirror");
    }
    return {};
}

// An address that ends in "simple" mirrors PyPI; any other has a folder for each variant, as torch's own host has.
std::optional<IndexAddress> on_unknown_mirror(std::string address, std::string_view index) {
    while (address.ends_with('/')) address.pop_back();
    if (address.ends_with("simple"))
        return index == "pypi" ? std::optional(IndexAddress{"index", address}) : std::nullopt;
    const std::size_t last = address.rfind('/');
    if (address.compare(last, 3, "/cu") == 0 && parse_integer(address.substr(last + 3))) address.erase(last);
    if (index == "torch") return IndexAddress{"index", address + "/{variant}"};
    if (index == "torch-old") return IndexAddress{"extra", address + "/{variant}"};
    return index == "torch-files" ? std::optional(IndexAddress{"folder", address}) : std::nullopt;
}

std::optional<IndexAddress> index_on(const std::string& mirror, std::string_view index) {
    const std::string name = mirror.empty() ? "" : mirror_named(mirror);
    if (name.empty() && !mirror.empty()) return on_unknown_mirror(mirror, index);
    for (const auto& row : index_table()) {
        if (row["mirror"] == name && row["index"] == index) return IndexAddress{row.text("use"), row.text("address")};
    }
    return std::nullopt;
}

IndexAddress index_for(const Build& build, std::string_view index, const std::string& mirror) {
    IndexAddress found = index_on(mirror, index).value_or(index_on("", index).value_or(IndexAddress{}));
    found.address = replace_all(found.address, "{variant}", build.variant);
    return found;
}

void name_file(PlannedPackage& package, const Build& build, const Version& python, const std::string& mirror) {
    // On Linux a companion's platform tag can differ from torch's, so its file is named only where pip needs that.
    const bool certain = build.family == "torch" || !build.python_tag.empty() ||
                         build.platform == catalog::Platform::windows || build.suffix.empty();
    if (build.platform_tag.empty() || !certain) return;
    const std::string tag = fmt::format("cp{}{}", python.major(), python.minor());
    const std::string own_tags = fmt::format("{}-{}{}", tag, tag, python < Version{3, 8} ? "m" : "");
    package.wheel = fmt::format("{}-{}{}-{}-{}.whl", build.distribution, build.version, build.suffix,
                                build.python_tag.empty() ? own_tags : build.python_tag, build.platform_tag);
    const bool lts = build.index == "torch-lts";
    package.url = fmt::format("{}/{}{}/{}", index_for(build, "torch-files", lts ? "" : mirror).address,
                              lts ? "lts/1.8/" : "", build.variant, replace_all(package.wheel, "+", "%2B"));
}

}  // namespace

Result<> check_mirror(const std::string& mirror) {
    const bool address = (mirror.starts_with("https://") || mirror.starts_with("http://")) &&
                         !host_of(mirror).empty() &&
                         std::ranges::all_of(mirror, [](char byte) { return byte > ' ' && byte <= '~'; });
    if (mirror.empty() || address || !mirror_named(mirror).empty()) return {};
    std::vector<std::string> names;
    for (const auto& row : index_table()) {
        if (!row["mirror"].empty()) add_once(names, row.text("mirror"));
    }
    return fail("plan.bad-mirror", {{"mirror", mirror}, {"names", names}});
}

bool is_known_mirror(const std::string& mirror) { return !mirror_named(mirror).empty(); }

bool is_torch_index(std::string_view address) {
    return std::ranges::any_of(index_table(), [&](const catalog::Row& row) {
        return row["index"].starts_with("torch") &&
               after(address, "://").starts_with(after(before(row["address"], "{"), "://"));
    });
}

std::vector<std::string> unused_indexes(const Request& request, const Plan& plan) {
    std::vector<std::string> unused = request.unused_indexes;
    const auto asks_pypi = [](const PlannedPackage& package) {
        return package.index.empty() && package.name != "numpy";
    };
    std::erase(unused, plan.pypi_mirror);
    if (!request.index.empty() && !plan.packages.empty() && std::ranges::none_of(plan.packages, asks_pypi))
        unused.push_back(request.index);
    for (const auto& package : plan.packages) {
        for (const auto& address : {package.index, package.index + "/", package.extra_index, package.links})
            std::erase(unused, address);
    }
    return unused;
}

std::string pypi_address(const std::string& mirror) {
    return index_on(mirror, "pypi").value_or(IndexAddress{}).address;
}

bool is_mirrored(const Build& build, const std::string& mirror) {
    return !mirror.empty() && !build.index.empty() && index_on(mirror, build.index);
}

PlannedPackage located(const Build& build, const Version& python, const std::string& mirror) {
    PlannedPackage package{.kind = PlannedPackage::Kind::wheel,
                           .name = build.distribution,
                           .version = build.version,
                           .variant = build.variant,
                           .requirement = build.distribution + build.extras + "==" + build.version,
                           .cuda = build.cuda,
                           .cudnn = build.cudnn,
                           .targets = build.targets};
    name_file(package, build, python, mirror);
    const bool only_torch_is_mirrored = is_mirrored(build, mirror) && pypi_address(mirror).empty();
    if (build.on_pypi && !only_torch_is_mirrored) return package;
    if (build.suffix.empty() && !package.url.empty()) {
        // Other variants, and PyPI's CPU wheel, have the very same name: only the address tells them apart.
        package.requirement = package.name + " @ " + package.url;
        return package;
    }
    package.requirement += build.suffix;
    const IndexAddress index = index_for(build, build.index, mirror);
    if (index.use == "index") package.index = index.address;
    if (index.use == "extra") package.extra_index = index.address;
    if (index.use == "links") package.links = index.address;
    return package;
}

}  // namespace cudafit::solve
