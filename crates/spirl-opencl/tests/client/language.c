// What the device says that OpenCL C can do, and the built-ins that clang writes wrongly as SPIR-V.
#define _GNU_SOURCE
#include "client.h"

#include <fenv.h>
#include <limits.h>

// Runs a kernel that leaves 0 in each work-item's place, or else the number of the claim that failed.
static cl_kernel holds(const char *source, const char *standard, size_t items, size_t group) {
    const char *parts[] = {"#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"
                           "#define CLAIM(number, condition) if (!(condition)) failed = number;\n"
                           "#define BEGIN kernel void k(global int *a) { int id = a[get_global_id(0)], failed = 0;\n"
                           "#define END a[get_global_id(0)] = failed; }\n", source};
    cl_kernel kernel = build(MADE(clCreateProgramWithSource(context, 2, parts, NULL, &code)), standard);
    cl_mem results = launch(kernel, items, &group);
    for (size_t i = 0; i < items; i++) EQUAL(read_int(results, i), 0);
    return kernel;
}

CASE(each_reported_extension_and_feature_is_a_macro) {
    EQUAL(INFO(cl_uint, clGetDeviceInfo, device, CL_DEVICE_OPENCL_C_NUMERIC_VERSION_KHR), CL_MAKE_VERSION(1, 2, 0));
    static char source[1 << 14];
    cl_name_version names[100];
    size_t size;
    for (cl_device_info *list = (cl_device_info[]){CL_DEVICE_EXTENSIONS_WITH_VERSION, CL_DEVICE_OPENCL_C_FEATURES,
            0}; *list; list++) {
        OK(clGetDeviceInfo(device, *list, sizeof names, names, &size));
        for (cl_name_version *each = names; each < names + size / sizeof *names; each++)
            sprintf(source + strlen(source), "#ifndef %s\n#error %s\n#endif\n", each->name, each->name);
    }
    strcat(source, "#if defined __opencl_c_pipes || defined cl_khr_mipmap_image || __OPENCL_VERSION__ != 300\n"
                   "#error\n#endif\n");
    OK(clBuildProgram(from_source(source), 0, NULL, "-cl-std=CL3.0", NULL, NULL));
}

CASE(built_ins_that_clang_writes_wrongly_work) {
    holds(SOURCE(BEGIN
        local int shared[8], count;
        int4 signs = (int4)(1, 2, 3, id - 4);
        CLAIM(1, any(signs) == (id < 4) && all(signs | (int4)(INT_MIN, INT_MIN, INT_MIN, 0)) == (id < 4))
        CLAIM(2, any(id - 4) == (id < 4) && all((char)(id - 4)) == (id < 4))
        CLAIM(3, ldexp((float4)(3), id).w == 3 << id)
        count = 0;
        event_t copied = async_work_group_copy(shared, a, 8, 0);
        wait_group_events(1, &copied);
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
        CLAIM(4, shared[7 - id] == 7 - id)
        atomic_inc(&count);
        atomic_min(&shared[0], 0);
        mem_fence(CLK_LOCAL_MEM_FENCE);
        barrier(CLK_LOCAL_MEM_FENCE);
        CLAIM(5, count == 8)
        CLAIM(6, convert_int2_rtp((float2)(id + 0.25f)).y == id + 1 && convert_uchar_sat(id - 9.0) == 0)
        CLAIM(7, convert_half_rtp(2049 + (id & 8)) == 2050 && convert_half2_rtz((double2)(id + 1e9)).y == HALF_MAX)
        CLAIM(8, convert_half((uchar)(200 + id)) == 200 + id && convert_half((char)-id) == -id)
        float4 whole, fraction = fract((float4)(id + 0.25f), &whole);
        int2 exponent;
        CLAIM(9, whole.w == id && fraction.w == 0.25f && frexp((float2)(1 << id),
                &exponent).y == 0.5f && exponent.y == id + 1)
    END), "", 8, 8);
}

// The value in a type: 0 is char, 1 uchar, 2 short and so on.
static __int128 wrapped(__int128 value, int type) {
    int unused = 128 - (8 << type / 2);
    unsigned __int128 top = (unsigned __int128)value << unused;
    return type % 2 ? (__int128)(top >> unused) : (__int128)top >> unused;
}

