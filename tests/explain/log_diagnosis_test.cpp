#include "core/explain/log_diagnosis.hpp"

#include <gtest/gtest.h>

#include "core/logs/signatures.hpp"

namespace cudafit::explain {
namespace {

// A finding's id, "ok" or "unknown".
std::string answer_to(std::string_view text) {
    const Diagnosis diagnosis = diagnose_log(logs::read_text(text), nullptr).diagnosis;
    if (diagnosis.verdict() == Health::broken) return name_of(diagnosis.findings.front().id);
    return diagnosis.verdict() == Health::ok ? "ok" : "unknown";
}

TEST(LogDiagnosis, EverySymptomsExampleGetsItsAnswer) {
    for (const auto& signature : logs::signatures()) {
        if (signature.rank == logs::Rank::fact) continue;
        EXPECT_EQ(answer_to(signature.example), signature.expect) << signature.name;
    }
}

TEST(LogDiagnosis, TheFactsAroundOneMessageDecide) {
    const std::string message = "RuntimeError: CUDA error: no kernel image is available for execution on the device\n";
    EXPECT_EQ(answer_to(message), "unknown");
    EXPECT_EQ(answer_to(message + "torch 2.8.0+cu128\nGeForce GTX 1080"), "gpu-too-old-for-build");
    EXPECT_EQ(answer_to(message + "torch 1.8.1+cu102\nGeForce RTX 3080"), "gpu-too-new-for-build");
    EXPECT_EQ(answer_to(message + "torch 2.4.0+cu121\nGeForce RTX 3080"), "unknown");
}

TEST(LogDiagnosis, AWorkingGpuOutranksAGuessedBuild) {
    const std::string facts =
        "torch 2.1.0\nNvidia driver version: 470.86\nGeForce RTX 3080\nLinux\nIs CUDA available: ";
    EXPECT_EQ(answer_to(facts + "False"), "driver-too-old");
    EXPECT_EQ(answer_to(facts + "True"), "ok");
}

TEST(LogDiagnosis, NoiseBesideAnotherFailureIsNotCalledHealthy) {
    EXPECT_EQ(answer_to("TF-TRT Warning: Could not find TensorRT"), "ok");
    EXPECT_EQ(answer_to("TF-TRT Warning: Could not find TensorRT\nValueError: bad shape"), "unknown");
}

}  // namespace
}  // namespace cudafit::explain
