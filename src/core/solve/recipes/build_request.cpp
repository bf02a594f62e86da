#include "core/base/strings.hpp"
#include "core/solve/recipes/build_flags.hpp"

namespace cudafit::solve {
namespace {

std::string letters_of(std::string_view name) {
    std::string letters = lower(name);
    std::erase_if(letters, [](char character) { return !is_letter(character); });
    return letters;
}

}  // namespace

const std::vector<std::string>& project_names() {
    static const std::vector<std::string> names{"opencv",          "llama.cpp", "llama-cpp-python",
                                                "torch-extension", "cmake",     "nvcc"};
    return names;
}

Result<BuildRequest> parse_build_request(std::string_view text) {
    text = trim(text);
    const auto name = text.substr(0, text.find_first_of("=@ 0123456789<>~!"));
    const auto& names = project_names();
    const auto known = std::ranges::find(names, letters_of(name), letters_of);
    if (known == names.end()) return fail("flags.unknown-project", {{"name", text}, {"names", names}});

    BuildRequest request{.project = static_cast<Project>(known - names.begin())};
    auto version = text.substr(name.size());
    if (version.empty()) return request;
    const bool has_versions = request.project == Project::opencv || request.project == Project::llama_cpp_python ||
                              request.project == Project::torch_extension;
    if (!has_versions) return fail("flags.takes-no-version", {{"name", *known}});
    version.remove_prefix(std::min(version.find_first_not_of("=@ v"), version.size()));
    const auto release = Version::parse(version);
    const auto is_plain = [](char c) { return is_digit(c) || is_letter(c) || c == '.' || c == '+'; };
    if (!release || release->size() < 2 || !std::ranges::all_of(version, is_plain)) {
        return fail("flags.bad-version", {{"text", text}});
    }
    // opencv-python's 4.9.0.80 is OpenCV's 4.9.0, and tags have three parts.
    const Version tag{release->major(), release->minor(), release->patch()};
    request.version = request.project == Project::opencv ? tag.text() : std::string(version);
    return request;
}

}  // namespace cudafit::solve
