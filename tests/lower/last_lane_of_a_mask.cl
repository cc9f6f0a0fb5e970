// The mask of a strided store is made of single lanes of a comparison of bytes, whose register has
// more lanes than the vector. The words around each stored short must stay as they were.
// input: words.npy u32 7*36
// input: keys.npy u8 1 1 2 1 1 2 1 1
// test: run --global 8 --local 8 --width 8 --arg words.npy --arg keys.npy --save 0=- --cpu {cpus}
// line: 1 7 7 7 1 7 7 7 7 7 7 7 1 7 7 7 1 7 7 7 7 7 7 7 1 7 7 7 1 7 7 7 7 7 7 7
kernel void sparse(global uint *words, global uchar *keys) {
  int i = get_local_id(0);
  uchar key = keys[i];
  for (int round = 0; round < keys[0]; round++)
    if (key != 2) ((global ushort *)words)[8 * i + round] = key;
}
