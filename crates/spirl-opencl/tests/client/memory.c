// Buffers, shared virtual memory and images.
#include "client.h"

#include <stdint.h>

static cl_mem part(cl_mem buffer, cl_mem_flags flags, size_t origin, size_t size) {
    return clCreateSubBuffer(buffer, flags, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){origin, size}, &code);
}

CASE(a_sub_buffer_shares_its_parents_bytes) {
    cl_mem whole = counting(256), second = MADE(part(whole, CL_MEM_HOST_NO_ACCESS, 128, 512));
    REFUSED(part(whole, 0, 4, 8), CL_MISALIGNED_SUB_BUFFER_OFFSET);
    REFUSED(part(whole, 0, 128, SIZE_MAX), CL_INVALID_VALUE);
    REFUSED(part(second, 0, 0, 8), CL_INVALID_MEM_OBJECT);
    EQUAL(INFO(size_t, clGetMemObjectInfo, second, CL_MEM_OFFSET), 128);
    EQUAL(clEnqueueReadBuffer(queue, second, CL_TRUE, 0, 4, &code, NO_EVENTS), CL_INVALID_OPERATION);
    EQUAL(clEnqueueCopyBuffer(queue, whole, second, 124, 0, 8, NO_EVENTS), CL_MEM_COPY_OVERLAP);

    // The arguments overlap, so the second store must see the first.
    cl_kernel kernel = build(from_source(SOURCE(kernel void k(global int *whole, global int *part) {
        whole[32] = 5;
        part[0] += 1;
        whole[0] = whole[32];
    })), "");
    SET(kernel, 0, whole);
    SET(kernel, 1, second);
    OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, SIZES(1), NULL, NO_EVENTS));
    EQUAL(read_int(whole, 0), 6);
}

CASE(rectangles_follow_their_pitches) {
    cl_mem cube = counting(64); // 4 by 4 by 4
    int got[2][2][3] = {0};
    OK(clEnqueueReadBufferRect(queue, cube, CL_TRUE, SIZES(4, 1, 2), SIZES(4, 0, 0), SIZES(8, 2, 2), 16, 64, 12, 0, got,
            NO_EVENTS));
    CHECK(!memcmp(got, (int[]){0, 37, 38, 0, 41, 42, 0, 53, 54, 0, 57, 58}, sizeof got));
    EQUAL(clEnqueueReadBufferRect(queue, cube, CL_TRUE, SIZES(0, 0, 3), SIZES(0, 0, 0), SIZES(4, 1, 2), 16, 64, 0, 0,
            got, NO_EVENTS), CL_INVALID_VALUE);
    EQUAL(clEnqueueReadBufferRect(queue, cube, CL_TRUE, SIZES(0, 0, SIZE_MAX / 64 + 1), SIZES(0, 0, 0), SIZES(4, 1, 1),
            16, 64, 0, 0, got, NO_EVENTS), CL_INVALID_VALUE);

    // Two columns interleave and share no byte, until they are widened.
    OK(clEnqueueCopyBufferRect(queue, cube, cube, SIZES(0, 0, 0), SIZES(4, 0, 0), SIZES(4, 4, 4), 16, 64, 16, 64,
            NO_EVENTS));
    EQUAL(read_int(cube, 61), 60);
    EQUAL(clEnqueueCopyBufferRect(queue, cube, cube, SIZES(0, 0, 0), SIZES(4, 0, 0), SIZES(8, 4, 4), 16, 64, 16, 64,
            NO_EVENTS), CL_MEM_COPY_OVERLAP);
}

CASE(a_large_fill_is_seen_through_a_map) {
    enum { COUNT = 300002 };
    cl_mem buffer = counting(COUNT + 4);
    OK(clEnqueueFillBuffer(queue, buffer, (int[]){-1, -2}, 8, 8, COUNT * 4, NO_EVENTS));
    EQUAL(clEnqueueFillBuffer(queue, buffer, (int[]){-1, -2}, 8, 4, 8, NO_EVENTS), CL_INVALID_VALUE);
    int *seen = MADE(clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_READ, 4, (COUNT + 2) * 4, NO_EVENTS, &code));
    for (int i = 0; i < COUNT; i++) EQUAL(seen[i + 1], -1 - i % 2);
    CHECK(seen[0] == 1 && seen[COUNT + 1] == COUNT + 2);
    EQUAL(INFO(cl_uint, clGetMemObjectInfo, buffer, CL_MEM_MAP_COUNT), 1);
    OK(clEnqueueUnmapMemObject(queue, buffer, seen, NO_EVENTS));
    EQUAL(clEnqueueUnmapMemObject(queue, buffer, seen, NO_EVENTS), CL_INVALID_VALUE);
}

