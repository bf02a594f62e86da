#include "apply/packages/package_installer.hpp"

#include <fmt/format.h>

#include "core/base/lists.hpp"
#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "core/model/json/json.hpp"
#include "core/python/wheel_name.hpp"
#include "sources/python/python.hpp"
#include "system/files.hpp"

namespace cudafit::apply {
namespace {

std::optional<Version> version_in_wheel(const std::string& path) {
    return Version::parse(python::parse_wheel_name(path).value_or(python::WheelName{}).version);
}

const Version first_pip_with_reports{22, 2};

// One requirement for each package that pip's report says it would install.
Result<Words> pins_in_report(const std::string& path) {
    try {
        Words pins;
        const Json report = Json::parse(read_file_or_empty(path));
        for (const auto& item : report.at("install")) {
            const auto name = item.at("metadata").at("name").get<std::string>();
            const Json& origin = item.at("download_info");
            auto url = origin.at("url").get<std::string>();
            if (origin.contains("vcs_info")) {
                const Json& source = origin["vcs_info"];
                url = fmt::format("{}+{}@{}", source.value("vcs", ""), url, source.value("commit_id", ""));
            }
            const auto version = item.at("metadata").at("version").get<std::string>();
            pins.push_back(item.value("is_direct", false) ? fmt::format("{} @ {}", name, url)
                                                          : fmt::format("{}=={}", name, version));
        }
        return pins;
    } catch (const std::exception&) {
        return fail("fix.unreadable-answer", {{"tool", "pip"}});
    }
}

class PipInstaller : public PackageInstaller {
public:
    PipInstaller(PackageJob job, Words pip, std::optional<Version> version)
        : job_(std::move(job)),
          pip_(std::move(pip)),
          version_(std::move(version)),
          wheels_(job_.bundled_wheels.empty() ? join_path(job_.scratch, "wheels") : job_.bundled_wheels) {}

    Result<Words> download() override {
        if (job_.bundled_wheels.empty() && !fetched_packages(job_.change).empty()) {
            auto fetched = make_folders(wheels_).and_then([&] { return fetch_named(); }).and_then([&] {
                return fetch_dependencies();
            });
            if (!fetched) return fail(fetched.error());
        }
        return mapped(entries_of(wheels_), python::package_in_wheel);
    }

    Result<> install() override {
        if (!job_.change.removals.empty()) {
            if (auto removed = run(Words{"uninstall", "--yes"} + job_.change.removals); !removed) return removed;
        }
        if (requirements().empty()) return {};
        return run(Words{"install", "--no-index", "--find-links", wheels_, "--no-warn-script-location"} + place() +
                   requirements());
    }

    Result<> compile(const PlannedPackage& package, const std::vector<VariableChange>& settings) const override {
        // A cached wheel may be an earlier build without CUDA.
        Words command = pip_ + Words{"install", "--no-cache-dir", package.requirement} + place();
        if (!package.build_isolation) command.emplace_back("--no-build-isolation");
        return run_pip(command + index_options(job_.change), with_changes(job_.machine.variables, settings), Echo::yes);
    }

private:
    Result<> run(const Words& arguments, Echo echo = Echo::yes) const {
        return run_pip(pip_ + arguments, job_.machine.variables, echo);
    }

    Words place() const { return job_.scheme.in_user_site ? Words{"--user"} : Words{}; }

    Result<> fetch(const Words& arguments) const {
        return run(Words{"wheel", "--wheel-dir", wheels_} + arguments + index_options(job_.change));
    }

    bool stays(const PlannedPackage& package) const {
        const Package* installed = job_.environment.find(package.name);
        if (is_among(package.name, job_.change.removals)) return false;
        return package.kind == PlannedPackage::Kind::plain ||
               (installed != nullptr && before(installed->version, "+") == package.version);
    }

    // A build that was chosen goes by its file, since another build may bear the same version.
    Words requirements() const {
        Words arguments;
        for (const auto& package : fetched_packages(job_.change)) {
            const bool by_address = !requirement_in(package.requirement).address.empty();
            const std::string wheel = wheel_in(wheels_, package.name);
            const std::string suffix = requirement_in(package.requirement).extras;
            if (!wheel.empty() && (by_address || !stays(package))) {
                arguments.push_back(wheel + suffix);
            } else {
                arguments.push_back(by_address && stays(package) && !package.version.empty() ? package.name + suffix
                                                                                             : package.requirement);
            }
        }
        return arguments;
    }

    // pip would call one that is about to be removed satisfied, and would download a large one twice.
    Result<> fetch_named() const {
        Words named;
        for (const auto& package : fetched_packages(job_.change)) {
            if (!stays(package)) named.push_back(package.requirement);
        }
        return named.empty() ? Result<>{} : fetch(Words{"--no-deps"} + named);
    }

