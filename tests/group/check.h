// Kernels that check themselves. `report` gets the highest line whose check failed, and the number of
// work-items that reached the end.
#define CHECK(condition) atomic_max(&report[0], (condition) ? 0 : __LINE__)
#define DONE atomic_inc(&report[1])

// A value and a vote for each work-item, by its place in its group.
int value_of(uint item) { return (int)(item * 2654435761u) >> 24; }
bool takes_part(uint item) { return item % 3 != 1 && item % 7 != 0; }

uint own_item(void) {
    return (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0);
}

uint group_items(void) { return get_local_size(0) * get_local_size(1) * get_local_size(2); }
