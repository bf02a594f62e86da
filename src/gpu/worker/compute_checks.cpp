#include <fmt/format.h>

#include <cmath>

#include "gpu/worker/product.hpp"

namespace cudafit::gpu {
namespace {

// 19 bits keep FP64 sums exact up to a depth of 32768.
constexpr ProductData exact_fp64{NumberFormat::fp64, 19};

// In double precision the product and sum are exact, and rounding a quotient or root twice does no harm.
Check check_arithmetic(const ArithmeticResults& found, unsigned index) {
    constexpr std::array names{"a * b + c", "a / b", "sqrt(a)"};
    const double a = random_operand(1, index);
    const double b = random_operand(2, index);
    const std::array expected{a * b + random_operand(3, index), a / b, std::sqrt(a)};
    const auto place = [index](const char* type, const char* name) {
        return fmt::format("{} {} [{}]", type, name, index);
    };
    for (std::size_t which = 0; which < names.size(); ++which) {
        const auto narrow = static_cast<float>(expected.at(which));
        if (found.wide[which] != expected.at(which))
            return wrong_number(place("FP64", names.at(which)), found.wide[which], expected.at(which));
        if (found.narrow[which] != narrow)
            return wrong_number(place("FP32", names.at(which)), found.narrow[which], narrow);
    }
    const unsigned whole = random_word(4, index) / (index + 1) + random_word(5, index) * index;
    if (found.whole != whole) return wrong_number(place("INT32", "a / b + c * d"), found.whole, whole);
    return Check::pass();
}

// Sizes that no tile divides, with less than a slice, exactly one, and many along k.
Check check_odd_sizes(Device& device, const Multiply& multiply) {
    constexpr std::array<std::array<int, 3>, 4> sizes{{{1, 1, 1}, {67, 3, 16}, {5, 131, 23}, {133, 137, 101}}};
    for (const ProductData data : {ProductData{}, exact_fp64}) {
        for (const auto& [m, n, k] : sizes) {
            Product product(device, m, n, k, data);
            multiply(product);
            if (Check check = product.check_samples(std::max(m, n)); !check.passed()) return check;
        }
    }
    return Check::pass();
}

}  // namespace

Check test_compilation(Trial& trial) {
    const OwnKernel best = own_kernel(trial.device, KernelChoice::best);
    trial.device.kernel("checks", "arithmetic");
    trial.device.kernel("gemm_baseline", "gemm_fp32");
    trial.device.kernel(best.module, "gemm_fp32");
    return Check::pass(Message{"gpu.compiled"});
}

Check test_arithmetic(Trial& trial) {
    Device& device = trial.device;
    // An element for each thread, and so for every multiprocessor.
    const Grid grid = device.whole_grid();
    const unsigned count = grid.blocks * grid.threads;
    const Buffer results = device.allocate(count * sizeof(ArithmeticResults));
    device.poison(results);
    device.launch(device.kernel("checks", "arithmetic"), grid, results.address, count);
    device.synchronize();
    const auto found = device.download<ArithmeticResults>(results.address, count);
    for (unsigned index = 0; index < count; ++index) {
        if (Check check = check_arithmetic(found[index], index); !check.passed()) return check;
    }
    return Check::pass({"gpu.calculated", {{"count", count * 7}}});
}

Check test_matrix_product(Trial& trial) {
    Device& device = trial.device;
    const OwnKernel best = own_kernel(device, KernelChoice::best);
    for (const OwnKernel& multiply : {own_kernel(device, KernelChoice::baseline), best}) {
        if (Check check = check_odd_sizes(device, multiply); !check.passed()) return check;
    }
    // Enough tiles for every multiprocessor of the largest cards, if there is room.
    const int side = device.free_memory() > 128 * mebibyte ? 2200 : 600;
    Product large(device, side + 1, side - 3, 301, {.bits = exact_bits});
    best(large);
    Check check = large.check_exactly();
    return check.passed() ? Check::pass({"gpu.multiplied", check.detail.arguments}) : check;
}

Check measure_fp32(Trial& trial, KernelChoice choice) {
    return measure_product(trial, own_kernel(trial.device, choice), {}, 8192);
}

Check measure_fp64(Trial& trial) {
    return measure_product(trial, own_kernel(trial.device, KernelChoice::best), exact_fp64, 4096);
}

}  // namespace cudafit::gpu
