#include "core/model/action.hpp"

#include "core/model/python.hpp"

namespace cudafit {

Message SelectToolkit::sentence() const {
    return {"steps.use", {{"cuda", cuda}, {"options", with_libraries ? "--default --libraries" : "--default"}}};
}

Destination destination_in(const PythonEnvironment& environment) {
    return {environment.prefix, environment.interpreter.empty() ? "python" : environment.interpreter,
            environment.has_pip ? Destination::Tool::pip : Destination::Tool::uv};
}

const Destination* destination_of(const Action& action) {
    if (const auto* creation = std::get_if<CreateEnvironment>(&action)) return &creation->environment;
    if (const auto* removal = std::get_if<RemovePackages>(&action)) return &removal->environment;
    if (const auto* edit = std::get_if<EditProject>(&action)) return &edit->environment;
    const auto* installation = std::get_if<InstallPackages>(&action);
    return installation == nullptr ? nullptr : &installation->environment;
}

}  // namespace cudafit
