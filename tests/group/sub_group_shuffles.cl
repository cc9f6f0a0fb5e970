// Shuffles, Intel's block accesses, and the barrier of a sub-group.
// build: -O0 -include opencl-c.h --spirv-ext=+SPV_INTEL_subgroups
// test: run --global 64 --local 32 --arg zeros:u32:2 --arg zeros:u32:128 --save 0=- --cpu {cpus}
// test: run --global 8,8 --local 8,4 --arg zeros:u32:2 --arg zeros:u32:128 --save 0=- --width {2|32}
// line: 0 64
#include "check.h"

kernel void shuffles(global uint *report, global uint *blocks) {
    uint size = get_max_sub_group_size(), item = own_item(), first = item / size * size, lane = item - first;
    uint source = (lane * 5 + 3) % size, by = item % 2;
    int own = value_of(item);
    CHECK(sub_group_shuffle(own, source) == value_of(first + source));
    CHECK(sub_group_shuffle((double)own, source) == value_of(first + source));
    CHECK(sub_group_shuffle_xor((char)own, size - 1) == value_of(first + size - 1 - lane));
    int up = sub_group_shuffle_up(own, 1), down = sub_group_shuffle_down(own, 1);
    CHECK(lane == 0 || up == value_of(item - 1));
    CHECK(lane == size - 1 || down == value_of(item + 1));

    CHECK(all(intel_sub_group_shuffle((uint2)(item, lane), source) == (uint2)(first + source, source)));
    CHECK(intel_sub_group_shuffle_xor(own, 1) == value_of(item ^ 1));
    CHECK(intel_sub_group_shuffle_down(lane, lane + size, by + 1) == lane + by + 1);
    CHECK(intel_sub_group_shuffle_up(lane, lane + size, by + 1) == lane + size - by - 1);

    global uint *block = blocks + 2 * (32 * (get_group_id(0) + get_group_id(1)) + first);
    intel_sub_group_block_write2(block, (uint2)(lane, lane + size));
    sub_group_barrier(CLK_GLOBAL_MEM_FENCE);
    CHECK(block[2 * lane] == 2 * lane && block[2 * lane + 1] == 2 * lane + 1);
    CHECK(intel_sub_group_block_read(block + size) == lane + size);
    DONE;
}
