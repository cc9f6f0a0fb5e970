// Large ranges, and what happens when the system has no more to give.
#include "client.h"

#include <dirent.h>
#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

static const char *LAST = SOURCE(kernel void k(global int *a) {
    if (get_global_id(0) == get_global_offset(0) + get_global_size(0) - 1) {
        a[0] = get_global_id(0) >> 32;
        a[1] = get_global_id(0);
    }
});

static cl_int enqueue(cl_kernel kernel, cl_uint axes, const size_t *offset, const size_t *size, const size_t *group) {
    return clEnqueueNDRangeKernel(queue, kernel, axes, offset, size, group, NO_EVENTS);
}

CASE(a_range_is_right_or_refused) {
    cl_kernel kernel = build(from_source(LAST), "-cl-std=CL3.0");
    cl_mem buffer = counting(2);
    SET(kernel, 0, buffer);
    OK(enqueue(kernel, 1, NULL, SIZES(0), NULL));
    OK(enqueue(kernel, 3, SIZES(1, 2, 3), SIZES(8, 1UL << 40, 0), SIZES(4, 1, 1)));
    EQUAL(enqueue(kernel, 2, NULL, SIZES(1UL << 32, 1UL << 32), NULL), CL_INVALID_GLOBAL_WORK_SIZE);
    EQUAL(enqueue(kernel, 2, SIZES(0, -2), SIZES(1, 2), NULL), CL_INVALID_GLOBAL_OFFSET);
    EQUAL(enqueue(kernel, 1, NULL, SIZES(1), SIZES(0)), CL_INVALID_WORK_GROUP_SIZE);
    EQUAL(enqueue(kernel, 1, NULL, SIZES(1UL << 33), SIZES(1UL << 32)), CL_INVALID_WORK_ITEM_SIZE);
    CHECK(read_int(buffer, 0) == 0 && read_int(buffer, 1) == 1);

    OK(enqueue(kernel, 1, SIZES(1UL << 33), SIZES((1UL << 32) + 5), SIZES(4096)));
    CHECK(read_int(buffer, 0) == 3 && read_int(buffer, 1) == 4);
}

CASE(a_lack_of_memory_or_threads_is_an_error) {
    cl_kernel kernel = build(from_source(LAST), "");
    EQUAL(read_int(launch(kernel, 3, NULL), 1), 2);
    // There is room for small allocations, and none for a thread's stack.
    rlim_t pages;
    EQUAL(fscanf(fopen("/proc/self/statm", "r"), "%lu", &pages), 1);
    rlim_t bytes = pages * getpagesize() + (12 << 20);
    OK(setrlimit(RLIMIT_AS, &(struct rlimit){bytes, bytes}));
    REFUSED(clCreateCommandQueueWithProperties(context, device, NULL, &code), CL_OUT_OF_RESOURCES);
    REFUSED(clCreateBuffer(context, 0, 1 << 28, NULL, &code), CL_MEM_OBJECT_ALLOCATION_FAILURE);
    CHECK(!clSVMAlloc(context, 0, 1 << 28, 0));
    EQUAL(read_int(counting(3), 2), 2);
}

// The entries of a folder of /proc/self.
static int count(const char *path) {
    DIR *folder = opendir(path);
    int entries = 0;
    while (readdir(folder)) entries++;
    closedir(folder);
    return entries;
}

CASE(releasing_every_object_ends_the_threads_and_closes_the_files) {
    int threads = count("/proc/self/task"), files = count("/proc/self/fd");
    cl_context first_context = context;
    cl_command_queue first_queue = queue;
    context = MADE(clCreateContext(NULL, 1, &device, NULL, NULL, &code));
    queue = new_queue(0);
    cl_program program = from_source(LAST);
    cl_kernel kernel = build(program, "");
    cl_mem buffer = launch(kernel, 1000, NULL);
    OK(clReleaseContext(context));
    OK(clReleaseProgram(program));
    OK(clReleaseCommandQueue(queue));
    OK(clReleaseMemObject(buffer));
    OK(clReleaseKernel(kernel));
    while (count("/proc/self/task") != threads) sched_yield();
    EQUAL(count("/proc/self/fd"), files);
    context = first_context, queue = first_queue;
}

CASE(a_variable_sets_the_threads) {
    setenv("SPIRL_THREADS", "5", 1);
    EQUAL(INFO(cl_uint, clGetDeviceInfo, device, CL_DEVICE_MAX_COMPUTE_UNITS), 5);
    int threads = count("/proc/self/task");
    MADE(clCreateContext(NULL, 1, &device, NULL, NULL, &code));
    EQUAL(count("/proc/self/task"), threads + 4);
}

CASE(a_kernel_may_have_as_many_parameters_as_the_device_says) {
    size_t longs = INFO(size_t, clGetDeviceInfo, device, CL_DEVICE_MAX_PARAMETER_SIZE) / 8 - 1;
    static char source[1 << 16] = "kernel void k(global int *a";
    for (size_t i = 1; i <= longs; i++) sprintf(source + strlen(source), ", long p%zu", i);
    sprintf(source + strlen(source), ") { *a = p%zu; }", longs);
    cl_kernel kernel = build(from_source(source), "");
    for (size_t i = 1; i <= longs; i++) SET(kernel, i, i);
    EQUAL(read_int(launch(kernel, 1, NULL), 0), longs);
}