    void borrow_newer_pip() {
        const std::string folder = join_path(job_.scratch, "pip");
        run(Words{"download", "--no-deps", "--only-binary=:all:", "--dest", folder, "pip"} + index_options(job_.change),
            Echo::no);
        const std::string wheel = wheel_in(folder, "pip");
        if (wheel.empty()) return;
        pip_ = pip_from_wheel(job_.environment.interpreter, wheel);
        version_ = version_in_wheel(wheel);
    }

    Result<> fetch_dependencies() {
        if (version_ < first_pip_with_reports) borrow_newer_pip();
        // This one cannot say what is missing, so it fetches what is installed too.
        if (version_ < first_pip_with_reports) return fetch(requirements());
        const std::string report = join_path(job_.scratch, "report.json");
        auto pins = run(Words{"install", "--dry-run", "--quiet", "--report", report} + place() + requirements() +
                        index_options(job_.change))
                        .and_then([&] { return pins_in_report(report); });
        if (!pins) return fail(pins.error());
        std::erase_if(*pins,
                      [&](const std::string& pin) { return !wheel_in(wheels_, requirement_in(pin).name).empty(); });
        return pins->empty() ? Result<>{} : fetch(Words{"--no-deps"} + *pins);
    }

    PackageJob job_;
    Words pip_;
    std::optional<Version> version_;
    std::string wheels_;
};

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
        Words names = mapped(pins, [](const std::string& pin) { return requirement_in(pin).name; });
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

    Words requirements() const { return mapped(fetched_packages(job_.change), &PlannedPackage::requirement); }

    PackageJob job_;
    std::string uv_;
    Variables variables_;
};

}  // namespace

PackageChange package_change_of(const std::vector<Action>& actions) {
    PackageChange change;
    for (const auto& removal : actions_of<RemovePackages>(actions)) {
        change.environment = removal.environment;
        for (const auto& name : removal.names) add_once(change.removals, name);
    }
    for (const auto& install : actions_of<InstallPackages>(actions)) {
        change.environment = install.environment;
        change.pypi_mirror = install.pypi_mirror;
        if (!install.pip_options.empty()) change.pip_options = install.pip_options;
        if (install.compile_with) change.compile_with = install.compile_with;
        for (const auto& package : install.packages) {
            change.packages.push_back(package);
            if (install.mode != InstallPackages::Mode::missing) add_once(change.removals, package.name);
        }
    }
    return change;
}

Result<PackageJob> package_job_for(PackageChange change, const sources::Machine& machine, const std::string& scratch,
                                   const std::string& bundled_wheels) {
    const std::string folder = absolute_path(change.environment.prefix);
    auto environment = sources::read_environment(folder, machine);
    if (!environment) return fail("fix.not-an-environment", {{"folder", folder}});
    if (environment->externally_managed) return fail("fix.system-python", {{"environment", environment->prefix}});
    if (const std::string& named = change.environment.interpreter; is_absolute_path(named) && is_file(named))
        environment->interpreter = named;
    const auto scheme = install_scheme_of(*environment, machine);
    if (!scheme) return fail(scheme.error());
    if (scheme->site_folders.empty()) return fail("fix.not-writable", {{"environment", environment->prefix}});
    sources::read_packages(*environment);
    std::erase_if(change.removals, [&](const std::string& name) { return environment->find(name) == nullptr; });
    return PackageJob{std::move(change), *environment, *scheme, machine, scratch, bundled_wheels};
}

Result<std::unique_ptr<PackageInstaller>> package_installer_for(const PackageJob& job) {
    const std::string& interpreter = job.environment.interpreter;
    const auto from_wheel = [&](const std::string& wheel) {
        return std::make_unique<PipInstaller>(job, pip_from_wheel(interpreter, wheel), version_in_wheel(wheel));
    };
    // The bundle's comes first: an older pip may not know the platform tags of its wheels.
    if (const auto wheel = wheel_in(job.bundled_wheels, "pip"); !wheel.empty()) return from_wheel(wheel);
    if (job.environment.has_pip) {
        const Package* pip = job.environment.find("pip");
        return std::make_unique<PipInstaller>(job, Words{interpreter, "-m", "pip"},
                                              pip == nullptr ? std::nullopt : pip->release());
    }
    const auto uv = find_program("uv", job.machine.variables);
    if (uv && job.bundled_wheels.empty() && !job.scheme.in_user_site) return std::make_unique<UvInstaller>(job, *uv);
    if (!job.scheme.bundled_pip.empty()) return from_wheel(job.scheme.bundled_pip);
    return fail("fix.no-installer", {{"environment", job.environment.prefix}});
}

std::vector<PlannedPackage> fetched_packages(const InstallPackages& wanted) {
    return filtered(wanted.packages,
                    [](const auto& package) { return package.kind != PlannedPackage::Kind::compiled; });
}

}  // namespace cudafit::apply
