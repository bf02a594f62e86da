#include "apply/packages/package_installer.hpp"
#include "apply/packages/wheel_name.hpp"
#include "core/base/paths.hpp"
#include "core/base/strings.hpp"

namespace cudafit::apply {
namespace {

// uv lists what it would install as " + numpy==1.26.4", " + torch @ URL" or " + torch==1.7.1 (from URL)".
Words pins_in_dry_run(const std::string& output) {
    Words pins;
    for (const auto line : split_lines(output)) {
        if (!line.starts_with(" + ")) continue;
        const auto pin = trim(line.substr(3));
        const auto origin = after(pin, " (from ");
        pins.push_back(origin.empty()
                           ? std::string(pin)
                           : std::string(before(pin, "==")) + " @ " + std::string(origin.substr(0, origin.size() - 1)));
    }
    return pins;
}

class UvInstaller : public PackageInstaller {
public:
    UvInstaller(PackageJob job, std::string uv)
        : job_(std::move(job)), uv_(std::move(uv)), variables_(variables_for_uv(job_.machine)) {
        // The cache is what holds the downloads until they are installed.
        if (variables_.erase("UV_NO_CACHE") > 0) variables_["UV_CACHE_DIR"] = join_path(job_.scratch, "cache");
    }

    Result<Words> download() override {
        if (requirements().empty()) return Words{};
        Words arguments = command("install") + Words{"--dry-run"} + requirements() + index_options(job_.change);
        for (const auto& name : job_.change.removals) arguments = arguments + Words{"--reinstall-package", name};
        const auto listed = output_of(arguments, variables_);
        if (!listed) return fail(listed.error());
        const Words pins = pins_in_dry_run(*listed);
        Words names;
        for (const auto& pin : pins) names.push_back(package_in_pin(pin));
        if (pins.empty()) return names;
        const Words aside{"--no-deps", "--target", join_path(job_.scratch, "unpacked")};
        return run(command("install") + aside + pins + index_options(job_.change)).map([&] { return names; });
    }

    Result<> install() override {
        if (!job_.change.removals.empty()) {
            if (auto removed = run(command("uninstall") + job_.change.removals); !removed) return removed;
        }
        if (requirements().empty()) return {};
        return run(command("install") + Words{"--offline"} + requirements() + index_options(job_.change));
    }

    Result<> compile(const PlannedPackage& package, const std::vector<VariableChange>& settings) const override {
        Words words = command("install") + Words{"--no-cache", package.requirement};
        if (!package.build_isolation) words.emplace_back("--no-build-isolation");
        return run_tool(words + index_options(job_.change), with_changes(variables_, settings), Echo::yes);
    }

private:
    Words command(const std::string& verb) const {
        return {uv_, "pip", verb, "--python", job_.environment.interpreter};
    }

    Result<> run(const Words& words) const { return run_tool(words, variables_, Echo::yes); }

    Words requirements() const {
        Words words;
        for (const auto& package : fetched_packages(job_.change)) words.push_back(package.requirement);
        return words;
    }

    PackageJob job_;
    std::string uv_;
    Variables variables_;
};

}  // namespace

std::unique_ptr<PackageInstaller> uv_installer(const PackageJob& job, std::string uv) {
    return std::make_unique<UvInstaller>(job, std::move(uv));
}

}  // namespace cudafit::apply