// The host computes each answer, with every pair of types, on the edges of all their ranges.
CASE(conversions_between_integers_keep_their_sign) {
    static const char *TYPES[] = {"char", "uchar", "short", "ushort", "int", "uint", "long", "ulong"};
    static const long INPUTS[] = {5, -1, 200, -129, 40000, -40000, 3000000000, -3000000000, 1L << 40, LONG_MIN};
    static char source[1 << 14] = "kernel void k(global long *in, global long *out) {\n"
                                  "long x = in[get_global_id(0)]; out += 192 * get_global_id(0);\n";
    for (int from = 0; from < 8; from++)
        for (int to = 0; to < 8; to++)
            sprintf(source + strlen(source),
                    "*out++ = convert_%2$s((%1$s)x); *out++ = convert_%2$s_sat_rtp((%1$s)x);"
                    "*out++ = convert_%2$s3_sat((%1$s3)((%1$s)x)).z;\n", TYPES[from], TYPES[to]);
    cl_kernel kernel = build(from_source(strcat(source, "}")), "-Werror");
    static long got[10][8][8][3];
    OK(clSetKernelArgSVMPointer(kernel, 0, INPUTS));
    OK(clSetKernelArgSVMPointer(kernel, 1, got));
    OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, SIZES(10), NULL, NO_EVENTS));
    OK(clFinish(queue));
    for (int each = 0; each < 640; each++) {
        int input = each / 64, from = each / 8 % 8, to = each % 8;
        __int128 value = wrapped(INPUTS[input], from), most = ((__int128)1 << ((8 << to / 2) - !(to % 2))) - 1;
        __int128 least = to % 2 ? 0 : -most - 1, clamped = value < least ? least : value > most ? most : value;
        EQUAL(got[input][from][to][0], wrapped(value, to));
        EQUAL(got[input][from][to][1], clamped);
        EQUAL(got[input][from][to][2], clamped);
    }
}

CASE(the_corners_of_c_work) {
    holds(SOURCE(
        typedef struct __attribute__((packed)) { char tag; long value; } Packed;
        typedef struct { char tag; int wide __attribute__((aligned(32))); float3 three; } Padded;
        typedef union { uint word; uchar bytes[4]; float real; } Pun;
        constant Packed TABLE[] = {{1, -5}, {2, 1L << 40}};
        constant char *constant NAMES[] = {"no", "yes"};
        inline Padded padded(int id) { return (Padded){.wide = id, .three = 2}; }
        static long pick(long x) { switch (x) { case 1L << 33: return 1; case -1: return 2; default: return 3; } }
        kernel void inner(global int *a) { a[get_global_id(0)] = 9; }
        BEGIN
        Packed copy = TABLE[id & 1];
        CLAIM(1, copy.value == (id & 1 ? 1L << 40 : -5) && NAMES[id & 1][1] == "oe"[id & 1])
        Padded pair[2] = {padded(id), padded(-id)};
        CLAIM(2, pair[1].wide == -id && pair[id & 1].three.z == 2 && (char *)&pair[1].wide - (char *)pair == 96)
        Pun pun = {.real = 1 + id / 8};
        CLAIM(3, pun.bytes[3] == 0x3F && pick((long)id << 33) == (id == 1 ? 1 : 3) && pick(id - 1) == (id ? 3 : 2))
        int zeros[40] = {0}, *end = zeros + id, *none = 0, steps = 0;
        again: if (end-- > zeros) { steps++; goto again; }
        CLAIM(4, steps == id && zeros[id + 20] == 0 && !none)
        bool flags[2] = {id, !id};
        int4 mask = (int4)(0, id, 1, 0), chosen = mask && !mask.wzyx.xxxx ? (int4)(7) : (int4)(8);
        CLAIM(5, flags[0] + flags[1] == 1 && chosen.y == (id ? 7 : 8) && chosen.x == 8)
        long wide = (long)id << 32 | 0x1F0;
        long16 many = wide;
        CLAIM(6, (uchar)many.sf + 0 == 0xF0 && (char)wide == -16 && (ushort)wide >> 4 == 31 && (size_t)&many % 128 == 0)
        inner(a);
        CLAIM(7, a[id] == 9 && get_global_size(id + 3) == 1 && get_group_id(id + 3) == 0)
    END), "", 8, 8);
}

