/* Opens a CUDA context on the first GPU and ends: the yardstick of check_speed.py. */
#include <dlfcn.h>

int main(void) {
    void* driver = dlopen("libcuda.so.1", RTLD_NOW);
    if (driver == 0) return 1;
    int (*start)(unsigned) = dlsym(driver, "cuInit");
    int (*open_context)(void**, int) = dlsym(driver, "cuDevicePrimaryCtxRetain");
    void* context = 0;
    return start(0) != 0 || open_context(&context, 0) != 0;
}
