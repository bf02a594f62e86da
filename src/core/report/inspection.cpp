#include "core/report/inspection.hpp"

#include <fmt/format.h>

#include <array>
#include <map>

#include "core/base/display.hpp"
#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "core/catalog/gpus.hpp"
#include "core/catalog/libraries.hpp"
#include "core/check/libraries/inspection.hpp"
#include "core/compat/driver.hpp"
#include "core/compat/gpu_code.hpp"
#include "core/compat/needs.hpp"

namespace cudafit::report {
namespace {

using InspectionRows = std::vector<std::vector<std::string>>;

std::string fit_name(const Page& page, compat::Fit::Kind kind) {
    constexpr std::array keys{"inspect.no-kernels", "inspect.native",      "inspect.compiled-at-load",
                              "inspect.partly",     "inspect.ptx-too-new", "inspect.not-at-all"};
    return page.say(keys.at(static_cast<std::size_t>(kind)));
}

Tone fit_tone(const compat::Fit& fit) {
    if (fit.refused) return Tone::bad;
    return fit.kind >= compat::Fit::Kind::partly ? Tone::warning : Tone::good;
}

std::string short_label(const Gpu& gpu) {
    const std::string capability = gpu.capability->text();
    return gpu.name.empty() ? capability : fmt::format("{} ({})", printable(gpu.name), capability);
}

std::vector<Gpu> distinct_gpus(const Snapshot& snapshot) {
    std::vector<Gpu> gpus;
    for (const Gpu& gpu : snapshot.host.gpus) {
        const auto alike = [&](const Gpu& other) {
            return other.name == gpu.name && other.capability == gpu.capability;
        };
        if (gpu.capability && std::ranges::none_of(gpus, alike)) gpus.push_back(gpu);
    }
    return gpus;
}

std::string built_for_text(const GpuCode& code) {
    std::vector<std::string> words;
    for (const Target& target : compat::built_for(code)) {
        const std::string name = target.capability.text() + std::string(target.suffix != 0 ? 1 : 0, target.suffix);
        words.push_back(target.kind == CodeKind::ptx ? name + "+PTX" : name);
    }
    return join(words, " ");
}

// Rows whose label stands once.
void add_inspection_rows(InspectionRows& rows, const std::string& label, const std::vector<std::string>& texts) {
    for (const std::string& text : texts) {
        if (!text.empty()) rows.push_back({&text == texts.data() ? label : "", text});
    }
}

// Every desktop and data-centre GPU that the tables know, by how the worst of `files` fits it.
std::vector<std::string> runs_on_lines(const Page& page, const std::vector<const Binary*>& files, bool all_needed) {
    std::map<compat::Fit::Kind, std::vector<std::string>> capabilities;
    for (const catalog::Architecture& architecture : catalog::architectures()) {
        std::vector<compat::Fit::Kind> kinds;
        for (const Binary* file : files) {
            const compat::Fit fit = compat::fit_of(file->code, architecture.capability);
            kinds.push_back(fit.refused ? compat::Fit::Kind::none : fit.kind);
        }
        const compat::Fit::Kind kind = all_needed ? std::ranges::max(kinds) : std::ranges::min(kinds);
        if (!architecture.tegra && kind != compat::Fit::Kind::none)
            capabilities[kind].push_back(architecture.capability.text());
    }
    std::vector<std::string> lines;
    lines.reserve(capabilities.size());
    for (const auto& [kind, list] : capabilities)
        lines.push_back(fit_name(page, kind) + page.say("report.colon") + join(list, " "));
    return lines;
}

std::string needs_text(const Page& page, const Inspected& inspected, const Snapshot& snapshot) {
    std::optional<Version> driver;
    for (const Binary* file : check::leading_files(inspected)) {
        const auto lowest = compat::lowest_driver_for(compat::needs_of(*file), driver_system_of(*file, snapshot));
        if (lowest && (!driver || lowest < driver)) driver = lowest;
    }
    std::optional<Version> glibc;
    for (const Binary& binary : inspected.binaries) glibc = std::max(glibc, binary.glibc);
    return page.dotted({driver ? page.say("inspect.driver-or-newer", {{"version", *driver}}) : "",
                        glibc ? page.say("libraries.glibc-or-newer", {{"version", *glibc}}) : ""});
}

std::string library_place(const Page& page, const Library& library) {
    if (library.path.empty()) {
        const catalog::Component* component = catalog::component_of(library.name);
        if (!library.other_copy.empty()) return page.say("inspect.elsewhere", {{"path", library.other_copy}});
        if (component != nullptr && component->kind == catalog::Component::Kind::driver)
            return page.say("inspect.from-driver");
        return page.say(library.need == Library::Need::optional ? "inspect.not-found-delayed" : "inspect.not-found");
    }
    const std::string route = route_name(library);
    return printable(library.path) + (route.empty() ? "" : page.paint(" (" + printable(route) + ")", Tone::faint));
}

void write_library_list(Page& page, const std::vector<Library>& libraries, const std::string& heading) {
    if (libraries.empty()) return;
    page.line("  " + page.say(heading));
    std::size_t width = 0;
    for (const Library& library : libraries) width = std::max(width, display_width(printable(library.name)));
    for (const Library& library : libraries) {
        page.line("    " + pad_right(printable(library.name), std::min<std::size_t>(width, 40)) + "  " +
                  library_place(page, library));
    }
}

std::string kind_text(const Page& page, const Inspected& inspected) {
    const Binary& binary = inspected.binaries.front();
    const char* key = inspected.static_library ? "inspect.static-library" : "inspect.library";
    if (binary.use == Binary::Use::program) key = "inspect.program";
    if (binary.use == Binary::Use::extension) key = "inspect.extension";
    return page.say(key, {{"system", binary.format == Binary::Format::pe ? "Windows" : "Linux"},
                          {"architecture", binary.architecture}});
}

void write_single_file(Page& page, const Inspected& inspected, const Snapshot& snapshot) {
    const Binary& binary = inspected.binaries.front();
    if (binary.architecture.empty()) return;
    InspectionRows rows{{page.say("inspect.kind"), kind_text(page, inspected)}};
    if (binary.cuda) {
        rows.push_back({page.say("inspect.built-with"),
                        page.dotted({"CUDA " + binary.cuda->text(),
                                     binary.static_runtime ? page.say("inspect.static-runtime") : ""})});
    }
    std::vector<std::string> images;
    images.reserve(binary.code.images.size());
    for (const ImageCount& image : binary.code.images)
        images.push_back(fmt::format("{}({})", image.target.text(), image.count));
    if (binary.code.has_kernels()) {
        add_inspection_rows(rows, page.say("inspect.gpu-code"),
                            {built_for_text(binary.code), page.paint(join(images, " "), Tone::faint)});
        add_inspection_rows(rows, page.say("inspect.runs-on"), runs_on_lines(page, {&binary}, true));
    } else if (!binary.damage) {
        rows.push_back({page.say("inspect.gpu-code"),
                        page.say(images.empty() ? "inspect.no-gpu-code" : "inspect.only-empty-images")});
    }
    add_inspection_rows(rows, page.say("inspect.needs"), {needs_text(page, inspected, snapshot)});

    std::vector<std::string> verdicts;
    for (const Gpu& gpu : binary.code.has_kernels() ? distinct_gpus(snapshot) : std::vector<Gpu>()) {
        const compat::Fit fit = compat::fit_of(binary.code, *gpu.capability, compat::machine_of(snapshot.host).ptx);
        verdicts.push_back(page.mark(fit_tone(fit)) + " " + short_label(gpu) + page.say("report.colon") +
                           fit_name(page, fit.kind));
    }
    add_inspection_rows(rows, "GPU", verdicts);
    page.table(rows, "  ");
    write_library_list(page, binary.libraries, binary.foreign ? "inspect.libraries-foreign" : "inspect.libraries");
}

void write_code_table(Page& page, const Inspected& inspected, const Snapshot& snapshot) {
    const std::vector<Gpu> gpus = distinct_gpus(snapshot);
    InspectionRows rows{{page.say("inspect.file"), "CUDA"}};
    for (const Gpu& gpu : gpus) rows.front().push_back(gpu.capability->text());
    rows.front().push_back(page.say("inspect.gpu-code"));
    for (const Binary& binary : inspected.binaries) {
        if (!binary.code.has_kernels()) continue;
        auto& row =
            rows.emplace_back(std::vector{printable(file_name(binary.path)), binary.cuda ? binary.cuda->text() : "?"});
        for (const Gpu& gpu : gpus) {
            const compat::Fit fit = compat::fit_of(binary.code, *gpu.capability, compat::machine_of(snapshot.host).ptx);
            row.push_back(page.mark(fit_tone(fit)) + " " + fit_name(page, fit.kind));
        }
        row.push_back(built_for_text(binary.code));
    }
    if (rows.size() == 1) return;
    page.gap();
    page.table(rows, "  ");
    page.gap();
}

// What its files ask for that it does not bring.
std::vector<Library> outside_libraries(const Inspected& inspected) {
    std::map<std::string, Library> by_name;
    for (const Binary& binary : inspected.binaries) {
        for (const Library& library : binary.libraries) {
            const std::string& place = library.path.empty() ? library.other_copy : library.path;
            if (library.needed_by == binary.path && !is_inside(place, inspected.path))
                by_name.emplace(lower(library.name), library);
        }
    }
    std::vector<Library> libraries;
    libraries.reserve(by_name.size());
    for (const auto& [name, library] : by_name) libraries.push_back(library);
    return libraries;
}

void write_collection(Page& page, const Inspected& inspected, const Snapshot& snapshot) {
    if (inspected.broken_archive) return;
    const auto with_code =
        std::ranges::count_if(inspected.binaries, [](const Binary& binary) { return binary.code.has_kernels(); });
    InspectionRows rows{{page.say("inspect.holds"), page.say("inspect.counts", {{"binaries", inspected.binaries.size()},
                                                                                {"with_code", with_code}})}};
    if (const auto leading = check::leading_files(inspected); with_code > 0) {
        add_inspection_rows(rows, page.say("inspect.runs-on"),
                            runs_on_lines(page, leading, catalog::is_main_library(file_name(leading.front()->path))));
    }
    add_inspection_rows(rows, page.say("inspect.needs"), {needs_text(page, inspected, snapshot)});
    page.table(rows, "  ");
    write_code_table(page, inspected, snapshot);
    write_library_list(page, outside_libraries(inspected), "inspect.libraries-outside");
}

}  // namespace

Os driver_system_of(const Binary& binary, const Snapshot& snapshot) {
    if (binary.format == Binary::Format::pe) return Os::windows;
    return snapshot.host.system.os == Os::wsl2 ? Os::wsl2 : Os::linux;
}

void write_inspected(Page& page, const Inspected& inspected, const Snapshot& snapshot) {
    page.gap();
    page.line(page.paint(printable(inspected.path), Tone::strong));
    (inspected.kind == Inspected::Kind::file ? write_single_file : write_collection)(page, inspected, snapshot);
}

}  // namespace cudafit::report
