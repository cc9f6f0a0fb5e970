// Objects, queues and events.
#include "client.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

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
    cl_queue_properties on_device[] = {CL_QUEUE_PROPERTIES, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_ON_DEVICE, 0};
    REFUSED(clCreateCommandQueueWithProperties(context, device, on_device, &code), CL_INVALID_QUEUE_PROPERTIES);
    EQUAL(clGetPipeInfo(foreign, CL_PIPE_MAX_PACKETS, 0, NULL, NULL), CL_INVALID_MEM_OBJECT);
    REFUSED(clCreateBuffer(context, CL_MEM_USE_HOST_PTR, 512, clSVMAlloc(context, 0, 256, 0), &code),
            CL_INVALID_BUFFER_SIZE);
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

static cl_event fill(cl_mem buffer, int value, cl_event *after) {
    cl_event event;
    OK(clEnqueueFillBuffer(queue, buffer, &value, 4, 0, 4, after != NULL, after, &event));
    return event;
}

CASE(out_of_order_only_events_and_barriers_hold_a_command_back) {
    queue = new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    cl_mem a = counting(1), b = counting(1);
    cl_event gate = MADE(clCreateUserEvent(context, &code)), all, some, wall;
    cl_event held = fill(a, 1, &gate), passing = fill(b, 2, NULL);
    OK(clEnqueueMarkerWithWaitList(queue, 0, NULL, &all));
    OK(clEnqueueMarkerWithWaitList(queue, 1, &passing, &some));
    OK(clEnqueueBarrierWithWaitList(queue, 1, &some, NULL));
    EQUAL(read_int(b, 0), 2);
    EQUAL(read_int(a, 0), 0);

    OK(clEnqueueBarrierWithWaitList(queue, 0, NULL, &wall));
    cl_event behind = fill(a, 3, NULL);
    OK(clFlush(queue));
    usleep(20000);
    CHECK(status(held) > CL_RUNNING && status(all) > CL_RUNNING && status(behind) > CL_RUNNING);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clFinish(queue));
    CHECK(status(all) == CL_COMPLETE && status(wall) == CL_COMPLETE && status(behind) == CL_COMPLETE);
    EQUAL(read_int(a, 0), 3);

    gate = MADE(clCreateUserEvent(context, &code));
    cl_event last = gate;
    for (int i = 0; i < 50000; i++) last = fill(a, i, &last);
    OK(clEnqueueBarrierWithWaitList(queue, 0, NULL, NULL));
    OK(clSetUserEventStatus(gate, -1));
    EQUAL(read_int(a, 0), 3);
    CHECK(status(last) < 0);
}

// Starts a kernel that sets its flag to 1, and runs until that is 2.
static cl_event start_waiting(atomic_int *flag) {
    cl_kernel kernel = build(from_source(SOURCE(kernel void k(global atomic_int *flag) {
        atomic_store_explicit(flag, 1, memory_order_seq_cst, memory_scope_all_devices);
        while (atomic_load_explicit(flag, memory_order_seq_cst, memory_scope_all_devices) != 2) {}
    })), "-cl-std=CL3.0");
    OK(clSetKernelArgSVMPointer(kernel, 0, flag));
    cl_event event;
    OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, SIZES(1), NULL, 0, NULL, &event));
    while (*flag != 1) sched_yield();
    return event;
}

CASE(a_command_runs_while_the_host_does_not_wait) {
    atomic_int flag = 0;
    cl_event event = start_waiting(&flag);
    EQUAL(status(event), CL_RUNNING);
    flag = 2;
    while (status(event) != CL_COMPLETE) sched_yield();
}

CASE(out_of_order_a_read_overlaps_a_kernel) {
    queue = new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    atomic_int flag = 0;
    start_waiting(&flag);
    EQUAL(read_int(counting(4), 3), 3);
    flag = 2;
    OK(clFinish(queue));
}

CASE(a_child_works_with_what_it_inherited) {
    enum { ITEMS = 1 << 20 };
    cl_program program = from_source(ADD_ONE);
    cl_kernel kernel = build(program, "");
    cl_mem buffer = launch(kernel, ITEMS, NULL);
    OK(clFinish(queue));
    for (int round = 0; round < 20; round++) {
        pid_t child = fork();
        if (!child) {
            alarm(60);
            cl_event event;
            OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, SIZES(ITEMS), NULL, 0, NULL, &event));
            while (status(event) != CL_COMPLETE) sched_yield();
            EQUAL(read_int(buffer, ITEMS - 1), ITEMS + 1);
            OK(clReleaseEvent(event) | clReleaseKernel(kernel) | clReleaseProgram(program));
            OK(clReleaseMemObject(buffer) | clReleaseCommandQueue(queue) | clReleaseContext(context));
            exit(0);
        }
        int outcome;
        EQUAL(waitpid(child, &outcome, 0), child);
        EQUAL(outcome, 0);
        EQUAL(read_int(buffer, ITEMS - 1), ITEMS);
    }
}

CASE(a_command_that_a_fork_cuts_off_fails_in_the_child) {
    atomic_int flag = 0;
    cl_event event = start_waiting(&flag);
    if (!fork()) {
        alarm(60);
        EQUAL(clWaitForEvents(1, &event), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
        EQUAL(read_int(counting(4), 3), 3);
        exit(0);
    }
    int outcome;
    CHECK(wait(&outcome) > 0 && outcome == 0);
    flag = 2;
    OK(clWaitForEvents(1, &event));
}
