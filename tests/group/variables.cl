// The work-item functions, against the arguments of the launch. The last groups are partial.
// build: -O0
// test: run --global 21,5,3 --local 8,2,2 --offset 100,20,3 --arg zeros:u32:2 --arg u32:21,5,3,1 --arg u32:8,2,2,1 --arg u32:100,20,3,0 --arg u32:3 --arg zeros:u8:315 --save 0=- --cpu {cpus}
// test: run --global 63,5 --local 3,5 --arg zeros:u32:2 --arg u32:63,5,1,1 --arg u32:3,5,1,1 --arg u32:0,0,0,0 --arg u32:2 --arg zeros:u8:315 --save 0=- --width {1|4|32}
// test: run --global 315 --local 64 --offset 7 --arg zeros:u32:2 --arg u32:315,1,1,1 --arg u32:64,1,1,1 --arg u32:7,0,0,0 --arg u32:1 --arg zeros:u8:315 --save 0=-
// line: 0 315
#include "check.h"

kernel void places(global uint *report, uint4 sizes, uint4 groups, uint4 offsets, uint dimensions,
                   global uchar *visits) {
    size_t global_index = 0, local_index = 0;
    for (int axis = 3; axis >= 0; axis--) {
        size_t size = sizes[axis], group = groups[axis], place = get_global_id(axis) - offsets[axis];
        size_t own_size = min(group, size - place / group * group);
        CHECK(place < size);
        CHECK(get_global_size(axis) == size && get_global_offset(axis) == offsets[axis]);
        CHECK(get_group_id(axis) == place / group && get_local_id(axis) == place % group);
        CHECK(get_num_groups(axis) == (size + group - 1) / group);
        CHECK(get_local_size(axis) == own_size && get_enqueued_local_size(axis) == group);
        global_index = global_index * size + place;
        local_index = local_index * own_size + place % group;
    }
    CHECK(get_global_linear_id() == global_index && get_local_linear_id() == local_index);
    CHECK(get_work_dim() == dimensions);
    CHECK(visits[global_index]++ == 0);
    DONE;
}
