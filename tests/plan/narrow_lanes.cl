// Bytes that come from a word and end as floats are computed in words, and wrap as bytes do.
// input: bytes.npy u8 200 237 18 55 92 129 166 203 240 21 58 95 132 169 206 243 24 61 98 135 172 209 246 27 64 101 138 175 212 249 30 67 104 141 178 215 252 33 70 107 144 181 218 255 36 73 110 147 184 221 2 39 76 113 150 187 224 5 42 79 116 153 190 227
// test: lower --cpu x86-64-v3 --plan lanes=8 --dump-after finish
// not: sitofp <8 x i8>
// test: lower --cpu x86-64-v3 --plan 'lanes=8 without=promote-narrow' --dump-after finish
// check: sitofp <8 x i8>
// test: run --global 16 --arg zeros:i32:16 --arg bytes.npy --save 0=- --cpu {cpus}
// line: 179700 278404 380192 478896 580700 39404 141192 239896 338500 440404 538992 896 99500 201404 299992 398696
kernel void unpack(global int *out, global const uchar4 *in) {
    uchar4 q = in[get_global_id(0)];
    char low = (q.x & 15) - 8, high = (char)q.y >> 3;
    uchar sum = q.z + q.w;
    out[get_global_id(0)] = (float)low + 100 * (float)high + 10000 * (float)(uchar)(sum >> 2);
}
