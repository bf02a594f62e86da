#include "core/catalog/libraries.hpp"

#include <array>

#include "core/base/strings.hpp"
#include "core/catalog/table.hpp"

namespace cudafit::catalog {
namespace {

Component component_from(const Row& row) {
    constexpr std::array<std::string_view, 6> kinds{"nvidia", "essential", "driver", "torch", "host", "windows"};
    Component component{.name = row.text("component"),
                        .kind = static_cast<Component::Kind>(std::ranges::find(kinds, row["kind"]) - kinds.begin()),
                        .linux_stem = row.text("linux"),
                        .windows_pattern = row.text("windows"),
                        .symbols = split_words(row["symbols"]),
                        .pip = split_words(row["pip"]),
                        .conda = row.text("conda"),
                        .debian = row.text("debian"),
                        .advice = row.text("advice")};
    for (const std::string& pair : split_words(row["numbers"])) {
        component.numbers.push_back({Version::parse(pair).value_or(Version{}), std::string(after(pair, "="))});
    }
    return component;
}

const std::vector<Component>& library_components() {
    static const auto all = mapped(table("binaries/libraries"), component_from);
    return all;
}

const std::vector<Loading>& framework_loadings() {
    static const auto all = mapped(table("binaries/loading"), [](const Row& row) {
        const auto words = [&](std::string_view column) { return split_words(row[column]); };
        return Loading{words("packages"),  row["system"] == "windows", row.version("from").value_or(Version{}),
                       words("on_import"), words("for_gpu"),           words("main"),
                       words("preloads"),  words("looks_in")};
    });
    return all;
}

Opening opening_from(const Row& row) {
    const auto words = [&](std::string_view column) { return split_words(row[column]); };
    Opening opening{.packages = words("packages"),
                    .system = row.text("system"),
                    .from = row.version("from").value_or(Version{}),
                    .unchecked_if = row.text("unchecked_if"),
                    .searches = words("search"),
                    .compiles = row.choice<Opening::Compiles>("compiles", {"", "machine-code", "ptx", "linked"}),
                    .cudnn_for = words("cudnn_for"),
                    .imports_torch = row["torch"] == "imported",
                    .wheels = row.choice<Opening::Wheels>("wheels", {"", "found", "variable"}),
                    .brings = words("brings"),
                    .yields_to = row.text("yields_to")};
    for (const std::string& word : words("opens"))
        opening.opens.push_back({std::string(before(word, ">=")), Version::parse(after(word, ">="))});
    for (const std::string& word : words("features")) opening.opens.push_back({word, std::nullopt, true});
    return opening;
}

const std::vector<Opening>& package_openings() {
    static const auto all = mapped(table("binaries/opening"), opening_from);
    return all;
}

bool is_for_system(std::string_view system, bool windows) { return system.empty() || (system == "windows") == windows; }

bool is_dll_name(std::string_view file) { return file.size() > 4 && lower(file.substr(file.size() - 4)) == ".dll"; }

// "libcudart" of libcudart.so.12, and of the renamed copies libcudart-d0da41ae.so.11.0 and libcudart.7ec1eba6.so.12.
std::string_view linux_stem_of(std::string_view file) {
    constexpr std::size_t hash_size = 8;
    std::string_view stem = before(file, ".so");
    while (stem.size() > hash_size + 1 && is_among(stem[stem.size() - hash_size - 1], std::string_view("-.")) &&
           parse_integer(stem.substr(stem.size() - hash_size), 16)) {
        stem.remove_suffix(hash_size + 1);
    }
    return stem;
}

// Windows drops the dot, and NVRTC and nvJitLink spell 12 as "120_0".
std::string windows_number(const Component& component, const std::string& number) {
    std::string digits = replace_all(number, ".", "");
    if (component.name != "nvrtc" && component.name != "nvJitLink") return digits;
    return digits + (digits == number ? "0_0" : (Version::parse(number) >= Version{10} ? "_0" : ""));
}

}  // namespace

bool matches_pattern(std::string_view text, std::string_view pattern) {
    if (!text.empty() && !pattern.empty() && pattern[0] != text[0] && pattern[0] != '*') return false;
    const std::string_view head = before(pattern, "*");
    if (head.size() == pattern.size()) return text == pattern;
    if (!text.starts_with(head)) return false;
    for (std::size_t at = head.size(); at <= text.size(); ++at) {
        if (matches_pattern(text.substr(at), pattern.substr(head.size() + 1))) return true;
    }
    return false;
}

bool matches_any(std::string_view text, const std::vector<std::string>& patterns) {
    return std::ranges::any_of(patterns, [&](const std::string& pattern) { return matches_pattern(text, pattern); });
}

std::string Component::pip_package(int cuda_major) const {
    if (cuda_major < 11 || pip.empty()) return {};
    std::string_view form = pip.front();
    for (const std::string& later : pip) {
        if (const auto from = parse_integer(before(later, "=")); from && *from <= cuda_major) form = after(later, "=");
    }
    const std::string major = std::to_string(cuda_major);
    return replace_all(replace_all(form, "{major}", major), "{cu}", cuda_major < 13 ? "-cu" + major : "");
}

// Wheels without "-cu12" at the end of their names share one folder.
std::string Component::wheel_folder(int cuda_major, bool windows) const {
    const std::string wheel = pip_package(cuda_major);
    const std::string ending = "cu" + std::to_string(cuda_major);
    if (!wheel.ends_with(ending)) return "nvidia/" + ending + (windows ? "/bin/x86_64" : "/lib");
    return "nvidia/" + replace_all(before(after(wheel, "-"), "-" + ending), "-", "_") + (windows ? "/bin" : "/lib");
}

std::string Component::file_for(const Version& cuda, bool windows) const {
    std::string number;
    for (const Number& candidate : numbers) {
        if (candidate.first_cuda.first(cuda.size()) <= cuda) number = candidate.text;
    }
    // A later major version may renumber any library.
    if (number.empty() || cuda.major() > component_named("cudart")->numbers.back().first_cuda.major()) return {};
    if (!windows) return linux_stem + ".so." + number;
    return replace_all(windows_pattern, "*", windows_number(*this, number)) + ".dll";
}

const Component* component_of(std::string_view file) {
    if (file.ends_with(".bc")) return find_by(library_components(), &Component::linux_stem, file);
    const bool windows = is_dll_name(file);
    const std::string name = windows ? lower(file) : std::string(linux_stem_of(file));
    if (name.empty() || (!windows && name == file)) return nullptr;
    return find_first(library_components(), [&](const Component& component) {
        return matches_pattern(name, windows ? lower(component.windows_pattern) : component.linux_stem);
    });
}

const Component* component_named(std::string_view name) {
    return find_by(library_components(), &Component::name, name);
}

bool is_of_kind(std::string_view file, Component::Kind kind) {
    const Component* component = component_of(file);
    return component != nullptr && component->kind == kind;
}

bool is_nvidia_library(std::string_view file) {
    const Component* component = component_of(file);
    return component != nullptr && component->is_nvidia();
}

std::string number_in_name(std::string_view file) {
    if (!is_dll_name(file)) return std::string(after(file, ".so."));
    const std::string_view stem = file.substr(0, file.size() - 4);
    return std::string(contains(stem, "64_") ? after(stem, "64_") : after(stem, "_"));
}

std::optional<Version> cuda_of_library(std::string_view file) {
    const Component* component = component_of(file);
    if (component == nullptr) return std::nullopt;
    const auto& numbers = component->numbers;
    const std::string number = number_in_name(file);
    const auto found = std::ranges::find_if(numbers, [&](const Component::Number& candidate) {
        return number == (is_dll_name(file) ? windows_number(*component, candidate.text) : candidate.text);
    });
    const Version& newest = component_named("cudart")->numbers.back().first_cuda;
    if (found == numbers.end()) {
        const auto future = component->name == "cudart" ? parse_integer(number) : std::nullopt;
        if (future > newest.major() && future < 50) return Version{static_cast<int>(*future)};
        return std::nullopt;
    }
    const Version& first = found->first_cuda;
    const Version next = found + 1 == numbers.end() ? Version{newest.major() + 1} : (found + 1)->first_cuda;
    if (next > Version{first.major() + 1}) return std::nullopt;
    return first.major() < 11 && found->text == first.text() ? first : first.first(1);
}

const Loading* loading_of(std::string_view package, const std::optional<Version>& version, bool windows) {
    return find_first(framework_loadings(), [&](const Loading& loading) {
        return loading.windows == windows && (!version || *version >= loading.from) &&
               matches_any(package, loading.packages);
    });
}

std::string_view Loading::main_named(std::string_view file) const {
    const auto* found = find_first(main, [&](const std::string& name) {
        return file == name || (name.ends_with(".so") && file.starts_with(name + "."));
    });
    return found == nullptr ? std::string_view() : *found;
}

bool is_main_library(std::string_view file) {
    return std::ranges::any_of(framework_loadings(),
                               [&](const Loading& loading) { return !loading.main_named(file).empty(); });
}

std::vector<std::string> Opening::places_of(std::string_view component, bool windows) const {
    for (const std::string& search : searches) {
        for (const Row& row : table("binaries/searches")) {
            if (row["search"] == search && row["component"] == component && is_for_system(row["system"], windows))
                return split_words(row["places"]);
        }
    }
    return {};
}

const Opening& opening_of(std::string_view package, const std::optional<Version>& version, bool windows) {
    static const Opening nothing;
    const Opening* found = find_first(package_openings(), [&](const Opening& opening) {
        return is_for_system(opening.system, windows) && (!version || *version >= opening.from) &&
               matches_any(package, opening.packages);
    });
    return found != nullptr ? *found : nothing;
}

std::optional<Version> release_without_cudnn(std::string_view package, const Version& version) {
    std::optional<Version> first;
    for (const Opening& opening : package_openings()) {
        const bool later = opening.from > version && opening.from.major() == version.major();
        if (later && opening.cudnn_for.empty() && matches_any(package, opening.packages)) first = opening.from;
    }
    return first;
}

const std::vector<Variants>& all_variants() {
    static const auto all = mapped(table("binaries/variants"), [](const Row& row) {
        const auto parsed = [](const std::string& word) { return Version::parse(word).value_or(Version{}); };
        return Variants{row.text("package"),
                        parsed(row.text("from")),
                        row.text("file"),
                        row.text("variable"),
                        row.yes("nearest"),
                        row.version("offer"),
                        mapped(split_words(row["cudas"]), parsed),
                        row.range("torch"),
                        row.version("python")};
    });
    return all;
}

const Variants* variants_of(std::string_view package, const std::optional<Version>& version) {
    return find_first(all_variants(),
                      [&](const Variants& row) { return row.package == package && version >= row.from; });
}

std::optional<Part> part_of(std::string_view package, const std::optional<Version>& version) {
    for (const Row& row : table("binaries/parts")) {
        if (!matches_pattern(package, row["package"]) || version < row.version("from")) continue;
        return Part{replace_all(row["part"], "{major}", before(after(package, "-cuda"), "-")), row.version("hollow"),
                    row.yes("declared"), row.yes("partly")};
    }
    return std::nullopt;
}

bool is_part_of(std::string_view package, const std::optional<Version>& version, std::string_view required) {
    const auto part = part_of(package, version);
    return part && part->name == required;
}

}  // namespace cudafit::catalog
