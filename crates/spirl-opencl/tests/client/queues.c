// Objects, queues and events.
#include "client.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

static const char *ADD_ONE = SOURCE(kernel void k(global int *a) { a[get_global_id(0)] += 1; });

static cl_int status(cl_event event) {
    return INFO(cl_int, clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS);
}

CASE(wrong_handles_and_absent_parts_are_refused) {
    EQUAL(clRetainContext((cl_context)queue), CL_INVALID_CONTEXT);
    EQUAL(clFinish((cl_command_queue)context), CL_INVALID_COMMAND_QUEUE);
    EQUAL(clEnqueueMarkerWithWaitList(queue, 1, (cl_event *)&context, NULL), CL_INVALID_EVENT_WAIT_LIST);
    EQUAL(clEnqueueMarkerWithWaitList(queue, 1, NULL, NULL), CL_INVALID_EVENT_WAIT_LIST);
    char small[2];
    EQUAL(clGetDeviceInfo(device, CL_DEVICE_VERSION, sizeof small, small, NULL), CL_INVALID_VALUE);

    cl_context other = MADE(clCreateContext(NULL, 1, &device, NULL, NULL, &code));
    cl_mem foreign = MADE(clCreateBuffer(other, 0, 2, NULL, &code));
    EQUAL(clEnqueueReadBuffer(queue, foreign, CL_TRUE, 0, 2, small, NO_EVENTS), CL_INVALID_CONTEXT);

    EQUAL(INFO(cl_bool, clGetDeviceInfo, device, CL_DEVICE_PIPE_SUPPORT), CL_FALSE);
    REFUSED(clCreatePipe(context, 0, 4, 4, NULL, &code), CL_INVALID_OPERATION);
    cl_queue_properties unordered[] = {CL_QUEUE_PROPERTIES, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 0};
    REFUSED(clCreateCommandQueueWithProperties(context, device, unordered, &code), CL_INVALID_QUEUE_PROPERTIES);
}

CASE(a_command_runs_while_the_host_does_not_wait) {
    cl_kernel kernel = build(from_source(SOURCE(kernel void k(global atomic_int *flag) {
        atomic_store_explicit(flag, 1, memory_order_seq_cst, memory_scope_all_devices);
        while (atomic_load_explicit(flag, memory_order_seq_cst, memory_scope_all_devices) != 2) {}
    })), "-cl-std=CL3.0");
    atomic_int flag = 0;
    OK(clSetKernelArgSVMPointer(kernel, 0, &flag));
    cl_event event;
    OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, SIZES(1), NULL, 0, NULL, &event));
    while (flag != 1) sched_yield();
    EQUAL(status(event), CL_RUNNING);
    flag = 2;
    while (status(event) != CL_COMPLETE) sched_yield();
}

static void CL_CALLBACK note_status(cl_event event, cl_int reached, void *seen) {
    (void)event;
    *(atomic_int *)seen = reached;
}

CASE(a_user_event_holds_back_two_queues) {
    cl_command_queue second = new_queue(CL_QUEUE_PROFILING_ENABLE);
    cl_event gate = MADE(clCreateUserEvent(context, &code)), filled, copied;
    cl_mem from = counting(4), to = counting(4);
    OK(clEnqueueFillBuffer(queue, from, &(int){7}, 4, 0, 16, 1, &gate, &filled));
    OK(clEnqueueCopyBuffer(second, from, to, 0, 0, 16, 1, &filled, &copied));
    atomic_int seen = 99;
    OK(clSetEventCallback(copied, CL_COMPLETE, note_status, &seen));
    OK(clFlush(second));
    CHECK(status(copied) > CL_RUNNING && seen == 99);
    cl_ulong time;
    EQUAL(clGetEventProfilingInfo(copied, CL_PROFILING_COMMAND_END, 8, &time, NULL), CL_PROFILING_INFO_NOT_AVAILABLE);

    OK(clGetHostTimer(device, &time));
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    EQUAL(clSetUserEventStatus(gate, CL_COMPLETE), CL_INVALID_OPERATION);
    OK(clWaitForEvents(1, &copied));
    EQUAL(read_int(to, 3), 7);
    while (seen != CL_COMPLETE) sched_yield();
    cl_ulong queued = INFO(cl_ulong, clGetEventProfilingInfo, copied, CL_PROFILING_COMMAND_QUEUED);
    cl_ulong started = INFO(cl_ulong, clGetEventProfilingInfo, copied, CL_PROFILING_COMMAND_START);
    cl_ulong ended = INFO(cl_ulong, clGetEventProfilingInfo, copied, CL_PROFILING_COMMAND_END);
    CHECK(queued <= time && time <= started && started <= ended);
}

