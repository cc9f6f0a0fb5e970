// A store to a constant place in a private array leaves the lanes alone that do not make it.
// test: run --global 11 --arg zeros:i32:11 --arg i32:1 --save 0=- --plan 'lanes=4 without=unroll-arrays,select-stores' --cpu {cpus}
// line: 0 11 22 31 42 51 -6 71 82 91 102
kernel void k(global int *out, int shift) {
    int x = get_global_id(0), own[40];
    for (int at = 0; at < 40; at++) own[(at + out[x]) % 40] = 10 * x + at;
    if (x % 3 == 0) own[2] = -x;
    out[x] = own[(x + shift) % 2 + 1];
}
