#include <gtest/gtest.h>

#include "core/base/data_files.hpp"
#include "core/base/strings.hpp"
#include "core/catalog/builds.hpp"
#include "core/catalog/cudnn.hpp"
#include "core/catalog/gpus.hpp"
#include "core/catalog/table.hpp"
#include "core/catalog/toolkits.hpp"
#include "core/compat/driver.hpp"
#include "core/compat/toolkit.hpp"

namespace cudafit::catalog {
namespace {

std::string capabilities_named(std::string_view name) {
    std::vector<std::string> texts;
    for (const auto& model : match_gpu_name(name)) texts.push_back(model.capability.text());
    return join(texts, " ");
}

TEST(GpuNames, AsPeopleTypeThem) {
    const std::vector<std::pair<std::string, std::string>> cases{{"4060ti", "8.9"},
                                                                 {"rtx 4070 ti super", "8.9"},
                                                                 {"4070TiS", "8.9"},
                                                                 {"NVIDIA GeForce GTX 1060 6GB", "6.1"},
                                                                 {"GTX1060 3G", "6.1"},
                                                                 {"geforcertx3090", "8.6"},
                                                                 {"2070s", "7.5"},
                                                                 {"RTX 3060 Laptop GPU", "8.6"},
                                                                 {"GTX 1650 with Max-Q Design", "7.5"},
                                                                 {"NVIDIA A100-SXM4-80GB", "8.0"},
                                                                 {"A10G", "8.6"},
                                                                 {"h100", "9.0"},
                                                                 {"NVIDIA H100 80GB HBM3", "9.0"},
                                                                 {"Tesla V100-SXM2-16GB", "7.0"},
                                                                 {"Tesla P100-PCIE-16GB", "6.0"},
                                                                 {"t4", "7.5"},
                                                                 {"L40S", "8.9"},
                                                                 {"a6000", "8.6"},
                                                                 {"k80", "3.7"},
                                                                 {"mx150", "6.1"},
                                                                 {"940MX", "5.0"},
                                                                 {"RTX 6000 Ada", "8.9"},
                                                                 {"RTX PRO 6000", "12.0"},
                                                                 {"5090D", "12.0"},
                                                                 {"GTX 750 Ti", "5.0"},
                                                                 {"gt 1030", "6.1"},
                                                                 {"GTX 960M", "5.0"},
                                                                 {"GTX 960", "5.2"},
                                                                 {"rtx 1660", "7.5"},
                                                                 {"Quadro RTX 4000", "7.5"},
                                                                 {"ASUS ROG Strix RTX 4090 OC 24GB", "8.9"},
                                                                 {"MSI GeForce RTX 3080 Gaming X Trio", "8.6"},
                                                                 {"英伟达 RTX 4060 显卡", "8.9"},
                                                                 {"GK208B [GeForce GT 730]", "3.5"},
                                                                 {"GT 730", "2.1 3.0 3.5"},
                                                                 {"RTX 4000", "7.5 8.9"},
                                                                 {"Radeon RX 580", ""},
                                                                 {"Arc A770", ""},
                                                                 {"RTX 6090", ""},
                                                                 {"rtx", ""},
                                                                 {"", ""}};
    for (const auto& [name, expected] : cases) EXPECT_EQ(capabilities_named(name), expected) << name;
}

TEST(GpuNames, EveryKnownNameFindsItself) {
    for (const auto& model : gpu_models()) {
        EXPECT_TRUE(is_among(model.capability.text(), split_words(capabilities_named(model.name)))) << model.name;
    }
}

TEST(GpuNames, PciIdsTellTheChipsOfOneNameApart) {
    EXPECT_EQ(pci_device("0x0F02")->capability, (Capability{2, 1}));
    EXPECT_EQ(pci_device("1287")->chip, "GK208B");
    EXPECT_EQ(pci_device("2684")->name, "GeForce RTX 4090");
    EXPECT_EQ(resolve_gpu("10DE:1287")->capability, (Capability{3, 5}));
    EXPECT_FALSE(pci_device("ffff"));
}

TEST(Drivers, ReportTheirCuda) {
    const std::vector<std::pair<Version, Version>> cases{{{431, 60}, {10, 1}},
                                                         {{475, 14}, {11, 4}},
                                                         {{555, 99}, {12, 5}},
                                                         {{566, 36}, {12, 7}},
                                                         {{580, 95, 5}, {13, 0}}};
    for (const auto& [driver, cuda] : cases) EXPECT_EQ(cuda_of_driver(driver), cuda) << driver.text();
    EXPECT_FALSE(cuda_of_driver({999, 1}));
}

TEST(Drivers, RunLaterMinorVersionsOnlyFromCuda11) {
    using compat::Answer;
    const auto runs = [](const Version& driver, const Version& cuda, Os os) {
        return driver_runs(compat::machine_of(Host{.system = {.os = os}, .driver = {.version = driver}}), cuda);
    };
    EXPECT_EQ(runs({431, 60}, {10, 1}, Os::windows), Answer::yes);
    EXPECT_EQ(runs({431, 60}, {10, 2}, Os::windows), Answer::no);
    EXPECT_EQ(runs({535, 104, 5}, {12, 8}, Os::linux), Answer::degraded);
    EXPECT_EQ(runs({580, 65}, {13, 0}, Os::linux), Answer::yes);
    EXPECT_EQ(runs({525, 60, 11}, {12, 1}, Os::linux), Answer::degraded);
    EXPECT_EQ(runs({522, 25}, {12, 1}, Os::wsl2), Answer::no);
    EXPECT_EQ(runs({575, 57, 8}, {13, 0}, Os::linux), Answer::no);
    EXPECT_EQ(runs({999, 1}, {13, 0}, Os::linux), Answer::yes);
    EXPECT_EQ(runs({999, 1}, {20, 0}, Os::linux), Answer::unknown);
}

TEST(Tables, ToolkitTargetsAgreeWithEachArchitecturesSpan) {
    for (const auto& architecture : architectures()) {
        for (const auto& cuda : cuda_versions()) {
            const bool within = cuda.version >= architecture.first_toolkit &&
                                cuda.version <= architecture.last_toolkit.value_or(cuda.version);
            EXPECT_EQ(is_among(architecture.capability, cuda.targets), within)
                << architecture.capability.text() << " with " << cuda.version.text();
        }
    }
}

TEST(Tables, NoBuildHasATargetThatItsCudaLacks) {
    for (const char* family : {"torch", "xformers", "tensorflow", "onnxruntime", "paddle"}) {
        for (const auto platform : {Platform::linux_x86_64, Platform::linux_aarch64, Platform::windows}) {
            for (const auto& build : builds_of(family, platform)) {
                EXPECT_FALSE(build.targets.empty());
                EXPECT_LE(build.first_python, build.last_python);
                for (const auto& target : build.targets) {
                    EXPECT_EQ(compat::nvcc_takes(build.cuda, target.capability), compat::Answer::yes)
                        << family << " " << build.version << " " << build.variant << " " << target.text();
                }
            }
        }
    }
}

TEST(Tables, EveryRowNamesASourceThatCanBeLookedUp) {
    for (const char* folder : {"nvidia/", "builds/", "python/breaks", "python/changes"}) {
        for (const auto& name : data_file_names(folder)) {
            for (const Row& row : table(std::string(before(name, ".tsv")))) {
                EXPECT_FALSE(row["source"].empty()) << name;
                for (const auto& source : split_words(row["source"])) {
                    EXPECT_TRUE(contains(source, "/") || table("sources").find("key", source))
                        << name << ": " << source;
                }
            }
        }
    }
}

TEST(Builds, AreFoundByTheirPublishedVersion) {
    EXPECT_EQ(find_build("torch", "2.8.0", Platform::linux_x86_64)->variant, "cu128");
    EXPECT_EQ(find_build("torch", "2.8.0+cu126", Platform::linux_x86_64)->cuda, (Version{12, 6}));
    EXPECT_EQ(find_build("torch", "2.8.0", Platform::windows), nullptr);
    EXPECT_EQ(find_build("paddlepaddle-gpu", "2.5.2.post112", Platform::windows)->cuda, (Version{11, 2}));
    EXPECT_EQ(needs_numpy_1("torch", "2.3.1", Platform::windows), true);
    EXPECT_EQ(needs_numpy_1("torch", "2.3.1", Platform::linux_x86_64), false);
    EXPECT_EQ(cudnn_min_capability({9, 19, 0}), (Capability{7, 5}));
    EXPECT_FALSE(cudnn_min_capability({11, 0}));
}

}  // namespace
}  // namespace cudafit::catalog