CASE(halves_doubles_and_wide_atomics_work) {
    holds(SOURCE(BEGIN
        local long total;
        total = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        atom_add(&total, (long)id << 33);
        barrier(CLK_LOCAL_MEM_FENCE);
        CLAIM(1, total == 28L << 33)
        half8 halves = (half8)(0, 1, 2, 3, 4, 5, 6, 7);
        CLAIM(2, vloada_half3(id & 1, (half *)&halves).z == (id & 1 ? 6 : 2))
        CLAIM(3, (half)2048 + (half)(id & 1) == (half)2048)
        CLAIM(4, sqrt((double)id * id) + 0x1p-40 - id == 0x1p-40)
    END), "", 8, 8);
}

CASE(opencl_c_3_works) {
    holds(SOURCE(
        global int limit = 21;
        int fetch(int *anywhere) { return *anywhere; }
        BEGIN
        local atomic_int count;
        int own = get_local_id(0), size = get_local_size(0), expected = 0;
        CLAIM(1, size == (id < 16 ? 8 : 5) && get_enqueued_local_size(0) == 8)
        CLAIM(2, fetch(id & 1 ? (int *)&limit : (int *)&own) == (id & 1 ? 21 : own))
        CLAIM(3, work_group_reduce_add(own) == size * (size - 1) / 2)
        CLAIM(4, work_group_scan_exclusive_add(1) == own && work_group_broadcast(id, 1) == id - own + 1)
        CLAIM(5, work_group_any(own == 2) && !work_group_all(own == 2))
        if (own == 0) atomic_init(&count, 0);
        work_group_barrier(CLK_LOCAL_MEM_FENCE);
        int won = atomic_compare_exchange_strong(&count, &expected, 1);
        CLAIM(6, work_group_reduce_add(won) == 1 && expected == !won)
        atomic_fetch_add_explicit(&count, 2, memory_order_acq_rel, memory_scope_work_group);
        atomic_work_item_fence(CLK_LOCAL_MEM_FENCE, memory_order_seq_cst, memory_scope_work_group);
        work_group_barrier(CLK_LOCAL_MEM_FENCE);
        atomic_fetch_max(&count, 1);
        CLAIM(7, atomic_load(&count) == 1 + 2 * size)
        CLAIM(8, to_global((int *)&limit) && !to_local((int *)&own))
        CLAIM(9, get_global_linear_id() == id && get_local_linear_id() == own && ctz(id | 64) <= 6)
    local atomic_float real;
        float guess = 0;
        if (own == 0) atomic_init(&real, 0);
        work_group_barrier(CLK_LOCAL_MEM_FENCE);
        won = atomic_compare_exchange_strong_explicit(&real, &guess, 2.5f, memory_order_relaxed, memory_order_relaxed);
        CLAIM(10, work_group_reduce_add(won) == 1 && guess == (won ? 0 : 2.5f))
        CLAIM(11, get_fence(&real) == CLK_LOCAL_MEM_FENCE)
        atomic_fetch_min_explicit(&count, -own, memory_order_relaxed);
        work_group_barrier(CLK_LOCAL_MEM_FENCE);
        CLAIM(12, atomic_load(&count) == 1 - size)
    END), "-cl-std=CL3.0", 21, 8);
}