CASE(a_failed_event_cancels_what_waits_for_it) {
    cl_event gate = MADE(clCreateUserEvent(context, &code)), filled;
    cl_mem buffer = counting(4);
    OK(clEnqueueFillBuffer(queue, buffer, &(int){7}, 4, 0, 16, 1, &gate, &filled));
    OK(clSetUserEventStatus(gate, -1));
    EQUAL(clWaitForEvents(1, &filled), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    atomic_int seen = 99;
    OK(clSetEventCallback(filled, CL_COMPLETE, note_status, &seen));
    CHECK(seen < 0 && status(filled) < 0);
    EQUAL(read_int(buffer, 3), 3);
}

static void CL_CALLBACK note_end(cl_mem buffer, void *ended) {
    (void)buffer;
    *(atomic_int *)ended = 1;
}

CASE(a_command_keeps_what_the_application_releases) {
    cl_program program = from_source(ADD_ONE);
    cl_kernel kernel = build(program, "");
    cl_command_queue own = new_queue(0);
    cl_event gate = MADE(clCreateUserEvent(context, &code)), done;
    int value = 41;
    atomic_int ended = 0;
    cl_mem buffer = MADE(clCreateBuffer(context, CL_MEM_USE_HOST_PTR, sizeof value, &value, &code));
    OK(clSetMemObjectDestructorCallback(buffer, note_end, &ended));
    SET(kernel, 0, buffer);
    OK(clEnqueueNDRangeKernel(own, kernel, 1, NULL, SIZES(1), NULL, 1, &gate, &done));
    EQUAL(INFO(cl_uint, clGetMemObjectInfo, buffer, CL_MEM_REFERENCE_COUNT), 1);
    OK(clReleaseMemObject(buffer));
    OK(clReleaseKernel(kernel));
    OK(clReleaseProgram(program));
    OK(clReleaseCommandQueue(own));
    EQUAL(ended, 0);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clWaitForEvents(1, &done));
    CHECK(value == 42 && ended);
}

enum { THREADS = 4, ROUNDS = 500 };

static void *add_many(void *shared) {
    cl_kernel kernel = MADE(clCloneKernel(shared, &code));
    cl_command_queue own = new_queue(0);
    for (int round = 0; round < ROUNDS; round++) {
        cl_event added;
        OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, SIZES(64), NULL, 0, NULL, &added));
        OK(clEnqueueMarkerWithWaitList(own, 1, &added, NULL));
        if (round % 3 == 0) OK(clFinish(round % 2 ? own : queue));
        OK(clReleaseEvent(added));
    }
    OK(clReleaseCommandQueue(own));
    return NULL;
}

CASE(threads_share_a_queue) {
    cl_kernel kernel = build(from_source(ADD_ONE), "");
    cl_mem buffer = counting(64);
    SET(kernel, 0, buffer);
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) OK(pthread_create(&threads[i], NULL, add_many, kernel));
    for (int i = 0; i < THREADS; i++) OK(pthread_join(threads[i], NULL));
    EQUAL(read_int(buffer, 63), 63 + THREADS * ROUNDS);
}

static void *finish(void *unused) {
    OK(clFinish(queue));
    return unused;
}

CASE(a_thread_with_a_small_stack_can_wait_for_large_private_arrays) {
    cl_kernel kernel = build(from_source(SOURCE(kernel void k(global int *a) {
        int table[100000], own = a[get_global_id(0)];
        for (int i = 0; i < 100000; i++) table[i] = i ^ own;
        a[get_global_id(0)] = table[own * 1000];
    })), "");
    cl_mem buffer = launch(kernel, 32, NULL);
    pthread_attr_t small;
    pthread_t thread;
    OK(pthread_attr_init(&small));
    OK(pthread_attr_setstacksize(&small, 256 << 10));
    OK(pthread_create(&thread, &small, finish, NULL));
    OK(pthread_join(thread, NULL));
    EQUAL(read_int(buffer, 31), 31000 ^ 31);
}
