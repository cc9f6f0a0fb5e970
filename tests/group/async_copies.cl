// Copies in both directions, dense and strided, of more elements than there are work-items.
// input: in.npy u16 0..72
// test: run --global {1|5|32} --arg in.npy --arg zeros:u16:40 --save 1=- --cpu {cpus}
// test: run --global 3,2 --arg in.npy --arg zeros:u16:40 --save 1=- --width {1|4}
// line: 1 0 4 0 7 0 10 0 13 0 16 0 19 0 22 0 25 0 28 0 48 49 50 51 52 53 54 55 56 57 58 59 0 0 0 0 0 0 0 0
kernel void copy(global const ushort *in, global ushort *out) {
    local ushort thirds[10];
    local ushort4 quads[3];
    prefetch(in, 72);
    event_t events[2] = {
        async_work_group_strided_copy(thirds, in + 1, 10, 3, 0),
        async_work_group_copy(quads, (global const ushort4 *)in + 12, 3, 0),
    };
    wait_group_events(2, events);
    event_t both = async_work_group_strided_copy(out, thirds, 10, 2, 0);
    both = async_work_group_copy((global ushort4 *)out + 5, quads, 3, both);
    wait_group_events(1, &both);
}