CASE(a_kernel_follows_pointers_in_shared_memory) {
    struct node { struct node *next; long value; } last = {NULL, 30};
    struct node *first = clSVMAlloc(context, CL_MEM_SVM_FINE_GRAIN_BUFFER, 2 * sizeof last, 1024);
    CHECK(first && (uintptr_t)first % 1024 == 0);
    CHECK(!clSVMAlloc(context, CL_MEM_SVM_ATOMICS, 8, 0));
    first[0] = (struct node){&first[1], 10};
    OK(clEnqueueSVMMemcpy(queue, CL_TRUE, &first[1], &(struct node){&last, 20}, sizeof last, NO_EVENTS));
    cl_kernel kernel = build(from_source(SOURCE(
        struct node { global struct node *next; long value; };
        kernel void k(global struct node *at) {
            for (; at->next; at = at->next) at->next->value += at->value;
        })), "-cl-std=CL3.0");
    OK(clSetKernelArgSVMPointer(kernel, 0, first));
    OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, SIZES(1), NULL, NO_EVENTS));
    OK(clEnqueueSVMFree(queue, 1, (void *[]){first}, NULL, NULL, NO_EVENTS));
    OK(clFinish(queue));
    EQUAL(last.value, 60);
}

static cl_mem image(cl_mem_flags flags, cl_channel_order order, cl_channel_type type, cl_image_desc shape, void *host) {
    return clCreateImage(context, flags, &(cl_image_format){order, type}, &shape, host, &code);
}

CASE(a_kernel_samples_and_writes_images) {
    float rows[2][3] = {{0, 10, -1}, {20, 30, -1}};
    cl_image_desc flat = {.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 2, .image_height = 2,
            .image_row_pitch = 12};
    cl_mem in = MADE(image(CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, CL_R, CL_FLOAT, flat, rows));
    cl_image_desc lines = {.image_type = CL_MEM_OBJECT_IMAGE1D_ARRAY, .image_width = 2, .image_array_size = 3};
    cl_mem out = MADE(image(CL_MEM_WRITE_ONLY, CL_RG, CL_SIGNED_INT16, lines, NULL));
    cl_sampler sampler = MADE(clCreateSamplerWithProperties(context,
            (cl_sampler_properties[]){CL_SAMPLER_FILTER_MODE, CL_FILTER_LINEAR, 0}, &code));
    cl_kernel kernel = build(from_source("#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n" SOURCE(
    kernel void k(read_only image2d_t in, sampler_t s, write_only image1d_array_t out) {
        int middle = read_imagef(in, s, (float2)(0.5f)).x;
        if (get_image_channel_data_type(in) != CLK_FLOAT || get_image_channel_order(out) != CLK_RG) return;
        if (convert_int(read_imageh(in, (int2)(1, 1)).x) != 30) return;
        write_imagei(out, (int2)(1, 2), (int4)(middle, get_image_array_size(out), 0, 0));
    })), "");
    EQUAL(clSetKernelArg(kernel, 0, sizeof out, &out), CL_INVALID_ARG_VALUE);
    SET(kernel, 0, in);
    SET(kernel, 1, sampler);
    SET(kernel, 2, out);
    OK(clEnqueueFillImage(queue, out, (int[]){70000, -5, 0, 0}, SIZES(0, 0, 0), SIZES(2, 3, 1), NO_EVENTS));
    OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, SIZES(1), NULL, NO_EVENTS));
    short got[4];
    OK(clEnqueueReadImage(queue, out, CL_TRUE, SIZES(1, 1, 0), SIZES(1, 2, 1), 0, 0, got, NO_EVENTS));
    CHECK(!memcmp(got, (short[]){32767, -5, 15, 3}, sizeof got));
    EQUAL(clEnqueueReadImage(queue, out, CL_TRUE, SIZES(0, 2, 0), SIZES(1, 2, 1), 0, 0, got, NO_EVENTS),
            CL_INVALID_VALUE);
}

