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
                        .pip = row.text("pip"),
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
                       words("opens"),     words("preloads"),          words("looks_in")};
    });
    return all;
}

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
    const std::string_view head = before(pattern, "*");
    if (head.size() == pattern.size()) return text == pattern;
    if (!text.starts_with(head)) return false;
    for (std::size_t at = head.size(); at <= text.size(); ++at) {
        if (matches_pattern(text.substr(at), pattern.substr(head.size() + 1))) return true;
    }
    return false;
}

std::string Component::pip_package(int cuda_major) const {
    if (cuda_major < 11) return {};
    const std::string major = std::to_string(cuda_major);
    return replace_all(replace_all(pip, "{major}", major), "{cu}", cuda_major < 13 ? "-cu" + major : "");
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
    const auto names_it = [&](const std::string& pattern) { return matches_pattern(package, pattern); };
    return find_first(framework_loadings(), [&](const Loading& loading) {
        return loading.windows == windows && (!version || *version >= loading.from) &&
               std::ranges::any_of(loading.packages, names_it);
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

}  // namespace cudafit::catalog
