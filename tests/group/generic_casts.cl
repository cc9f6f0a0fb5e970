// A generic pointer tells its address space at run time, in each lane and after a barrier.
// build: -O0
// test: run --global 40 --local 20 --arg zeros:u32:2 --arg zeros:u32:40 --arg local:80 --save 0=- --width {1|4|32}
// line: 0 40
#include "check.h"

global uint kept[40];

kernel void spaces(global uint *report, global uint *buffer, local uint *passed) {
    local uint declared[20];
    uint own[3], id = get_global_id(0), item = get_local_id(0), kind = id % 5;
    uint *choices[] = {&buffer[id], &kept[id], &passed[item], &declared[item], &own[id % 3]};
    uint *pointer = choices[kind];
    *pointer = id;
    barrier(CLK_LOCAL_MEM_FENCE);
    global uint *in_global = to_global(pointer);
    local uint *in_local = to_local(pointer);
    private uint *in_private = to_private(pointer);
    CHECK(kind < 2 ? in_global && *in_global == id : !in_global);
    CHECK(kind == 2 || kind == 3 ? in_local && *in_local == id : !in_local);
    CHECK(kind == 4 ? in_private && *in_private == id : !in_private);
    CHECK(kind == 4 || get_fence(pointer) == (kind < 2 ? CLK_GLOBAL_MEM_FENCE : CLK_LOCAL_MEM_FENCE));
    DONE;
}