// A fill on the host and a kernel's write are separate code, and must store the same bytes.
CASE(a_fill_stores_what_a_kernel_writes_in_every_format) {
    cl_program program = from_source(SOURCE(
        kernel void k(write_only image2d_t out, float4 colour) { write_imagef(out, (int2)(1, 0), colour); }
        kernel void i(write_only image2d_t out, int4 colour) { write_imagei(out, (int2)(1, 0), colour); }
        kernel void u(write_only image2d_t out, uint4 colour) { write_imageui(out, (int2)(1, 0), colour); }));
    cl_kernel floats = build(program, ""), ints = MADE(clCreateKernel(program, "i", &code));
    cl_kernel uints = MADE(clCreateKernel(program, "u", &code));
    cl_image_format formats[200];
    cl_uint count;
    OK(clGetSupportedImageFormats(context, CL_MEM_READ_WRITE, CL_MEM_OBJECT_IMAGE3D, 200, formats, &count));
    CHECK(count > 50 && count <= 200);
    for (cl_image_format *format = formats; format < formats + count; format++) {
        cl_channel_type type = format->image_channel_data_type;
        cl_kernel kernel = type < CL_UNSIGNED_INT8 ? ints : uints;
        if (type < CL_SIGNED_INT8 || type >= CL_HALF_FLOAT) kernel = floats;
        const void *colour = kernel == floats ? (void *)(float[]){0.3f, -0.6f, 1.5f, 0.9f} : (void *)(int[]){3, -40000,
                300, 100};
        unsigned char texels[32] __attribute__((aligned(16))) = {0};
        cl_image_desc pair = {.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 2, .image_height = 1};
        cl_mem out = MADE(image(CL_MEM_USE_HOST_PTR, format->image_channel_order, type, pair, texels));
        OK(clEnqueueFillImage(queue, out, colour, SIZES(0, 0, 0), SIZES(1, 1, 1), NO_EVENTS));
        SET(kernel, 0, out);
        OK(clSetKernelArg(kernel, 1, 16, colour));
        OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, SIZES(1), NULL, NO_EVENTS));
        OK(clFinish(queue));
        size_t bytes = INFO(size_t, clGetImageInfo, out, CL_IMAGE_ELEMENT_SIZE);
        CHECK(texels[0] | texels[1] | texels[2] | texels[3]);
        EQUAL(memcmp(texels, texels + bytes, bytes) ? format->image_channel_order << 16 | type : 0, 0);
    }
}

CASE(images_exchange_regions_with_buffers) {
    cl_mem numbers = counting(24), back = counting(2);
    cl_image_desc solid = {.image_type = CL_MEM_OBJECT_IMAGE3D, .image_width = 4, .image_height = 3, .image_depth = 2};
    cl_image_desc line = {.image_type = CL_MEM_OBJECT_IMAGE1D_BUFFER, .image_width = 2, .buffer = back};
    cl_mem cube = MADE(image(0, CL_R, CL_SIGNED_INT32, solid, NULL)),
            view = MADE(image(0, CL_R, CL_SIGNED_INT32, line, NULL));
    OK(clEnqueueCopyBufferToImage(queue, numbers, cube, 0, SIZES(0, 0, 0), SIZES(4, 3, 2), NO_EVENTS));
    OK(clEnqueueCopyImage(queue, cube, view, SIZES(2, 2, 1), SIZES(0, 0, 0), SIZES(2, 1, 1), NO_EVENTS));
    EQUAL(read_int(back, 1), 23);
    OK(clEnqueueCopyImageToBuffer(queue, cube, back, SIZES(1, 1, 0), SIZES(1, 1, 2), 0, NO_EVENTS));
    EQUAL(read_int(back, 1), 17);
    size_t row, slice;
    int *seen = MADE(clEnqueueMapImage(queue, cube, CL_TRUE, CL_MAP_READ, SIZES(1, 2, 0), SIZES(1, 1, 2), &row, &slice,
            NO_EVENTS, &code));
    CHECK(row == 16 && seen[0] == 9 && seen[slice / 4] == 21);

    cl_mem floats = MADE(image(0, CL_R, CL_FLOAT, solid, NULL));
    EQUAL(clEnqueueCopyImage(queue, cube, floats, SIZES(0, 0, 0), SIZES(0, 0, 0), SIZES(1, 1, 1), NO_EVENTS),
            CL_IMAGE_FORMAT_MISMATCH);
    REFUSED(image(0, CL_Rx, CL_FLOAT, solid, NULL), CL_IMAGE_FORMAT_NOT_SUPPORTED);
    REFUSED(image(0, CL_RGB, CL_FLOAT, solid, NULL), CL_INVALID_IMAGE_FORMAT_DESCRIPTOR);
    solid.image_depth = SIZE_MAX;
    REFUSED(image(0, CL_R, CL_FLOAT, solid, NULL), CL_INVALID_IMAGE_SIZE);
}

