#include "cli/changing/request.hpp"

#include "cli/dropped.hpp"
#include "cli/forgiving.hpp"
#include "cli/mirror.hpp"
#include "cli/target.hpp"
#include "core/base/strings.hpp"
#include "core/solve/request/requirements.hpp"
#include "core/solve/whole/dating.hpp"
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

// A folder that happens to have a package's name, such as a clone of yolov5, is a project only if it is written as a
// path.
std::string project_requirements(const std::string& operand) {
    const auto wish = solve::parse_wish(operand);
    return wish && !wish->family.empty() && wish->address.empty() ? "" : requirements_file_in(operand);
}

}  // namespace

Result<solve::Request> plan_request(const Invocation& invocation) {
    solve::Request request{.python = python_version_asked(invocation),
                           .installer = installer_named(invocation.value("--installer").value_or("")),
                           .mirror = mirror_of(invocation)};
    request.takes_nearest = invocation.has("--nearest");
    request.as_of = invocation.value("--as-of").value_or("");
    if (invocation.has("--as-of") && !solve::is_date(request.as_of))
        return fail("plan.bad-date", {{"text", request.as_of}});
    if (const auto checked = check_mirrors(invocation); !checked) return fail(checked.error());
    std::vector<std::string> files = invocation.values("--requirement");
    for (const auto& text : requirements_in(invocation.operands)) {
        if (std::string file = project_requirements(text); !file.empty()) {
            request.note("plan.read-project", {file});
            files.push_back(std::move(file));
            continue;
        }
        if (text.ends_with(".txt") || text.ends_with(".in")) return fail("plan.file-as-package", {{"path", text}});
        if (const auto checked = solve::check_format(text); !checked) return fail(checked.error());
        auto wish = solve::parse_wish(text);
        if (!wish) return fail(wish.error());
        // The project is PyTorch, and the package torch. With a version, it is conda's name for that.
        request.with_companions |= wish->name == "pytorch" && wish->versions.empty();
        request.wishes.push_back(std::move(*wish));
    }
    const python::FileAccess access{
        .read = read_requirements_file,
        .find = [](const std::string& path) { return kind_of(path) == FileKind::missing ? "" : absolute_path(path); },
        .variable = [](const std::string& name) { return value_of(current_variables(), name); }};
    return python::read_requirements_files(files, access)
        .and_then([&](const auto& file) { return solve::add_requirements(file, request); })
        .map([&] { return request; });
}

Result<> ask_for_pytorch_if_nothing(const Invocation& invocation, solve::Request& request) {
    if (!request.wishes.empty()) return {};
    if (invocation.has("--requirement") || !invocation.operands.empty()) return fail("plan.no-wishes");
    request.wishes = {solve::Wish::for_any("torch")};
    request.with_companions = true;
    return {};
}

}  // namespace cudafit::cli
