// Sub-groups are runs of work-items in the order of their linear local ids.
// build: -O0
// test: run --global 70 --local 35 --arg zeros:u32:2 --save 0=- --cpu {cpus}
// test: run --global 7,5,2 --local 4,3,2 --arg zeros:u32:2 --save 0=- --width {1|8}
// line: 0 70
#include "check.h"

kernel void places(global uint *report) {
    uint size = get_max_sub_group_size(), item = own_item(), lane = item % size;
    uint whole = get_enqueued_local_size(0) * get_enqueued_local_size(1) * get_enqueued_local_size(2);
    CHECK(get_sub_group_id() == item / size && get_sub_group_local_id() == lane);
    CHECK(get_sub_group_size() == min(size, group_items() - item / size * size));
    CHECK(get_num_sub_groups() == (group_items() + size - 1) / size);
    CHECK(get_enqueued_num_sub_groups() == (whole + size - 1) / size);

    uint own = 1 << lane, below = own - 1, present = (1 << size) - 1;
    CHECK(all(get_sub_group_eq_mask() == (uint4)(own, 0, 0, 0)));
    CHECK(all(get_sub_group_lt_mask() == (uint4)(below, 0, 0, 0)));
    CHECK(all(get_sub_group_le_mask() == (uint4)(below + own, 0, 0, 0)));
    CHECK(all(get_sub_group_ge_mask() == (uint4)(present - below, 0, 0, 0)));
    CHECK(all(get_sub_group_gt_mask() == (uint4)(present - below - own, 0, 0, 0)));
    DONE;
}
