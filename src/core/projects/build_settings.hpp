#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/model/capability.hpp"
#include "core/projects/build_script.hpp"

// What a build script fixes about CUDA: architectures, toolkits and versions of packages.
namespace cudafit::projects {

struct ScriptPlace {
    int line = 0;
    std::string text;  // as written
    Statement::Reach reach = Statement::Reach::always;
};

struct ArchSetting {
    // "-gencode arch=...", "-arch=sm_86", "75;86", "7.5;8.6", "compute_86,sm_86".
    enum class Syntax { gencode, arch, numbers, dotted, msbuild };
    ScriptPlace place;
    Syntax syntax = Syntax::gencode;
    std::vector<Target> targets;
};

struct ToolkitSetting {
    // `searched`: a folder put on a search path, which does no harm while absent. `image`: a container's.
    enum class Kind { linux_folder, windows_folder, searched, image };
    ScriptPlace place;
    Kind kind = Kind::linux_folder;
    std::optional<Version> cuda;  // none for /usr/local/cuda
};

struct PinSetting {
    ScriptPlace place;
    std::string package;  // empty for an index or conda's CUDA package
    std::string version;  // "1.7.1+cu101"
    std::optional<Version> cuda;
};

struct BuildSettings {
    std::vector<ArchSetting> architectures;
    bool computes_architectures = false;  // it also takes some from the machine or a variable
    bool revises_architectures = false;   // a branch replaces the list or takes entries out
    std::vector<ToolkitSetting> toolkits;
    std::vector<PinSetting> pins;

    std::size_t size() const { return architectures.size() + toolkits.size() + pins.size(); }
};

BuildSettings read_build_settings(std::string_view script, Dialect dialect);

struct BuildFile {
    std::string path;
    Dialect dialect = Dialect::make;
    bool peripheral = false;  // an example, a test, a container or one variant of several: the build may not use it
    BuildSettings settings;
};

}  // namespace cudafit::projects
