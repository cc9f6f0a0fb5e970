// A sub-group's longs fill two registers, and each lane reads another that only memory names.
// input: values.npy i64 100..116
// input: flips.npy i32 3 0 1 2 1 1 2 2 3*8
// test: run --global 16 --local 16 --arg values.npy --arg flips.npy --save 0=- --cpu {cpus}
// line: 103 101 103 101 105 104 104 105 111 110 109 108 115 114 113 112
// They go to memory once, and not once for each lane.
// test: lower --local 16 --cpu x86-64-v3
// not: extractelement <8 x i64>
kernel void shuffle(global long *values, global const uint *flips) {
  uint id = get_local_id(0);
  values[id] = sub_group_shuffle_xor(values[id], flips[id]);
}
