// Reductions and scans over those work-items of a sub-group that took a branch.
// build: -O0
// test: run --global 70 --local 35 --arg zeros:u32:2 --save 0=- --cpu {cpus}
// test: run --global 7,5,2 --local 4,3,2 --arg zeros:u32:2 --save 0=- --width {1|8}
// line: 0 70
#include "check.h"
#include "fold.h"
#define ACTIVE takes_part
#define CLUSTER(count)                                                                    \
    if (count <= size) {                                                                  \
        int sum = 0;                                                                      \
        for (uint other = first; other < end; other++)                                    \
            sum += takes_part(other) && other / count == item / count ? value_of(other) : 0; \
        CHECK(sub_group_clustered_reduce_add(value_of(item), count) == sum);              \
    }

kernel void folds(global uint *report) {
    uint size = get_max_sub_group_size(), item = own_item(), first = item / size * size;
    uint end = min(first + size, group_items());
    if (takes_part(item)) {
        FOLDS(sub_group_non_uniform, add, uchar, 0, a + b, value_of)
        FOLDS(sub_group_non_uniform, mul, uint, 1, a * b, value_of)
        FOLDS(sub_group_non_uniform, min, char, CHAR_MAX, min(a, b), value_of)
        FOLDS(sub_group_non_uniform, max, short, SHRT_MIN, max(a, b), value_of)
        FOLDS(sub_group_non_uniform, min, ushort, USHRT_MAX, min(a, b), value_of)
        FOLDS(sub_group_non_uniform, max, ulong, 0, max(a, b), WIDE)
        FOLDS(sub_group_non_uniform, add, float, 0, a + b, value_of)
        FOLDS(sub_group_non_uniform, mul, float, 1, a * b, FACTOR)
        FOLDS(sub_group_non_uniform, min, double, INFINITY, fmin(a, b), value_of)
        FOLDS(sub_group_non_uniform, max, float, -INFINITY, fmax(a, b), value_of)
        FOLDS(sub_group_non_uniform, and, int, -1, a & b, value_of)
        FOLDS(sub_group_non_uniform, or, long, 0, a | b, WIDE)
        FOLDS(sub_group_non_uniform, xor, int, 0, a ^ b, value_of)
        FOLDS(sub_group_non_uniform, logical_and, int, 1, a & b, VOTE)
        FOLDS(sub_group_non_uniform, logical_or, int, 0, a | b, VOTE)
        FOLDS(sub_group_non_uniform, logical_xor, int, 0, a ^ b, VOTE)
        CLUSTER(1)
        CLUSTER(2)
        CLUSTER(4)
        CLUSTER(16)
    }
    DONE;
}
