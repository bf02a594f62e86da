// `cudafit test` compiles this with the user's nvcc and runs it with a GPU's ordinal. It reports as src/gpu/record.hpp
// describes. Plain C++03, for toolkits of any age.
#include <stdio.h>
#include <stdlib.h>

enum { count = 1024 };

__global__ void square(int* numbers) {
    const int index = blockIdx.x * blockDim.x + threadIdx.x;
    numbers[index] = index * index;
}

static void expect_success(cudaError_t status, const char* call) {
    if (status == cudaSuccess) return;
    fprintf(stderr, "CUDA error %d in %s: %s\n", (int)status, call, cudaGetErrorString(status));
    exit(1);
}

#define CALL(function, arguments)                   \
    printf("@cudafit\tcall\tname=%s\n", #function); \
    fflush(stdout);                                 \
    expect_success(function arguments, #function)

int main(int, char** arguments) {
    static int found[count];
    int* numbers = 0;
    CALL(cudaSetDevice, (atoi(arguments[1])));
    CALL(cudaMalloc, ((void**)&numbers, sizeof found));
    square<<<count / 128, 128>>>(numbers);
    CALL(cudaGetLastError, ());
    CALL(cudaMemcpy, (found, numbers, sizeof found, cudaMemcpyDeviceToHost));

    int index = 0;
    while (index < count && found[index] == index * index) ++index;
    if (index == count) {
        printf("@cudafit\toutcome\tend=passed\n");
    } else {
        printf("@cudafit\toutcome\tend=wrong-result\tdetail=gpu.number-differs");
        printf("\twith_place=[%d]\twith_found=%d\twith_expected=%d\n", index, found[index], index * index);
    }
    printf("@cudafit\tdone\n");
    return 0;
}
