#include "gpu/worker/checks.hpp"

#include "gpu/worker/nvml.hpp"

namespace cudafit::gpu {
namespace {

using CheckFunction = Check (*)(Trial&);

template <auto function, auto... settings>
Check with_settings(Trial& trial) {
    return function(trial, settings...);
}

CheckFunction check_named(const std::string& name) {
    const std::map<std::string, CheckFunction> functions{
        {"context", [](Trial&) { return Check::pass(); }},
        {"compilation", test_compilation},
        {"copies", test_copies},
        {"memory", test_memory},
        {"arithmetic", test_arithmetic},
        {"matrix-product", test_matrix_product},
        {"peer-copy", test_peer_copy},
        {"stress", test_under_stress},
        {"cublas", test_cublas},
        {"cudnn", test_cudnn},
        {"host-to-device", with_settings<measure_host_copy, Direction::to_gpu, HostMemory::pinned>},
        {"device-to-host", with_settings<measure_host_copy, Direction::to_host, HostMemory::pinned>},
        {"host-to-device-pageable", with_settings<measure_host_copy, Direction::to_gpu, HostMemory::pageable>},
        {"device-to-host-pageable", with_settings<measure_host_copy, Direction::to_host, HostMemory::pageable>},
        {"device-local", measure_local_copy},
        {"peer", measure_peer_copy},
        {"launch-latency", measure_launch_latency},
        {"fp32", with_settings<measure_fp32, KernelChoice::best>},
        {"fp32-baseline", with_settings<measure_fp32, KernelChoice::baseline>},
        {"fp64", measure_fp64},
        {"cublas-fp32", with_settings<measure_cublas, CublasMode::fp32>},
        {"cublas-tf32", with_settings<measure_cublas, CublasMode::tf32>},
        {"cublas-fp16", with_settings<measure_cublas, CublasMode::fp16>},
        {"cublas-bf16", with_settings<measure_cublas, CublasMode::bf16>},
    };
    return functions.at(name);
}

Check failed_driver_call(const Cuda& cuda, const CallFailure& failure) {
    const char* name = nullptr;
    if (failure.error) Caller().attempt(cuda.error_name, *failure.error, &name);
    return failed_call(failure, name);
}

// The GPUs and sensors that one child uses, each started when first needed.
class Workbench {
public:
    Workbench(const Cuda& cuda, const Record& job) : cuda_(cuda), job_(job) {}

    Check run(const Check& planned) {
        Device& own = device(planned.gpu);
        Device* peer = planned.peer ? &device(*planned.peer) : nullptr;
        Trial trial{own, peer, job_, [&] { return read_sensors(own); }, pinned_};
        Check check;
        if ((peer == nullptr || peer->make_current()) && own.make_current()) check = check_named(planned.name)(trial);
        for (const Device* used : {&own, peer}) {
            if (used == nullptr || used->ok()) continue;
            check = failed_driver_call(cuda_, *used->call.failure());
            check.output = used->compiler_log();
        }
        return check;
    }

private:
    Device& device(int ordinal) { return devices_.try_emplace(ordinal, cuda_, ordinal).first->second; }

    Readings read_sensors(Device& gpu) {
        if (!nvml_) nvml_.emplace();
        const auto [card, is_new] = cards_.try_emplace(gpu.handle(), nullptr);
        if (is_new) card->second = nvml_->find(gpu.uuid(), gpu.pci_address());
        return nvml_->read(card->second);
    }

    const Cuda& cuda_;
    const Record& job_;
    std::map<int, Device> devices_;
    std::optional<Nvml> nvml_;
    std::map<int, Handle> cards_;
    Buffer pinned_;
};

}  // namespace

void report_progress(double fraction, Reading temperature_c) {
    emit(Record{"progress"}.set("percent", static_cast<int>(fraction * 100)).set("temperature_c", temperature_c));
}

Check failed_call(const CallFailure& failure, const char* status_name) {
    Check check{.end = Check::End::failed,
                .detail = {"gpu.function-missing", {{"call", failure.call}}},
                .call = failure.call,
                .error = failure.error};
    if (!failure.error) return check;
    const std::string error =
        std::to_string(*failure.error) + (status_name == nullptr ? "" : std::string(", ") + status_name);
    check.detail = {"gpu.call-failed", {{"call", failure.call}, {"error", error}}};
    return check;
}

void checks_job(const Record& job) {
    emit({"progress"});
    const auto library = Cuda::load();
    if (!library) {
        return emit(
            Check::ended(Check::End::failed, {"gpu.not-loaded", {{"reason", library.error().literal}}}).outcome());
    }
    const Cuda cuda{*library};
    if (Caller call; !call(cuda.init, 0)) return emit(failed_driver_call(cuda, *call.failure()).outcome());

    Workbench workbench(cuda, job);
    for (const Check& planned : parse_plan(job.text("plan"))) {
        emit({"progress"});
        const Check check = workbench.run(planned);
        emit(check.outcome());
        // Most errors leave the context unusable.
        if (check.end == Check::End::failed) break;
    }
    // Said here, so that the parent need not wait while memory is unpinned and freed.
    emit({"done"});
}

}  // namespace cudafit::gpu
