// One kernel for each rule of the planner. `in` holds numbers from 0 to 1, and `index` places in it.
#define KERNEL(name) \
    kernel void name(global float *out, global const float *in, global const int *index, int n)
#define X ((int)get_global_id(0))
#define Y ((int)get_global_id(1))

KERNEL(lanes_along_y) { out[X * n + Y] = 2 * in[X * n + Y]; }

KERNEL(lanes_through_group) { out[Y * n + X] = exp(in[Y * n + X]) + get_local_id(0); }

// The rows end far apart, so most lanes would wait.
KERNEL(one_lane) {
    int sum = 0;
    for (int k = 0; k < index[X] % n; k++) sum += index[X * n + k];
    out[X] = sum;
}

KERNEL(parts_for_latency) {
    float value = in[X];
    for (int k = 0; k < n; k++) value = fma(value, value, 0.1f);
    out[X] = value;
}

KERNEL(parts_for_long_rounds) {
    float sum = 0;
    for (int k = 0; k < n; k++) sum += exp(log(in[X] + k) * 0.3f) * exp2(in[X] * -k) + atan(in[X] + k);
    out[X] = sum;
}

KERNEL(parts_for_lines) {
    global const uchar *bytes = (global const uchar *)index;
    int sum = 0;
    for (int k = 0; k < n; k++) sum += bytes[k * 4096 + X];
    out[X] = sum;
}

KERNEL(tile_of_rows) {
    float sum = 0;
    for (int k = 0; k < n; k++) sum += in[Y * n + k] * in[k * n + X];
    out[Y * n + X] = sum;
}

KERNEL(square_gangs) {
    float2 start = (float2)(X, Y) / 100 - (float2)(2, 1.3f), z = 0;
    int k = 0;
    for (; k < n && dot(z, z) < 4; k++) z = (float2)(z.x * z.x - z.y * z.y, 2 * z.x * z.y) + start;
    out[Y * 256 + X] = k;
}

KERNEL(interior) {
    out[Y * n + X] = in[Y * n + max(X - 1, 0)] + in[Y * n + min(X + 1, n - 1)];
}

KERNEL(full_version) { ((global uchar *)out)[X] = ((global const uchar *)index)[X] + 1; }

KERNEL(tested_stride) { out[X] = in[(uint)(X + n) % 50000]; }

KERNEL(windows) {
    uint id = get_local_id(0);
    out[X] = in[get_group_id(0) * 32 + id / 8 * 17 + id % 8];
}

KERNEL(keep_calls) {
    float value = in[X];
#define TWICE(statement) statement statement
    TWICE(TWICE(TWICE(TWICE(value = pow(value, in[X + 1]) + atan2(value, 3.0f);))))
    out[X] = value;
}

KERNEL(split_functions) {
    float value = in[X];
#define EIGHTFOLD(statement) TWICE(TWICE(TWICE(statement)))
    EIGHTFOLD(EIGHTFOLD(EIGHTFOLD(TWICE(TWICE(if (value > in[n++]) out[X + n] = value *= 0.9f;)))))
}

KERNEL(table) {
    int value = index[X];
    for (int k = 0; k < 8; k++) value = value >> 3 ^ index[value & 31];
    out[X] = value;
}

KERNEL(read_in_place) {
    struct Row { float values[64]; } copy;
#define EIGHT(at) COPY(at) COPY(at + 1) COPY(at + 2) COPY(at + 3) COPY(at + 4) COPY(at + 5) COPY(at + 6) COPY(at + 7)
#define COPY(at) copy.values[at] = in[at];
    EIGHT(0) EIGHT(8) EIGHT(16) EIGHT(24) EIGHT(32) EIGHT(40) EIGHT(48) EIGHT(56)
    out[X] = copy.values[index[X] & 63];
}

KERNEL(unroll_arrays) {
    float sums[24] = {0};
    for (int k = 0; k < n; k++)
        for (int j = 0; j < 24; j++) sums[j] += exp2(in[k * 24 + j] * in[X]);
    for (int j = 1; j < 24; j++) sums[0] *= sums[j];
    out[X] = sums[0];
}

KERNEL(select_stores) {
    float least[4] = {2, 2, 2, 2};
    for (int k = 0; k < n; k++) {
        float value = in[k * 1024 + X];
        if (value >= least[3]) continue;
        int j = 3;
        for (; j > 0 && least[j - 1] > value; j--) least[j] = least[j - 1];
        least[j] = value;
    }
    out[X] = least[0] + least[1] + least[2] + least[3];
}

#define TIMES_4(step, k) step(4 * (k)) step(4 * (k) + 1) step(4 * (k) + 2) step(4 * (k) + 3)
#define TIMES_16(step, k) \
    TIMES_4(step, 4 * (k)) TIMES_4(step, 4 * (k) + 1) TIMES_4(step, 4 * (k) + 2) TIMES_4(step, 4 * (k) + 3)
