#pragma once

#include <string>
#include <vector>

#include "apply/shell/variable_change.hpp"
#include "apply/store/store.hpp"
#include "core/model/toolkit.hpp"
#include "sources/machine/machine.hpp"
#include "system/process.hpp"

// What makes one toolkit the one that compilers and build systems find.
namespace cudafit::apply {

// Holds the root after `use` or `exec`, and keeps a shell started from there from going back to the default.
inline constexpr const char* switched_variable = "CUDAFIT_TOOLKIT";

// LD_LIBRARY_PATH outranks the RUNPATH by which a wheel finds its own NVIDIA libraries, so it is left out unless
// asked for. What is linked meanwhile records the toolkit's folder through LD_RUN_PATH and needs no variable.
enum class Libraries { recorded_when_linking, on_search_path };

// Starts no program.
std::vector<VariableChange> switch_changes(const Toolkit& toolkit, const Workspace& here,
                                           Libraries libraries = Libraries::recorded_when_linking);

// For this shell or command: the above, with the host compiler's variables and `switched_variable`.
std::vector<VariableChange> session_changes(const Toolkit& toolkit, const Workspace& here,
                                            Libraries libraries = Libraries::recorded_when_linking);

// The toolkit of every new shell, with what it takes to make it so again.
struct DefaultToolkit {
    std::string root;  // empty if there is none
    Shell shell = Shell::bash;
    Libraries libraries = Libraries::recorded_when_linking;

    bool operator==(const DefaultToolkit&) const = default;
    // A line of options, then the root, which may be any bytes. Empty if there is none.
    std::string text() const;
    static DefaultToolkit parse(std::string_view text);
};
DefaultToolkit default_toolkit(const Store& store);

// Returns the place that was changed.
Result<std::string> make_default(const Toolkit& toolkit, const Workspace& here, Shell shell,
                                 Libraries libraries = Libraries::recorded_when_linking);
Result<std::vector<std::string>> undo_default(const Workspace& here);
// A folder on the system's Path with another toolkit's nvcc, which new terminals would still find first.
std::optional<std::string> toolkit_ahead_of_default(const Toolkit& toolkit);

// Whether the program itself links one of the toolkit's libraries, as no Python interpreter does.
bool links_toolkit_library(const std::string& program, const Toolkit& toolkit, const Store& store);

// An interactive shell in which the changes hold. They are applied again after the user's own start-up files, which
// often put a toolkit on PATH themselves.
Result<Launch> subshell_with(const std::vector<VariableChange>& changes, Shell shell, const Workspace& here);

}  // namespace cudafit::apply
