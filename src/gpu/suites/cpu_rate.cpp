#include <algorithm>
#include <array>
#include <chrono>
#include <cstring>
#include <memory>
#include <thread>
#include <vector>

#include "gpu/kernels/values.hpp"
#include "gpu/suites/bench.hpp"
#include "system/parallel.hpp"

namespace cudafit::gpu {
namespace {

// A task is a patch of C. It copies a slice of B that stays in the cache, and takes six rows of A along it at a time.
constexpr int patch_rows = 384;
constexpr int patch_columns = 64;
constexpr int slice_depth = 128;
constexpr int tile_rows = 6;

struct HostProduct {
    int size;
    // Not a power of two, so that rows do not compete for the same cache sets.
    std::size_t stride = size + 16;
    std::vector<float> a = std::vector<float>(size * stride);
    std::vector<float> b = a;
    std::vector<float> c = a;
};

struct alignas(64) Slice {
    std::array<float, slice_depth * patch_columns> numbers;
};

// Keeps a tile of 6 rows by `vectors` vectors in registers.
template <class Vector, int vectors>
[[gnu::always_inline]] inline void multiply_tile(const float* a, const float* slice, float* c, std::size_t stride,
                                                 bool first) {
    constexpr int width = sizeof(Vector) / sizeof(float);
    Vector sums[tile_rows][vectors] = {};
    for (int inner = 0; inner < slice_depth; ++inner) {
#pragma GCC unroll 24
        for (int cell = 0; cell < tile_rows * vectors; ++cell) {
            Vector b;
            std::memcpy(&b, slice + inner * patch_columns + cell % vectors * width, sizeof b);
            sums[cell / vectors][cell % vectors] += a[cell / vectors * stride + inner] * b;
        }
    }
#pragma GCC unroll 24
    for (int cell = 0; cell < tile_rows * vectors; ++cell) {
        float* out = c + cell / vectors * stride + cell % vectors * width;
        Vector sum{};
        if (!first) std::memcpy(&sum, out, sizeof sum);
        sum += sums[cell / vectors][cell % vectors];
        std::memcpy(out, &sum, sizeof sum);
    }
}

template <class Vector, int vectors>
[[gnu::always_inline]] inline void multiply_patch(HostProduct& product, int first_row, int first_column) {
    constexpr int tile_columns = vectors * sizeof(Vector) / sizeof(float);
    const std::size_t stride = product.stride;
    const auto storage = std::make_unique<Slice>();
    float* slice = storage->numbers.data();
    for (int depth = 0; depth < product.size; depth += slice_depth) {
        for (int inner = 0; inner < slice_depth; ++inner) {
            std::copy_n(&product.b[(depth + inner) * stride + first_column], patch_columns,
                        slice + inner * patch_columns);
        }
        for (int row = first_row; row < first_row + patch_rows; row += tile_rows) {
            for (int column = 0; column < patch_columns; column += tile_columns) {
                multiply_tile<Vector, vectors>(&product.a[row * stride + depth], slice + column,
                                               &product.c[row * stride + first_column + column], stride, depth == 0);
            }
        }
    }
}

using Floats4 = float __attribute__((vector_size(16)));
using Floats8 = float __attribute__((vector_size(32)));
using Floats16 = float __attribute__((vector_size(64)));

struct PatchCode {
    const char* instructions;
    void (*multiply)(HostProduct&, int, int);
};

void patch_128(HostProduct& product, int row, int column) { multiply_patch<Floats4, 2>(product, row, column); }

#ifdef __x86_64__
[[gnu::target("avx2,fma")]] void patch_avx2(HostProduct& product, int row, int column) {
    multiply_patch<Floats8, 2>(product, row, column);
}

[[gnu::target("avx512f,fma")]] void patch_avx512(HostProduct& product, int row, int column) {
    multiply_patch<Floats16, 4>(product, row, column);
}

PatchCode best_patch_code() {
    if (__builtin_cpu_supports("avx512f")) return {"AVX-512", patch_avx512};
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return {"AVX2", patch_avx2};
    return {"SSE2", patch_128};
}
#else
PatchCode best_patch_code() { return {"128-bit SIMD", patch_128}; }
#endif

double host_seconds(HostProduct& product, const PatchCode& code) {
    const int across = product.size / patch_columns;
    const auto start = std::chrono::steady_clock::now();
    for_each_index(product.size / patch_rows * across, [&](std::size_t task) {
        code.multiply(product, static_cast<int>(task) / across * patch_rows,
                      static_cast<int>(task) % across * patch_columns);
    });
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

// With three bits every sum is exact.
HostProduct random_host_product(int size) {
    HostProduct product{size};
    for_each_index(size, [&](std::size_t row) {
        for (std::size_t index = row * product.stride; index < (row + 1) * product.stride; ++index) {
            product.a[index] = random_number(1, index, 3);
            product.b[index] = random_number(2, index, 3);
        }
    });
    return product;
}

bool has_right_samples(const HostProduct& product) {
    for (unsigned sample = 0; sample < 64; ++sample) {
        const std::size_t row = random_word(3, sample) % product.size;
        const std::size_t column = random_word(4, sample) % product.size;
        float sum = 0;
        for (int inner = 0; inner < product.size; ++inner) {
            sum += product.a[row * product.stride + inner] * product.b[inner * product.stride + column];
        }
        if (product.c[row * product.stride + column] != sum) return false;
    }
    return true;
}

}  // namespace

std::optional<CpuRate> measure_cpu_rate() {
    constexpr int largest = 4 * patch_rows;
    constexpr double budget_seconds = 0.1;
    const PatchCode code = best_patch_code();
    HostProduct product = random_host_product(patch_rows);
    while (product.size < largest && 8 * host_seconds(product, code) < 2 * budget_seconds) {
        product = random_host_product(2 * product.size);
    }
    // The best run counts, in the CPU's favour.
    double best = host_seconds(product, code);
    for (double spent = 0; spent < budget_seconds;) {
        const double seconds = host_seconds(product, code);
        best = std::min(best, seconds);
        spent += seconds;
    }
    if (!has_right_samples(product)) return std::nullopt;
    const double operations = 2.0 * product.size * product.size * product.size;
    return CpuRate{static_cast<std::int64_t>(operations / best), std::max(std::thread::hardware_concurrency(), 1U),
                   code.instructions, product.size};
}

}  // namespace cudafit::gpu
