// Reductions and scans over whole sub-groups.
// build: -O0
// test: run --global 70 --local 35 --arg zeros:u32:2 --save 0=- --cpu {cpus}
// test: run --global 7,5,2 --local 4,3,2 --arg zeros:u32:2 --save 0=- --width {1|8}
// line: 0 70
#include "check.h"
#include "fold.h"
#define ACTIVE(item) true

kernel void folds(global uint *report) {
    uint size = get_max_sub_group_size(), item = own_item(), first = item / size * size;
    uint end = min(first + size, group_items());
    FOLDS(sub_group, add, int, 0, a + b, value_of)
    FOLDS(sub_group, min, int, INT_MAX, min(a, b), value_of)
    FOLDS(sub_group, max, long, LONG_MIN, max(a, b), WIDE)
    FOLDS(sub_group, min, ulong, ULONG_MAX, min(a, b), WIDE)
    FOLDS(sub_group, max, uint, 0, max(a, b), value_of)
    FOLDS(sub_group, add, double, 0, a + b, value_of)
    FOLDS(sub_group, min, float, INFINITY, fmin(a, b), value_of)
    FOLDS(sub_group, max, float, -INFINITY, fmax(a, b), value_of)
    CHECK(sub_group_broadcast(value_of(item), 0) == value_of(first));
    CHECK(sub_group_all(item < end) && !sub_group_all(item < end - 1));
    CHECK(sub_group_any(item == end - 1) && !sub_group_any(item == end));
    DONE;
}
