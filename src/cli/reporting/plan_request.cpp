#include "cli/reporting/plan_request.hpp"

#include "cli/target.hpp"
#include "core/base/strings.hpp"
#include "core/solve/compose/indexes.hpp"
#include "core/solve/request/requirements.hpp"
#include "system/encoding.hpp"
#include "system/environment.hpp"
#include "system/files.hpp"

namespace cudafit::cli {
namespace {

Result<std::string> read_requirements_file(const std::string& path) {
    constexpr std::uint64_t largest = std::uint64_t{4} << 20;
    return solve::check_format(path).and_then([&] { return read_given_file(path, largest); }).map(to_utf8);
}

solve::Installer installer_named(std::string_view name) {
    if (name == "pip") return solve::Installer::pip;
    if (name == "uv") return solve::Installer::uv;
    return name == "conda" ? solve::Installer::conda : solve::Installer::automatic;
}

// "cuda 12.4" and "torch == 2.3.1" arrive in pieces.
std::vector<std::string> whole_requirements(const std::vector<std::string>& operands) {
    std::vector<std::string> texts;
    for (const auto& operand : operands) {
        const auto version = Version::parse(operand);
        const bool is_version = version && (version->size() > 1 || version->text() == operand);
        const bool continues = is_version || operand.find_first_of("=<>!~") == 0;
        if (continues && !texts.empty()) {
            texts.back() += " " + operand;
        } else {
            texts.push_back(operand);
        }
    }
    return texts;
}

}  // namespace

std::vector<Option> with_request_options(std::vector<Option> own) {
    Option python = python_option();
    python.help = "plan.option-python";
    own.insert(own.begin(), {{.name = "--requirement",
                              .value_name = "FILE",
                              .help = "plan.option-requirement",
                              .short_name = "-r",
                              .repeatable = true},
                             python,
                             {.name = "--mirror", .value_name = "NAME|URL", .help = "plan.option-mirror"}});
    return own;
}

Result<solve::Request> plan_request(const Invocation& invocation) {
    solve::Request request{.python = python_version_asked(invocation),
                           .installer = installer_named(invocation.value("--installer").value_or("")),
                           .mirror = invocation.value("--mirror").value_or("")};
    if (const auto checked = solve::check_mirror(request.mirror); !checked) return fail(checked.error());
    for (const auto& text : whole_requirements(invocation.operands)) {
        if (text.ends_with(".txt") || text.ends_with(".in")) return fail("plan.file-as-package", {{"path", text}});
        if (const auto checked = solve::check_format(text); !checked) return fail(checked.error());
        auto wish = solve::parse_wish(text);
        if (!wish) return fail(wish.error());
        request.wishes.push_back(std::move(*wish));
    }
    const python::FileAccess access{
        .read = read_requirements_file,
        .find = [](const std::string& path) { return kind_of(path) == FileKind::missing ? "" : absolute_path(path); },
        .variable = [](const std::string& name) { return value_of(current_variables(), name); }};
    return python::read_requirements_files(invocation.values("--requirement"), access)
        .and_then([&](const auto& file) { return solve::add_requirements(file, request); })
        .map([&] { return request; });
}

}  // namespace cudafit::cli
