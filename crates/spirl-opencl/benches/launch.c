// Times an empty launch, enqueued and finished, on the first device of the first platform.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { ROUNDS = 20000 };

static double microseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1e6 + now.tv_nsec / 1e3;
}

static int compare(const void *a, const void *b) {
    return (*(double *)a > *(double *)b) - (*(double *)a < *(double *)b);
}

int main(void) {
    cl_platform_id platform = NULL;
    cl_device_id device = NULL;
    clGetPlatformIDs(1, &platform, NULL);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
    const char *source = "kernel void nothing() {}";
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    clBuildProgram(program, 0, NULL, "", NULL, NULL);
    cl_kernel kernel = clCreateKernel(program, "nothing", NULL);

    static double times[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        double start = microseconds();
        // A failure above leaves a null handle, which this refuses.
        cl_int code = clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){1}, NULL, 0, NULL, NULL);
        if (code != CL_SUCCESS || (code = clFinish(queue)) != CL_SUCCESS) {
            fprintf(stderr, "the launch failed with %d\n", code);
            return 1;
        }
        times[round] = microseconds() - start;
    }
    qsort(times, ROUNDS, sizeof *times, compare);
    printf("an empty launch: median %.2f µs, 90th percentile %.2f µs\n", times[ROUNDS / 2], times[ROUNDS * 9 / 10]);
}