CASE(sub_groups_work_and_are_as_the_host_is_told) {
    holds(SOURCE(BEGIN
        uint lane = get_sub_group_local_id(), size = get_sub_group_size();
        int first = id - lane;
        CLAIM(1, sub_group_reduce_add(1) == size && sub_group_scan_inclusive_add(1) == lane + 1)
        CLAIM(2, sub_group_broadcast(id, 0) == first && sub_group_all(id >= 0) && !sub_group_any(id < 0))
        CLAIM(3, sub_group_shuffle(id, size - 1) == first + size - 1 && sub_group_shuffle_xor(id, 0) == id)
        int below = sub_group_shuffle_up(id, 1);
        CLAIM(4, lane == 0 || below == id - 1)
        CLAIM(5, sub_group_ballot_bit_count(sub_group_ballot(lane & 1)) == size / 2)
        CLAIM(6, sub_group_elect() == (lane == 0) && sub_group_non_uniform_all_equal(first))
        if (lane & 1) CLAIM(7, sub_group_non_uniform_reduce_add(1) == size / 2)
        CLAIM(8, sub_group_clustered_reduce_max(id, 1) == id && sub_group_reduce_max((char)lane) == size - 1)
        sub_group_barrier(CLK_LOCAL_MEM_FENCE);
    END), "-cl-std=CL3.0", 100, 50);

    cl_kernel kernel = build(from_source(SOURCE(kernel void k(global int *a) {
        a[get_global_id(0)] = get_global_id(0) ? get_num_sub_groups() : get_max_sub_group_size();
    })), "-cl-std=CL3.0");
    size_t group = 50;
    cl_mem seen = launch(kernel, group, &group);
    EQUAL(INFO(size_t, clGetKernelSubGroupInfo, kernel, device, CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE, sizeof group,
            &group), read_int(seen, 0));
    EQUAL(INFO(size_t, clGetKernelSubGroupInfo, kernel, device, CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE, sizeof group,
            &group), read_int(seen, 1));
}

// The Rust side checks the text.
CASE(printing) {
    printf("before\n");
    launch(build(from_source(SOURCE(kernel void k(global int *a) {
        printf("%d %s %.1v2hlf\n", a[0], "and", (float2)(1.5f, 2));
    })), ""), 1, NULL);
    OK(clFinish(queue));
    printf("after\n");
}

// For gdb.
CASE(debugging) {
    const char *source = "#line 1 \"k.cl\"\n"
                         "kernel void k(global int *a) {\n"
                         "    int id = get_global_id(0), square = id * id;\n"
                         "    a[id] = square;\n"
                         "}";
    EQUAL(read_int(launch(build(from_source(source), "-g -cl-opt-disable"), 4, NULL), 3), 9);
}

CASE(an_initialiser_may_hold_an_address_with_an_offset) {
    cl_kernel kernel = build(from_source(SOURCE(
        constant int table[4] = {1, 2, 3, 4};
        constant struct { int a; char b, c, d, e; } record = {1, 5, 6, 7, 8};
        constant char rows[2][4] = {"abc", "def"};
        constant int *constant second = &table[1], *constant some[3] = {table, table + 2, table + 4};
        constant char *constant member = &record.b, *constant letter = &rows[1][1];
        kernel void k(global int *a) {
            constant int *own[2] = {&table[3], &table[2]};
            a[0] = *second, a[1] = *some[1], a[2] = some[2] - some[0], a[3] = *member, a[4] = *letter;
            a[5] = *own[0] * 10 + *own[1];
        })), "");
    cl_mem buffer = launch(kernel, 6, NULL);
    const int expected[] = {2, 3, 4, 5, 'e', 43};
    for (int i = 0; i < 6; i++) EQUAL(read_int(buffer, i), expected[i]);
}

CASE(the_applications_float_mode_does_not_reach_a_kernel) {
    OK(fesetround(FE_TOWARDZERO));
    feenableexcept(FE_INVALID | FE_DIVBYZERO); // Not every CPU can trap.
    cl_kernel kernel = build(from_source(SOURCE(kernel void k(global int *a) {
        double folded = 2, run = a[2];
        a[0] = as_ulong(sqrt(folded)) == 0x3ff6a09e667f3bcd && isnan(sqrt(-folded));
        a[1] = as_ulong(sqrt(run)) == 0x3ff6a09e667f3bcd && isnan(sqrt(-run));
    })), "");
    cl_mem buffer = counting(3);
    SET(kernel, 0, buffer);
    OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, SIZES(1), NULL, NO_EVENTS));
    CHECK(read_int(buffer, 0) == 1 && read_int(buffer, 1) == 1 && fegetround() == FE_TOWARDZERO);
}

