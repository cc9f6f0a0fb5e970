// A work-item that walks along its own row: unrolled, its gathers become loads of whole rows.
// input: a.npy i32 0..1480
// input: bytes.npy u8 0..250
// test: run --entry sums --global 20 --arg a.npy --arg zeros:i32:20 --arg i32:37 --save 1=- --cpu {cpus}
// line: 666 2035 3404 4773 6142 7511 8880 10249 11618 12987 14356 15725 17094 18463 19832 21201 22570 23939 25308 26677
kernel void sums(global const int *a, global int *out, int n)
{
    int sum = 0;
    for (int j = 0; j < n; j++)
        sum += a[get_global_id(0) * n + j];
    out[get_global_id(0)] = sum;
}

// test: run --entry sums --global 32 --arg a.npy --arg zeros:i32:32 --arg i32:40 --emit - --cpu {cpus}
// not: llvm.masked.gather

// Bytes are gathered as the words around them, at every alignment and up to the buffer's end.
// test: run --entry lookup --global 20 --arg bytes.npy --arg zeros:i32:20 --save 1=- --cpu {cpus} --width 16
// line: 249 248 245 240 233 224 213 200 185 168 149 128 105 80 53 24 243 210 175 138
kernel void lookup(global const uchar *table, global int *out)
{
    uint i = get_global_id(0);
    out[i] = table[249 - i * i % 250];
}
