// Bytes and shorts at unrelated places are gathered as words, which stay within the data.
// input: bytes.npy u8 0..23
// input: shorts.npy u16 1000..1023
// input: at.npy i32 17 0 5 2 11 3 16 9
// test: run --entry bytes --global 8 --arg bytes.npy --arg at.npy --save 1=- --width {1|4|8} --cpu {cpus}
// line: 17182122 10405 5060910 2030607 11121516 3040708 16172021 9101314
kernel void bytes(global const uchar *data, global int *at) {
  global const uchar *p = data + at[get_global_id(0)];
  at[get_global_id(0)] = p[0] * 1000000 + p[1] * 10000 + p[4] * 100 + p[5];
}

// test: run --entry shorts --global 8 --arg shorts.npy --arg at.npy --save 1=- --width {1|4|8} --cpu {cpus}
// line: 1022 1005 1010 1007 1016 1008 1021 1014
kernel void shorts(global const ushort *data, global int *at) {
  at[get_global_id(0)] = data[at[get_global_id(0)] + 5];
}