CASE(sub_groups_are_declared_in_every_version_and_have_each_listed_size) {
    size_t sizes[8], bytes;
    OK(clGetDeviceInfo(device, CL_DEVICE_SUB_GROUP_SIZES_INTEL, sizeof sizes, sizes, &bytes));
    CHECK(bytes >= 3 * sizeof *sizes);
    for (size_t i = 0; i < bytes / sizeof *sizes; i++) {
        char options[99];
        sprintf(options, "-Werror -cl-std=CL%s -DN=%zu", (char *[]){"1.2", "2.0", "3.0"}[i % 3], sizes[i]);
        holds(SOURCE(__attribute__((intel_reqd_sub_group_size(N))) BEGIN
            int lane = get_sub_group_local_id();
            CLAIM(1, get_max_sub_group_size() == N && sub_group_reduce_add(1) == N)
            CLAIM(2, intel_sub_group_shuffle((float4)id, N - 1 - lane).w == (id ^ (N - 1)))
            CLAIM(3, intel_sub_group_shuffle_down((long)lane, (long)lane + N, 3) == lane + 3)
            CLAIM(4, intel_sub_group_shuffle_up(lane - N, lane, 3) == lane - 3)
            CLAIM(5, intel_sub_group_shuffle_xor((double)id, 1) == (id ^ 1))
            CLAIM(6, intel_sub_group_block_read((global uint *)a + id - lane) == id)
        END), options, 128, 64);
    }
}

CASE(float_atomics_dot_products_and_bit_fields_work) {
    holds(SOURCE(BEGIN
        local atomic_float sum;
        local atomic_double least;
        if (id == 0) atomic_init(&sum, 0.5f), atomic_init(&least, 9.0);
        barrier(CLK_LOCAL_MEM_FENCE);
        atomic_fetch_add(&sum, (float)id);
        atomic_fetch_min(&least, id - 2.5);
        barrier(CLK_LOCAL_MEM_FENCE);
        CLAIM(1, atomic_load(&sum) == 28.5f && atomic_load(&least) == -2.5)
        CLAIM(2, dot((uchar4)(id, 2, 3, 255), (char4)(1, 1, 1, -1)) == id - 250)
        CLAIM(3, dot_acc_sat_4x8packed_uu_uint(id, 1, UINT_MAX - 3) == (id < 3 ? UINT_MAX - 3 + id : UINT_MAX))
        CLAIM(4, bitfield_insert(0xFFFu, (uint)id, 4, 4) == (0xF0F | id << 4))
        CLAIM(5, bitfield_extract_signed(id << 2, 2, 3) == (id < 4 ? id : id - 8))
    END), "-cl-std=CL3.0", 8, 8);
}

CASE(integer_dot_products_need_no_later_standard) {
    holds(SOURCE(BEGIN
        CLAIM(1, dot((uchar4)(id, 2, 3, 255), (char4)(1, 1, 1, -1)) == id - 250)
        CLAIM(2, dot_4x8packed_uu_uint(0x0200 | id, 0x0301) == id + 6)
    END), "", 8, 8);
}

CASE(a_sub_group_may_wait_for_a_later_one) {
    // The turn passes from the last sub-group to the first, twice, while lanes wait at different places.
    holds(SOURCE(__attribute__((intel_reqd_sub_group_size(8))) BEGIN
        local atomic_int turn;
        local int seen[5];
        int own = get_sub_group_id(), lane = get_sub_group_local_id(), count = get_num_sub_groups();
        if (get_local_id(0) == 0) atomic_init(&turn, 0);
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int round = 0; round < 2; round++) {
            int wanted = round * count + count - 1 - own, sum = 0;
            if (lane == 1) {
                while (atomic_load(&turn) != wanted) {}
                seen[own] = wanted;
            }
            for (int i = 0; i < lane; i++) sum += id;
            sub_group_barrier(CLK_LOCAL_MEM_FENCE);
            CLAIM(1, seen[own] == wanted && sum == lane * id)
            CLAIM(2, sub_group_reduce_add(1) == get_sub_group_size())
            if (lane == 0) atomic_fetch_add(&turn, 1);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        CLAIM(3, atomic_load(&turn) == 2 * count)
        CLAIM(4, work_group_scan_exclusive_add(1) == get_local_id(0))
    END), "-cl-std=CL3.0", 70, 35);
}
