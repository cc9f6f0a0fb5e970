// Lanes that update one address do so at once.
// test: run --global 256 --arg zeros:u32:256 --arg zeros:u32:1 --explain --width 4 --save 1=-
// check: 1 atomic on argument 1, at one address for all lanes
// not: for each lane
// line: 32640
kernel void sum(global uint *starts, global uint *total) {
    starts[get_global_id(0)] = atomic_add(total, get_global_id(0));
}
