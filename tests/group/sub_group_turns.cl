// Sub-groups wait for later ones, and each work-item's values outlast the wait.
// build: clang+writer -O0
// build: clang+writer -O2
// test: run --entry {values|recursion|early_return} --global 70 --local 35 --arg zeros:u32:2 --save 0=- --cpu {cpus}
// test: run --entry {values|recursion|early_return} --global 70 --local 35 --arg zeros:u32:2 --save 0=- --width {1|4}
// line: 0 70
#include "check.h"

// The turns go from the last sub-group to the first.
uint own_turn(uint round) { return (round + 1) * get_num_sub_groups() - 1 - get_sub_group_id(); }

void take_turn(local atomic_uint *turn, uint round) {
    while (atomic_load(turn) != own_turn(round)) {}
    sub_group_barrier(CLK_LOCAL_MEM_FENCE);
    if (get_sub_group_local_id() == 0) atomic_fetch_add(turn, 1);
}

void start(local atomic_uint *turn) {
    if (own_item() == 0) atomic_init(turn, 0);
    barrier(CLK_LOCAL_MEM_FENCE);
}

kernel void values(global uint *report) {
    local atomic_uint turn;
    start(&turn);
    uint item = own_item(), rounds = 3 + get_group_id(0), first = item, second = ~item, counts[2] = {0, 0};
    uint *counter = &counts[item % 2];
    uchar3 bytes = (uchar3)(item, 1, 2);
    double sum = item;
    bool is_odd = item % 2;
    for (uint round = 0; round < rounds; round++) {
        take_turn(&turn, round);
        // Phis that read each other.
        uint before = first;
        first = second, second = before;
        // A branch without a wait, after which all lanes are together again.
        if (takes_part(item)) for (uint step = 0; step < item % 5; step++) ++*counter;
        CHECK(sub_group_reduce_add(1) == get_sub_group_size());
        bytes = bytes.yzx, sum += 0.5, is_odd = !is_odd;
    }
    CHECK(first == (rounds % 2 ? ~item : item) && second == ~first);
    CHECK(counts[item % 2] == takes_part(item) * (item % 5) * rounds && counts[1 - item % 2] == 0);
    CHECK(all(bytes == (rounds == 3 ? (uchar3)(item, 1, 2) : (uchar3)(1, 2, item))));
    CHECK(sum == item + 0.5 * rounds && is_odd == (item + rounds) % 2);
    DONE;
}

__attribute__((noinline)) uint descend(local atomic_uint *turn, uint round, uint value) {
    if (round == 3) return 0;
    take_turn(turn, round);
    return descend(turn, round + 1, value + 1) * 100 + value;
}

kernel void recursion(global uint *report) {
    local atomic_uint turn;
    start(&turn);
    CHECK(descend(&turn, 0, own_item()) == 10101 * own_item() + 20100);
    DONE;
}

// Some work-items return ahead of a barrier, which is itself ahead of the wait.
kernel void early_return(global uint *report) {
    local atomic_uint turn;
    local uint shared[35];
    start(&turn);
    uint item = own_item();
    if (item % 4 == 1 && get_sub_group_local_id() > 0) {
        DONE;
        return;
    }
    shared[item] = item + 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    uint last = shared[34];
    take_turn(&turn, 0);
    CHECK(last == 35);
    DONE;
}
