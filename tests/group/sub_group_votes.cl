// Votes and ballots among those work-items of a sub-group that took a branch.
// build: -O0
// test: run --global 70 --local 35 --arg zeros:u32:2 --save 0=- --cpu {cpus}
// test: run --global 7,5,2 --local 4,3,2 --arg zeros:u32:2 --save 0=- --width {1|8}
// line: 0 70
#include "check.h"

kernel void votes(global uint *report) {
    uint size = get_max_sub_group_size(), item = own_item(), first = item / size * size, lane = item - first;
    uint active = 0, odd = 0;
    for (uint other = first; other < min(first + size, group_items()); other++) {
        active |= takes_part(other) << (other - first);
        odd |= (takes_part(other) & value_of(other)) << (other - first);
    }
    if (takes_part(item)) {
        int vote = value_of(item) & 1;
        CHECK(!!sub_group_elect() == (lane == ctz(active)));
        CHECK(!!sub_group_non_uniform_any(vote) == (odd != 0));
        CHECK(!!sub_group_non_uniform_all(vote) == (odd == active));
        CHECK(!!sub_group_non_uniform_all_equal((float)vote) == (odd == 0 || odd == active));
        CHECK(sub_group_broadcast_first(value_of(item)) == value_of(first + ctz(active)));
        uint last = 31 - clz(active);
        CHECK(all(sub_group_non_uniform_broadcast((long2)(item, 5), last) == (long2)(first + last, 5)));

        uint4 ballot = sub_group_ballot(vote);
        CHECK(all(ballot == (uint4)(odd, 0, 0, 0)));
        CHECK(!!sub_group_inverse_ballot(ballot) == vote);
        CHECK(!!sub_group_ballot_bit_extract(ballot, size - 1 - lane) == (odd >> (size - 1 - lane) & 1));
        CHECK(sub_group_ballot_bit_count(ballot) == popcount(odd));
        CHECK(sub_group_ballot_bit_count((uint4)-1) == size);
        CHECK(sub_group_ballot_inclusive_scan(ballot) == popcount(odd & ((2 << lane) - 1)));
        CHECK(sub_group_ballot_exclusive_scan(ballot) == popcount(odd & ((1 << lane) - 1)));
        CHECK(odd == 0 || sub_group_ballot_find_lsb(ballot) == ctz(odd));
        CHECK(odd == 0 || sub_group_ballot_find_msb(ballot) == 31 - clz(odd));
    }
    DONE;
}
