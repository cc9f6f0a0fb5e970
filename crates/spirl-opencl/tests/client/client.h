// What the cases share. Each runs in a process of its own, which frees what the case leaves.
#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_ext.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CASE(name) void case_##name(void)

#define EQUAL(got, wanted) equal((long long)(got), (long long)(wanted), #got, __FILE__, __LINE__)
#define CHECK(condition) EQUAL(!!(condition), 1)
#define OK(call) EQUAL(call, CL_SUCCESS)
// For a call that stores its result in `code`.
#define MADE(call) ({ __auto_type made = (call); EQUAL(code, CL_SUCCESS); made; })
#define REFUSED(call, wanted) (EQUAL(call, 0), EQUAL(code, wanted))
// The answer to a query: INFO(cl_uint, clGetEventInfo, event, CL_EVENT_REFERENCE_COUNT).
#define INFO(type, query, ...) \
    ({ type answer; size_t size; OK(query(__VA_ARGS__, sizeof answer, &answer, &size)); \
       EQUAL(size, sizeof answer); answer; })
#define TEXT(query, ...) ({ static char text[1 << 14]; OK(query(__VA_ARGS__, sizeof text, text, NULL)); text; })
#define SET(kernel, index, value) OK(clSetKernelArg(kernel, index, sizeof(value), &(value)))
#define SIZES(...) ((const size_t[]){__VA_ARGS__})
#define NO_EVENTS 0, NULL, NULL
// OpenCL C, written in place.
#define SOURCE(...) #__VA_ARGS__

// A function of an extension.
#define EXTENSION(name) \
    ((name##_fn)clGetExtensionFunctionAddressForPlatform( \
            INFO(cl_platform_id, clGetDeviceInfo, device, CL_DEVICE_PLATFORM), #name))

extern _Thread_local cl_int code;
extern cl_device_id device;
extern cl_context context;
extern cl_command_queue queue;

void equal(long long got, long long wanted, const char *what, const char *file, int line);
cl_command_queue new_queue(cl_command_queue_properties flags);
cl_program from_source(const char *source);
// The kernel `k` of a program, which this builds.
cl_kernel build(cl_program program, const char *options);
// A buffer of `count` ints that hold 0, 1, 2 and so on.
cl_mem counting(size_t count);
int read_int(cl_mem buffer, size_t index);
// Runs a kernel whose first argument is a fresh buffer from `counting`, and returns that.
cl_mem launch(cl_kernel kernel, size_t items, const size_t *group);
const char *build_log(cl_program program);
