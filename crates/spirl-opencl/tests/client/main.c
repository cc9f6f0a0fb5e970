// Runs the case that its argument names.
#include "client.h"

#include <dlfcn.h>
#include <unistd.h>

_Thread_local cl_int code;
cl_device_id device;
cl_context context;
cl_command_queue queue;

void equal(long long got, long long wanted, const char *what, const char *file, int line) {
    if (got != wanted) {
        fprintf(stderr, "%s:%d: %s is %lld, not %lld\n", file, line, what, got, wanted);
        exit(1);
    }
}

cl_command_queue new_queue(cl_command_queue_properties flags) {
    cl_queue_properties properties[] = {CL_QUEUE_PROPERTIES, flags, 0};
    return MADE(clCreateCommandQueueWithProperties(context, device, properties, &code));
}

cl_program from_source(const char *source) {
    return MADE(clCreateProgramWithSource(context, 1, &source, NULL, &code));
}

cl_kernel build(cl_program program, const char *options) {
    OK(clBuildProgram(program, 0, NULL, options, NULL, NULL));
    return MADE(clCreateKernel(program, "k", &code));
}

cl_mem counting(size_t count) {
    int *numbers = malloc(count * sizeof(int));
    for (size_t i = 0; i < count; i++) numbers[i] = i;
    cl_mem buffer = MADE(clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, count * sizeof(int), numbers, &code));
    free(numbers);
    return buffer;
}

int read_int(cl_mem buffer, size_t index) {
    int value;
    OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, index * sizeof value, sizeof value, &value, NO_EVENTS));
    return value;
}

cl_mem launch(cl_kernel kernel, size_t items, const size_t *group) {
    cl_mem buffer = counting(items);
    SET(kernel, 0, buffer);
    OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, group, NO_EVENTS));
    return buffer;
}

const char *build_log(cl_program program) {
    return TEXT(clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_LOG);
}

int main(int count, char **arguments) {
    EQUAL(count, 2);
    char symbol[200];
    snprintf(symbol, sizeof symbol, "case_%s", arguments[1]);
    void (*run)(void) = dlsym(dlopen(NULL, RTLD_NOW), symbol);
    CHECK(run);
    alarm(600); // A deadlock fails, and does not hang the tests.

    cl_platform_id platform;
    OK(clGetPlatformIDs(1, &platform, NULL));
    OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &device, NULL));
    context = MADE(clCreateContext(NULL, 1, &device, NULL, NULL, &code));
    queue = new_queue(0);
    run();
    OK(clFinish(queue));
}
