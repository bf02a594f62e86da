// What `cudafit install` compiles and runs with a new toolkit. Exits with 0 if the GPU computed the right numbers.
#include <stdio.h>

__global__ void square(int* numbers) { numbers[threadIdx.x] = threadIdx.x * threadIdx.x; }

int main() {
    const int count = 64;
    int numbers[count] = {0};
    int* on_gpu = 0;
    cudaError_t error = cudaMalloc(&on_gpu, sizeof numbers);
    if (error == cudaSuccess) {
        square<<<1, count>>>(on_gpu);
        error = cudaGetLastError();
    }
    if (error == cudaSuccess) error = cudaMemcpy(numbers, on_gpu, sizeof numbers, cudaMemcpyDeviceToHost);
    if (error != cudaSuccess) {
        printf("CUDA error %d: %s\n", (int)error, cudaGetErrorString(error));
        return 1;
    }
    for (int index = 0; index < count; ++index) {
        if (numbers[index] != index * index) {
            printf("error: %d * %d = %d\n", index, index, numbers[index]);
            return 1;
        }
    }
    printf("CUDA %d.%d: ok\n", CUDART_VERSION / 1000, CUDART_VERSION % 1000 / 10);
    return 0;
}
