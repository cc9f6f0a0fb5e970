// What a SYCL runtime asks of a driver: an out-of-order queue, unified memory and a required sub-group size.
#include "client.h"

#include <pthread.h>
#include <unistd.h>

CASE(a_sycl_runtime_sums_an_array) {
    enum { ITEMS = 4096, LANES = 8 };
    queue = new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    int *input = MADE(EXTENSION(clHostMemAllocINTEL)(context, NULL, ITEMS * 4, 0, &code));
    int *array = MADE(EXTENSION(clDeviceMemAllocINTEL)(context, device, NULL, ITEMS * 4, 0, &code));
    int *sums = MADE(EXTENSION(clSharedMemAllocINTEL)(context, device, NULL, ITEMS / LANES * 4, 0, &code));

    // As a lambda's captures do, the struct carries a pointer that is no argument of its own.
    cl_kernel kernel = build(from_source(SOURCE(
        typedef struct { global const int *array; int factor; } Captures;
        kernel __attribute__((intel_reqd_sub_group_size(8))) void k(global int *sums, Captures captures) {
            int sum = sub_group_reduce_add(captures.array[get_global_id(0)] * captures.factor);
            if (get_sub_group_local_id() == 0) sums[get_global_id(0) / 8] += sum;
        })), "-cl-std=CL3.0");
    EQUAL(INFO(size_t, clGetKernelSubGroupInfo, kernel, device, CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL, 0, NULL), LANES);
    struct { int *array, factor; } captures = {array, 3};
    OK(EXTENSION(clSetKernelArgMemPointerINTEL)(kernel, 0, sums));
    SET(kernel, 1, captures);
    OK(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL, 4, &(cl_bool){CL_TRUE}));

    // A host task stands at the head of the graph, and the fill does not wait for it.
    cl_event host_task = MADE(clCreateUserEvent(context, &code)), ready[2], summed;
    OK(EXTENSION(clEnqueueMemcpyINTEL)(queue, CL_FALSE, array, input, ITEMS * 4, 1, &host_task, &ready[0]));
    OK(EXTENSION(clEnqueueMemFillINTEL)(queue, sums, &(int){100}, 4, ITEMS / LANES * 4, 0, NULL, &ready[1]));
    OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, SIZES(ITEMS), SIZES(64), 2, ready, &summed));
    OK(clWaitForEvents(1, &ready[1]));
    EQUAL(sums[5], 100);
    for (int i = 0; i < ITEMS; i++) input[i] = i;
    OK(clSetUserEventStatus(host_task, CL_COMPLETE));
    OK(clWaitForEvents(1, &summed));
    for (int i = 0; i < ITEMS / LANES; i++) EQUAL(sums[i], 100 + 3 * (64 * i + 28));
    EQUAL(INFO(cl_uint, clGetEventInfo, ready[0], CL_EVENT_COMMAND_TYPE), CL_COMMAND_MEMCPY_INTEL);
}

CASE(unified_memory_describes_itself) {
    clGetMemAllocInfoINTEL_fn ask = EXTENSION(clGetMemAllocInfoINTEL);
    cl_mem_properties_intel placed[] = {CL_MEM_ALLOC_FLAGS_INTEL, CL_MEM_ALLOC_INITIAL_PLACEMENT_HOST_INTEL, 0};
    char *bytes = MADE(EXTENSION(clSharedMemAllocINTEL)(context, device, placed, 100, 64, &code));
    EQUAL(INFO(cl_uint, ask, context, bytes + 99, CL_MEM_ALLOC_TYPE_INTEL), CL_MEM_TYPE_SHARED_INTEL);
    EQUAL(INFO(cl_uint, ask, context, bytes + 100, CL_MEM_ALLOC_TYPE_INTEL), CL_MEM_TYPE_UNKNOWN_INTEL);
    EQUAL(INFO(void *, ask, context, bytes + 7, CL_MEM_ALLOC_BASE_PTR_INTEL), bytes);
    EQUAL(INFO(size_t, ask, context, bytes, CL_MEM_ALLOC_SIZE_INTEL), 100);
    EQUAL(INFO(cl_device_id, ask, context, bytes, CL_MEM_ALLOC_DEVICE_INTEL), device);
    EQUAL(INFO(cl_ulong, ask, context, bytes, CL_MEM_ALLOC_FLAGS_INTEL), placed[1]);

    REFUSED(EXTENSION(clHostMemAllocINTEL)(context, placed, 8, 0, &code), CL_INVALID_PROPERTY);
    REFUSED(EXTENSION(clHostMemAllocINTEL)(context, NULL, 0, 0, &code), CL_INVALID_BUFFER_SIZE);
    REFUSED(EXTENSION(clHostMemAllocINTEL)(context, NULL, 8, 3, &code), CL_INVALID_VALUE);
    REFUSED(EXTENSION(clDeviceMemAllocINTEL)(context, NULL, NULL, 8, 0, &code), CL_INVALID_DEVICE);
    EQUAL(EXTENSION(clMemFreeINTEL)(context, bytes + 1), CL_INVALID_VALUE);
    OK(EXTENSION(clMemFreeINTEL)(context, bytes));
    EQUAL(EXTENSION(clMemFreeINTEL)(context, bytes), CL_INVALID_VALUE);
}

static void *open_later(void *gate) {
    usleep(50000);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    return NULL;
}

CASE(a_blocking_free_waits_for_the_commands) {
    int *number = MADE(EXTENSION(clHostMemAllocINTEL)(context, NULL, 4, 0, &code)), copy = 0;
    *number = 7;
    cl_event gate = MADE(clCreateUserEvent(context, &code));
    OK(EXTENSION(clEnqueueMemcpyINTEL)(queue, CL_FALSE, &copy, number, 4, 1, &gate, NULL));
    pthread_t thread;
    OK(pthread_create(&thread, NULL, open_later, gate));
    OK(EXTENSION(clMemBlockingFreeINTEL)(context, number));
    EQUAL(copy, 7);
    OK(pthread_join(thread, NULL));
}

CASE(a_suggested_group_size_is_the_one_that_a_launch_gets) {
    cl_kernel kernel = build(from_source("kernel void k(global int *a) { *a = get_local_size(0); }"), "");
    int seen = read_int(launch(kernel, 1200, NULL), 0);
    size_t suggested;
    OK(EXTENSION(clGetKernelSuggestedLocalWorkSizeKHR)(queue, kernel, 1, NULL, SIZES(1200), &suggested));
    EQUAL(suggested, seen);
}
