#include <fmt/format.h>

#include "gpu/worker/product.hpp"

namespace cudafit::gpu {
namespace {

// The calls that every cuDNN from 5 on has.
struct CudnnFunctions {
    DynamicLibrary library;

    Function<> version{library, "cudnnGetVersion"};
    Function<Handle*> create{library, "cudnnCreate"};
    Function<Handle*> create_tensor{library, "cudnnCreateTensorDescriptor"};
    Function<Handle*> create_filter{library, "cudnnCreateFilterDescriptor"};
    Function<Handle*> create_convolution{library, "cudnnCreateConvolutionDescriptor"};
    Function<Handle, int, int, int, int, int, int> set_tensor{library, "cudnnSetTensor4dDescriptor"};
    Function<Handle, int, int, int, int, int, int> set_filter{library, "cudnnSetFilter4dDescriptor"};
    Function<Handle, int, int, int, int, int, int, int, int> set_convolution{library,
                                                                             "cudnnSetConvolution2dDescriptor"};
    Function<Handle, Handle, Handle, Handle, Handle, int, std::size_t*> workspace_size{
        library, "cudnnGetConvolutionForwardWorkspaceSize"};
    Function<Handle, const float*, Handle, Address, Handle, Address, Handle, int, Address, std::size_t, const float*,
             Handle, Address>
        convolve{library, "cudnnConvolutionForward"};
};

// Items of square planes, in NCHW order.
struct Tensor {
    int items, channels, side;
    std::vector<float> values = std::vector<float>(items * channels * side * side);

    float& at(int item, int channel, int y, int x) {
        return values[((item * channels + channel) * side + y) * side + x];
    }
};

Tensor random_tensor(int items, int channels, int side, unsigned seed) {
    Tensor tensor{items, channels, side};
    for (unsigned index = 0; index < tensor.values.size(); ++index)
        tensor.values[index] = random_number(seed, index, exact_bits);
    return tensor;
}

float correlate(Tensor& input, Tensor& filters, int item, int filter, int y, int x) {
    float sum = 0;
    for (int channel = 0; channel < input.channels; ++channel) {
        for (int tap = 0; tap < filters.side * filters.side; ++tap) {
            const int down = tap / filters.side;
            const int across = tap % filters.side;
            sum += input.at(item, channel, y + down, x + across) * filters.at(filter, channel, down, across);
        }
    }
    return sum;
}

Check check_convolution(Tensor& input, Tensor& filters, const Tensor& output) {
    const int plane = output.side * output.side;
    for (int index = 0; index < std::ssize(output.values); ++index) {
        const float expected =
            correlate(input, filters, index / plane / output.channels, index / plane % output.channels,
                      index % plane / output.side, index % output.side);
        if (output.values[index] != expected)
            return wrong_number(fmt::format("y[{}]", index), output.values[index], expected);
    }
    return Check::pass();
}

Tensor convolve_on_gpu(Device& device, const CudnnFunctions& cudnn, Caller& call, const Tensor& input,
                       const Tensor& filters) {
    constexpr int nchw = 0, fp32 = 0, cross_correlation = 1, implicit_gemm = 0;
    Tensor output{input.items, filters.items, input.side - filters.side + 1};
    const auto describe = [&](const Tensor& tensor) {
        Handle descriptor = nullptr;
        call(cudnn.create_tensor, &descriptor);
        call(cudnn.set_tensor, descriptor, nchw, fp32, tensor.items, tensor.channels, tensor.side, tensor.side);
        return descriptor;
    };
    Handle handle = nullptr;
    Handle filter = nullptr;
    Handle convolution = nullptr;
    call(cudnn.create, &handle);
    Handle in = describe(input);
    Handle out = describe(output);
    call(cudnn.create_filter, &filter);
    call(cudnn.set_filter, filter, fp32, nchw, filters.items, filters.channels, filters.side, filters.side);
    call(cudnn.create_convolution, &convolution);
    call(cudnn.set_convolution, convolution, 0, 0, 1, 1, 1, 1, cross_correlation, fp32);
    std::size_t workspace_bytes = 0;
    call(cudnn.workspace_size, handle, in, filter, convolution, out, implicit_gemm, &workspace_bytes);

    const Buffer x = device.upload(input.values);
    const Buffer w = device.upload(filters.values);
    const Buffer y = device.upload(output.values);
    const Buffer workspace = device.allocate(workspace_bytes + 1);
    device.poison(y);
    if (!device.ok()) return output;
    const float one = 1;
    const float zero = 0;
    call(cudnn.convolve, handle, &one, in, x.address, filter, w.address, convolution, implicit_gemm, workspace.address,
         workspace_bytes, &zero, out, y.address);
    device.synchronize();
    output.values = device.download<float>(y.address, output.values.size());
    return output;
}

}  // namespace

Check test_cudnn(Trial& trial) {
    return with_library(trial.job, "cudnn", [&](const DynamicLibrary& library) {
        const CudnnFunctions cudnn{library};
        Caller call;
        const int version = call.status(cudnn.version).value_or(0);
        Tensor input = random_tensor(2, 8, 17, 1);
        Tensor filters = random_tensor(16, 8, 3, 2);
        const Tensor output = convolve_on_gpu(trial.device, cudnn, call, input, filters);
        if (call.failure()) return failed_library_call(*call.failure(), library, "cudnnGetErrorString");
        if (Check check = check_convolution(input, filters, output); !check.passed()) return check;
        // Before cuDNN 9 the major version counts in thousands.
        const std::string shown = library_version(version, version < 90000 ? 1000 : 10000);
        return Check::pass({"gpu.cudnn-passed", {{"version", shown}, {"path", library.path()}}});
    });
}

}  // namespace cudafit::gpu
