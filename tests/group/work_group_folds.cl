// Collectives of a work-group, in a loop so that each meets what it left behind.
// test: run --global 70 --local 35 --arg zeros:u32:2 --arg u32:2 --save 0=- --cpu {cpus}
// test: run --global 7,5,2 --local 4,3,2 --arg zeros:u32:2 --arg u32:2 --save 0=- --width {1|32}
// line: 0 70
#include "check.h"
#include "fold.h"
#define ACTIVE(item) true

kernel void folds(global uint *report, uint rounds) {
    uint item = own_item(), first = 0, end = group_items();
    for (uint round = 0; round < rounds; round++) {
        FOLDS(work_group, add, int, 0, a + b, round + value_of)
        FOLDS(work_group, min, int, INT_MAX, min(a, b), round + value_of)
        FOLDS(work_group, max, ulong, 0, max(a, b), WIDE)
        FOLDS(work_group, add, float, 0, a + b, value_of)
        FOLDS(work_group, max, double, -INFINITY, fmax(a, b), value_of)
        CHECK(!!work_group_all(item < end - round) == (round == 0));
        CHECK(!!work_group_any(item >= end - round) == (round != 0));
        size_t x = get_local_size(0) - 1, y = get_local_size(1) - 1, z = get_local_size(2) - 1;
        CHECK(work_group_broadcast(value_of(item) + round, x, y, z) == value_of(end - 1) + round);
    }
    DONE;
}
