// Each live lane prints its own values, in the order of the work-items.
// test: run --global 7 --local 7 --threads 1 --width {1|4|16}
// count: 4 item
// line: item 1 odd 0.5 1,-1 4294967296
// line: item 2 even 1.0 2,-2 8589934592
// line: item 4 even 2.0 4,-4 17179869184
// line: item 5 odd 2.5 5,-5 21474836480
kernel void print(void) {
    int id = get_local_id(0);
    if (id % 3 != 0) {
        printf("item %d %s %.1f %v2hld %ld\n", id, id & 1 ? "odd" : "even", id / 2.0f, (int2)(id, -id), (long)id << 32);
    }
}
