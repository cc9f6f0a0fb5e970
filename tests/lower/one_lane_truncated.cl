// A vector of bytes with gaps between them, of which one lane is stored after a truncation.
// input: longs.npy i64 16909057 0 16909058 0 16909059 0
// test: run --global 3 --local 3 --width 4 --arg zeros:u8:12 --arg longs.npy --save 0=- --cpu {cpus}
// line: 1 0 0 0 2 0 0 0 3 0 0 0
kernel void narrow(global uchar *bytes, global const long *longs) {
  bytes[4 * get_local_id(0)] = longs[2 * get_local_id(0)];
}
