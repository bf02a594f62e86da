#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/base/message.hpp"
#include "core/model/snapshot.hpp"

namespace cudafit::compat {

// The facts of a snapshot that the judge goes by. A fact that is unknown limits nothing.
struct Machine {
    System system;
    std::vector<Gpu> gpus;  // those in use whose capability is known
    std::optional<Version> driver;
    bool driver_assumed = false;  // it stands for the newest that there is
    std::optional<Version> cuda;  // what the loaded libcuda supports fully: a compat package's, if one is in use
    std::optional<Version> ptx;   // the newest PTX that it compiles
    std::optional<Version> python;
    std::vector<Toolkit> toolkits;  // installed, the selected one first
    std::vector<Cudnn> cudnns;

    // Each once, in rising order.
    std::vector<Capability> capabilities() const;
    // Without `reported`, the driver's CUDA is the one that the tables give for its branch.
    void set_driver(std::optional<Version> version, const std::optional<Version>& reported = std::nullopt);
};

Machine machine_of(const Host& host);
// With its toolkits and cuDNNs too. Leaves `python` open.
Machine machine_of(const Snapshot& snapshot);
Machine with_newest_driver(Machine machine);

// The JetPack that a Jetson board usually runs, which brings its driver, CUDA and cuDNN.
struct JetPack {
    Version version;
    Version cuda;
    std::optional<Version> cudnn;
    std::optional<Version> last_cuda;  // absent while new JetPacks still come for the board
};

// Null if the machine has none.
const Gpu* jetson_of(const Machine& machine);
std::optional<JetPack> jetpack_of(const Machine& machine);

// "GeForce GTX 1060 (compute capability 6.1)".
Message gpu_label(const Gpu& gpu);
// "Windows 7", "Linux aarch64".
Message system_label(const System& system);
std::vector<std::string> capability_texts(const Machine& machine);

}  // namespace cudafit::compat
