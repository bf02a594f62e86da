#include <fmt/format.h>

#include "apply/packages/package_installer.hpp"
#include "apply/packages/wheel_name.hpp"
#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "core/model/json/json.hpp"
#include "system/files.hpp"

namespace cudafit::apply {
namespace {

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
        Words names;
        for (const auto& path : entries_of(wheels_)) names.push_back(package_in_wheel(path));
        return names;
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
            const bool by_address = contains(package.requirement, "@");
            const std::string wheel = wheel_in(wheels_, package.name);
            const std::string suffix = extras_in(package.requirement);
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
        std::erase_if(*pins, [&](const std::string& pin) { return !wheel_in(wheels_, package_in_pin(pin)).empty(); });
        return pins->empty() ? Result<>{} : fetch(Words{"--no-deps"} + *pins);
    }

    PackageJob job_;
    Words pip_;
    std::optional<Version> version_;
    std::string wheels_;
};

}  // namespace

std::unique_ptr<PackageInstaller> pip_installer(const PackageJob& job, Words pip, std::optional<Version> version) {
    return std::make_unique<PipInstaller>(job, std::move(pip), std::move(version));
}

}  // namespace cudafit::apply