CASE(a_buffer_in_shared_memory_is_also_reached_through_addresses) {
    cl_kernel kernel = build(from_source(SOURCE(kernel void k(global int *a, global ulong *address) {
        a[0] = 1;
        *(global int *)*address = 2;
        a[1] = a[0];
    })), "");
    int *shared = clSVMAlloc(context, 0, 8, 0);
    cl_mem buffer = MADE(clCreateBuffer(context, CL_MEM_USE_HOST_PTR, 8, shared, &code));
    cl_mem address = MADE(clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof shared, &shared, &code));
    SET(kernel, 0, buffer);
    SET(kernel, 1, address);
    OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, SIZES(1), NULL, NO_EVENTS));
    EQUAL(read_int(buffer, 1), 2);
}

CASE(a_flat_image_lies_on_a_buffer_or_on_another_image) {
    cl_mem numbers = counting(12);
    cl_image_desc flat = {.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 3, .image_height = 3,
            .image_row_pitch = 16, .buffer = numbers};
    cl_mem first = MADE(image(0, CL_RGBA, CL_UNORM_INT8, flat, NULL));
    flat.image_height = 4;
    REFUSED(image(0, CL_RGBA, CL_UNORM_INT8, flat, NULL), CL_INVALID_IMAGE_SIZE);
    flat.image_height = 3, flat.image_row_pitch = 0, flat.buffer = first;
    REFUSED(image(0, CL_BGRA, CL_UNORM_INT8, flat, NULL), CL_INVALID_IMAGE_FORMAT_DESCRIPTOR);
    cl_mem second = MADE(image(0, CL_sRGBA, CL_UNORM_INT8, flat, NULL));
    int texel;
    OK(clEnqueueReadImage(queue, second, CL_TRUE, SIZES(1, 2, 0), SIZES(1, 1, 1), 0, 0, &texel, NO_EVENTS));
    EQUAL(texel, 9);

    cl_kernel kernel = build(from_source(SOURCE(kernel void k(global int *a, read_only image2d_t in) {
        *a = round(read_imagef(in, (int2)(2, 1)).x * 255);
    })), "");
    SET(kernel, 1, first);
    EQUAL(read_int(launch(kernel, 1, NULL), 0), 6);
}

CASE(a_sub_group_moves_blocks_of_an_image) {
    cl_kernel kernel = build(from_source(SOURCE(
        kernel __attribute__((intel_reqd_sub_group_size(4)))
        void k(global int *a, read_only image2d_t in, write_only image2d_t out) {
            uint2 rows = intel_sub_group_block_read2(in, (int2)(12, 1));
            a[get_local_id(0)] = intel_sub_group_block_read(in, (int2)(3, -5));
            intel_sub_group_block_write2(out, (int2)(-4, 2), rows);
        })), "");
    cl_image_desc flat = {.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 6, .image_height = 3};
    flat.buffer = counting(18);
    cl_mem in = MADE(image(0, CL_RGBA, CL_UNORM_INT8, flat, NULL));
    flat.buffer = counting(24);
    cl_mem out = MADE(image(0, CL_RGBA, CL_UNORM_INT8, flat, NULL));
    SET(kernel, 1, in);
    SET(kernel, 2, out);
    EQUAL(read_int(launch(kernel, 4, SIZES(4)), 2), 3 << 8);
    // The lanes read texels 9, 10, 11 and 11 again. The first lane and the second row write outside.
    for (int i = 0; i < 24; i++) EQUAL(read_int(flat.buffer, i), i == 12 ? 10 : i == 13 || i == 14 ? 11 : i);
}
