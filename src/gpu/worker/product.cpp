#include "gpu/worker/product.hpp"

#include <fmt/format.h>

#include <cmath>
#include <limits>
#include <numeric>

#include "core/compat/gpu_code.hpp"
#include "core/compat/stated.hpp"
#include "gpu/inventory.hpp"

namespace cudafit::gpu {
namespace {

constexpr unsigned a_seed = 11;
constexpr unsigned b_seed = 12;

std::size_t input_bytes(NumberFormat format) {
    if (format == NumberFormat::fp64) return 8;
    return format == NumberFormat::fp32 ? 4 : 2;
}

std::size_t output_bytes(NumberFormat format) { return format == NumberFormat::fp64 ? 8 : 4; }

Buffer random_matrix(Device& device, unsigned count, unsigned seed, ProductData data) {
    Buffer matrix = device.allocate(count * input_bytes(data.format));
    device.launch(device.kernel("checks", "write_random"), device.whole_grid(), matrix.address, count, seed, data.bits,
                  data.format);
    return matrix;
}

// One from each of `samples` equal parts of [0, size), so that they fall to different threads and blocks.
std::vector<int> sample_positions(int size, int samples) {
    std::vector<int> positions(std::min(size, samples));
    const int part = size / static_cast<int>(positions.size());
    for (int index = 0; index < std::ssize(positions); ++index) {
        positions[index] = index * part + static_cast<int>(random_word(size, index) % part);
    }
    positions.back() = size - 1;
    return positions;
}

}  // namespace

Check wrong_number(const std::string& place, double found, double expected) {
    const std::vector<Argument> arguments{
        {"place", place}, {"found", fmt::format("{}", found)}, {"expected", fmt::format("{}", expected)}};
    return Check::ended(std::isnan(found) ? Check::End::nan : Check::End::wrong_result,
                        {"gpu.number-differs", arguments});
}

Check wrong_element(unsigned row, unsigned column, double found, double expected) {
    return wrong_number(fmt::format("C[{}, {}]", row, column), found, expected);
}

Product::Product(Device& device, int rows, int columns, int depth, ProductData product_data)
    : m(rows),
      n(columns),
      k(depth),
      stride((n + 3) / 4 * 4),
      data(product_data),
      a(random_matrix(device, m * k, a_seed, data)),
      b(random_matrix(device, k * stride, b_seed, data)),
      c(device.allocate(output_bytes(data.format) * m * stride)),
      device_(device) {
    device.poison(c);
}

Message Product::size() const { return {"gpu.product-size", {{"m", m}, {"n", n}, {"k", k}}}; }

float Product::a_at(int row, int inner) const { return random_number(a_seed, row * k + inner, data.bits); }
float Product::b_at(int inner, int column) const { return random_number(b_seed, inner * stride + column, data.bits); }

double Product::reference(int row, int column) const {
    double sum = 0;
    for (int inner = 0; inner < k; ++inner) sum += static_cast<double>(a_at(row, inner)) * b_at(inner, column);
    return sum;
}

// Partial sums of random terms stay near the root of k, so k roundings add up to a small multiple of k epsilons.
double Product::tolerance() const {
    const int digits =
        data.format == NumberFormat::fp64 ? std::numeric_limits<double>::digits : std::numeric_limits<float>::digits;
    if (2 * data.bits + std::log2(k) <= digits) return 0;
    return std::ldexp(k, 1 - digits) * (data.on_tensor_cores ? 32 : 2);
}

std::vector<double> Product::download_row(int row) {
    const Address start = c.address + output_bytes(data.format) * row * stride;
    if (data.format == NumberFormat::fp64) return device_.download<double>(start, n);
    const auto narrow = device_.download<float>(start, n);
    return {narrow.begin(), narrow.end()};
}

Check Product::check_samples(int samples) {
    device_.synchronize();
    const auto columns = sample_positions(n, samples);
    const double allowed = tolerance();
    for (const int row : sample_positions(m, samples)) {
        const auto found = download_row(row);
        for (const int column : columns) {
            const double expected = reference(row, column);
            // Written so that a NaN fails.
            if (!(std::abs(found[column] - expected) <= allowed))
                return wrong_element(row, column, found[column], expected);
        }
    }
    return Check::pass(size());
}

Check Product::check_exactly() {
    constexpr double scale = 1 << (2 * exact_bits);
    device_.synchronize();
    std::vector<double> x(n);
    for (int column = 0; column < n; ++column) x[column] = random_word(0, column) % 1024 + 1;
    std::vector<double> bx(k);
    for (int inner = 0; inner < k; ++inner) {
        for (int column = 0; column < n; ++column) bx[inner] += b_at(inner, column) * x[column];
    }
    // An error too small to show in a row's sum leaves an element that is no multiple of 1 / scale.
    const auto is_possible = [](double value) { return value * scale == std::floor(value * scale); };
    for (int row = 0; row < m; ++row) {
        const auto found = download_row(row);
        double expected = 0;
        for (int inner = 0; inner < k; ++inner) expected += a_at(row, inner) * bx[inner];
        if (std::ranges::all_of(found, is_possible) &&
            std::inner_product(x.begin(), x.end(), found.begin(), 0.0) == expected)
            continue;
        for (int column = 0; column < n; ++column) {
            const double right = reference(row, column);
            if (found[column] != right) return wrong_element(row, column, found[column], right);
        }
    }
    return Check::pass(size());
}

OwnKernel own_kernel(Device& device, KernelChoice choice) {
    const Capability gpu = device.capability().value_or(Capability{2, 0});
    int driver = 0;
    device.call.attempt(device.cuda.version, &driver);
    // The targets are those of the modules, and "async" is PTX 7.0, which came with CUDA 11.
    if (choice == KernelChoice::baseline || !compat::serves(Target{CodeKind::ptx, {3, 5}}, gpu))
        return {device, "gemm_baseline", baseline_fp32, baseline_fp64};
    const bool reads_async = compat::reaches(cuda_version_of(driver).value_or(Version{0}), {11});
    if (!reads_async || !compat::serves(Target{CodeKind::ptx, {8, 0}}, gpu))
        return {device, "gemm_wide", wide_fp32, wide_fp64};
    return {device, "gemm_async", async_fp32, async_fp64};
}

void OwnKernel::operator()(const Product& product) const {
    constexpr int shared_size_attribute = 8;
    constexpr unsigned shared_without_asking = 48 << 10;
    const bool is_fp64 = product.data.format == NumberFormat::fp64;
    const GemmShape shape = is_fp64 ? fp64 : fp32;
    const int tiles = (product.m + shape.rows - 1) / shape.rows * ((product.n + shape.columns - 1) / shape.columns);
    const Grid grid{static_cast<unsigned>(tiles), static_cast<unsigned>(shape.threads()),
                    static_cast<unsigned>(input_bytes(product.data.format) * shape.stages * shape.stage_size())};
    Handle function = device.kernel(module, is_fp64 ? "gemm_fp64" : "gemm_fp32");
    if (grid.shared_bytes > shared_without_asking) {
        device.call(device.cuda.set_function_attribute, function, shared_size_attribute,
                    static_cast<int>(grid.shared_bytes));
    }
    device.launch(function, grid, product.a.address, product.b.address, product.c.address, product.m, product.n,
                  product.k, product.k, product.stride);
}

int fitting_size(Device& device, const Multiply& multiply, ProductData data, int largest) {
    constexpr double longest_seconds = 0.25;
    // Room for a second result, which the stress test needs.
    const std::size_t element_bytes = 2 * (input_bytes(data.format) + output_bytes(data.format));
    const std::size_t room = device.free_memory() / 2;
    int size = 256;
    for (int measured = 0; measured < size && size < largest && device.ok();) {
        measured = size;
        const Product product(device, size, size, size, data);
        multiply(product);
        double seconds = device.seconds_for([&] { multiply(product); });
        while (size < largest && 8 * seconds <= longest_seconds && element_bytes * 4 * size * size <= room) {
            size *= 2;
            seconds *= 8;
        }
    }
    return size;
}

Check measure_product(Trial& trial, const Multiply& multiply, ProductData data, int largest) {
    const int size = fitting_size(trial.device, multiply, data, largest);
    Product product(trial.device, size, size, size, data);
    const Timing timing = time_on_gpu(trial, [&] { multiply(product); });
    return timing.rate(product.check_samples(12), product.operations());
}

}  // namespace cudafit::gpu
