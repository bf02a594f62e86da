#pragma once

#include "gpu/kernels/values.hpp"
#include "gpu/worker/checks.hpp"

namespace cudafit::gpu {

// With so few bits, every sum of products is exact in FP32 and in any order, so that the last bit can be checked.
inline constexpr int exact_bits = 3;

struct ProductData {
    NumberFormat format = NumberFormat::fp32;  // of A and B; C is FP64 with FP64 and otherwise FP32
    int bits = 23;                             // elements are multiples of 2^-bits
    bool on_tensor_cores = false;              // which round sums less well
};

// C = A B on random row-major matrices in GPU memory, and the host's check of it.
class Product {
public:
    Product(Device& device, int rows, int columns, int depth, ProductData product_data);

    double operations() const { return 2.0 * m * n * k; }
    Message size() const;

    // Compares with sums made on the host, in up to `samples` rows and as many columns, the last ones included.
    Check check_samples(int samples);
    // Checks every element of a product of `exact_bits` data in the time it takes to read it: C x must be A (B x).
    Check check_exactly();

    const int m, n, k;
    const unsigned stride;  // of B and C; A's is k
    const ProductData data;
    const Buffer a, b, c;

private:
    float a_at(int row, int inner) const;
    float b_at(int inner, int column) const;
    double tolerance() const;
    std::vector<double> download_row(int row);
    double reference(int row, int column) const;

    Device& device_;
};

// Queues the product on the default stream.
using Multiply = std::function<void(const Product&)>;

// A Multiply by one of our own kernels.
struct OwnKernel {
    Device& device;
    const char* module;
    GemmShape fp32, fp64;

    void operator()(const Product& product) const;
};

OwnKernel own_kernel(Device& device, KernelChoice choice);

// The side, up to `largest`, of the biggest square product that takes at most a quarter of a second, far from Windows'
// two-second watchdog, and leaves half of the free memory.
int fitting_size(Device& device, const Multiply& multiply, ProductData data, int largest);
// A checked rate at that size.
Check measure_product(Trial& trial, const Multiply& multiply, ProductData data, int largest);

// A wrong result or a NaN at `place`.
Check wrong_number(const std::string& place, double found, double expected);
Check wrong_element(unsigned row, unsigned column, double found, double expected);

}  // namespace cudafit::gpu
