#include "gpu/worker/product.hpp"

namespace cudafit::gpu {
namespace {

constexpr int cublas_11 = 11000;

// Works in the current context, on the default stream.
class Cublas {
public:
    explicit Cublas(const DynamicLibrary& library) : library_(library) {
        // One handle a process: creating it takes longer than a measurement.
        static Handle shared = nullptr;
        if (shared == nullptr) call_(create_, &shared);
        handle_ = shared;
        if (!call_.failure()) call_.attempt(get_version_, handle_, &version_);
    }

    // Up to 11.2 the major version counts in thousands.
    std::string version() const { return library_version(version_, version_ < 100000 ? 1000 : 10000); }
    bool has(CublasMode mode) const {
        return mode == CublasMode::fp32 || (gemm_ && (mode == CublasMode::fp16 || version_ >= cublas_11));
    }

    // cuBLAS is column-major, where our C = A B reads as C = B A.
    void multiply(const Product& product, CublasMode mode) {
        constexpr int plain = 0;
        constexpr int fp32_type = 0, fp16_type = 2, bf16_type = 14;
        constexpr int compute_fp32 = 68, compute_tf32 = 77, tensor_algorithm = 99;
        const float one = 1;
        const float zero = 0;
        const int stride = static_cast<int>(product.stride);
        if (mode == CublasMode::fp32) {
            call_(sgemm_, handle_, plain, plain, product.n, product.m, product.k, &one, product.b.address, stride,
                  product.a.address, product.k, &zero, product.c.address, stride);
            return;
        }
        const int narrow_type = mode == CublasMode::fp16 ? fp16_type : bf16_type;
        const int type = mode == CublasMode::tf32 ? fp32_type : narrow_type;
        const int compute = mode == CublasMode::tf32 ? compute_tf32 : compute_fp32;
        call_(gemm_, handle_, plain, plain, product.n, product.m, product.k, &one, product.b.address, type, stride,
              product.a.address, type, product.k, &zero, product.c.address, fp32_type, stride,
              version_ >= cublas_11 ? compute : fp32_type, tensor_algorithm);
    }

    // `check`, unless a call failed.
    Check outcome(const Check& check) const {
        return call_.failure() ? failed_library_call(*call_.failure(), library_, "cublasGetStatusName") : check;
    }

private:
    DynamicLibrary library_;
    Function<Handle*> create_{library_, "cublasCreate", {"_v2"}};
    Function<Handle, int*> get_version_{library_, "cublasGetVersion", {"_v2"}};
    Function<Handle, int, int, int, int, int, const float*, Address, int, Address, int, const float*, Address, int>
        sgemm_{library_, "cublasSgemm", {"_v2"}};
    Function<Handle, int, int, int, int, int, const float*, Address, int, int, Address, int, int, const float*, Address,
             int, int, int, int>
        gemm_{library_, "cublasGemmEx"};
    Caller call_;
    Handle handle_ = nullptr;
    int version_ = 0;
};

// As many bits as the format holds.
ProductData data_for(CublasMode mode) {
    switch (mode) {
        case CublasMode::tf32: return {NumberFormat::fp32, 10, true};
        case CublasMode::fp16: return {NumberFormat::fp16, 10, true};
        case CublasMode::bf16: return {NumberFormat::bf16, 7, true};
        // Ten bits survive NVIDIA_TF32_OVERRIDE=1, which moves FP32 products to tensor cores.
        default:
            return current_variables().contains("NVIDIA_TF32_OVERRIDE") ? data_for(CublasMode::tf32) : ProductData{};
    }
}

}  // namespace

Check test_cublas(Trial& trial) {
    return with_library(trial.job, "cublas", [&](const DynamicLibrary& library) {
        Cublas cublas(library);
        Product product(trial.device, 301, 259, 177, {.bits = exact_bits});
        cublas.multiply(product, CublasMode::fp32);
        const Check check = product.check_exactly();
        const Message success{"gpu.cublas-passed", {{"version", cublas.version()}, {"path", library.path()}}};
        return cublas.outcome(check.passed() ? Check::pass(success) : check);
    });
}

Check measure_cublas(Trial& trial, CublasMode mode) {
    return with_library(trial.job, "cublas", [&](const DynamicLibrary& library) {
        Cublas cublas(library);
        const auto multiply = [&](const Product& product) { cublas.multiply(product, mode); };
        if (cublas.has(mode)) return cublas.outcome(measure_product(trial, multiply, data_for(mode), 8192));
        return cublas.outcome(
            Check::ended(Check::End::skipped, {"gpu.cublas-too-old", {{"version", cublas.version()}}}));
    });
}

}  // namespace cudafit::gpu