#define OPTIONAL_STEP(k) if (index[k] & 1) { out[X + (k)] += in[X + (k)]; barrier(CLK_GLOBAL_MEM_FENCE); }

KERNEL(join_barriers) { TIMES_16(OPTIONAL_STEP, 0) TIMES_16(OPTIONAL_STEP, 1) TIMES_16(OPTIONAL_STEP, 2) }

#define PASS(k) own[0] = value * 3 + 1; barrier(CLK_GLOBAL_MEM_FENCE); value = own[2]; barrier(CLK_GLOBAL_MEM_FENCE);
#define TIMES_64(step) TIMES_16(step, 0) TIMES_16(step, 1) TIMES_16(step, 2) TIMES_16(step, 3)
#define TIMES_256(step) TIMES_64(step) TIMES_64(step) TIMES_64(step) TIMES_64(step)

KERNEL(outline_regions) {
    global int *own = (global int *)out + get_global_id(0);
    int value = n;
    TIMES_256(PASS) TIMES_256(PASS)
}

KERNEL(interleave_private) {
    float kept[256], sum = 0;
    for (int k = 0; k < n; k++) kept[k] = in[k * 512 + X];
    for (int k = 0; k < n; k++) sum += kept[index[k] % n];
    out[X] = sum;
}

KERNEL(split_loops) {
    int sum = 0;
    for (int k = X; k < n; k += get_global_size(0)) sum += ((global const ushort *)index)[k];
    out[X] = sum;
}

KERNEL(unroll_rows) {
    float sum = 0;
    for (int k = 0; k < n; k++) sum += in[X * n + k];
    out[X] = sum;
}

KERNEL(interleave_groups) {
    float4 point = ((global const float4 *)in)[X];
    out[X] = dot(point, point);
}

KERNEL(whole_vectors) { ((global float8 *)out)[X] = 3 * ((global const float8 *)in)[X]; }

KERNEL(long_vectors) {
    global const uchar *bytes = (global const uchar *)in + 16 * X;
    uchar16 sum = add_sat(vload16(0, bytes), vload16(0, bytes + 1));
    vstore16(abs_diff(sum, vload16(0, bytes + 2)), X, (global uchar *)out);
}

KERNEL(jam_items) {
    float8 sum = 0, product = 1;
    for (int k = 0; k < n; k++) {
        float8 row = vload8(X, in + k * n);
        sum = sum * row + 0.5f;
        product = product * row + row;
    }
    vstore8(sum + product, X, out + Y * n);
}

KERNEL(halve_lanes) {
    ulong state[24];
    for (int k = 0; k < 24; k++) state[k] = index[X + k];
    while (n--) {
#pragma unroll
        for (int k = 0; k < 24; k++) state[k] += state[(k + 7) % 24] ^ state[(k + 13) % 24] >> 3;
    }
    out[X] = state[0];
}

KERNEL(scattered_form) {
    float4 point = ((global const float4 *)in)[index[X] / 4];
    out[X] = dot(point, point);
}

KERNEL(optimize_vectors) {
    float sum = 0;
    for (int k = 0; k < n; k++) sum += in[X + k] * sqrt(in[X]);
    out[X] = sum;
}

KERNEL(combine_atomics) { atomic_add((global int *)out, index[X]); }

KERNEL(unroll_atomics) {
    local int counts[1024];
    counts[get_local_id(0)] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_inc(&counts[index[X] & 1023]);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[X] = counts[get_local_id(0)];
}

// A part reaches each arm about every other time.
KERNEL(speculate_blocks) {
    float value = in[X];
    if (value < 0.05f) value += index[X];
    if (value > 0.95f) value += out[X];
    out[X] = value;
}

KERNEL(vectorize_loops) {
    for (int k = 0; k < n; k++) out[k] = 2 * in[k] + 1;
}

KERNEL(widen_masks) {
    uint value = index[X] + 1, steps = 0;
    for (; value != 1 && steps < n; steps++) {
        if (value & 1) {
            value = 3 * value + 1;
            if (value > 1000000) break;
        } else {
            value /= 2;
        }
    }
    out[X] = steps + value;
}

KERNEL(near) { out[X] = in[(int)(X * (n / 4.0f))]; }

KERNEL(promote_narrow) {
    uchar4 packed = ((global const uchar4 *)index)[X];
    out[X] = dot(convert_float4(packed & (uchar)15) - 8, convert_float4(packed >> (uchar)4) - 8);
}

// Barriers part each group's loads from the next's.
KERNEL(prefetch) {
    local float sums[256];
    int id = get_local_id(0);
    sums[id] = in[X];
    for (int step = 128; step > 0; step /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (id < step) sums[id] += sums[id + step];
    }
    if (id == 0) out[get_group_id(0)] = sums[0];
}
