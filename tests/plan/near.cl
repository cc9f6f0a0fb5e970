// Loads whose lanes lie close together are permutes of a few registers. A test at run time finds those that do not.
// input: bytes.npy u8 3 10 17 24 31 38 45 52 59 66 73 80 87 94 101 108 115 122 129 136 143 150 157 164 171 178 185 192 199 206 213 220 227 234 241 248 4 11 18 25 32 39 46 53 60 67 74 81 88 95 102 109 116 123 130 137 144 151 158 165 172 179 186 193 200 207 214 221 228 235 242 249 5 12 19 26 33 40 47 54 61 68 75 82 89 96 103 110 117 124 131 138 145 152 159 166 173 180 187 194 201 208 215 222 229 236 243 250 6 13 20 27 34 41 48 55 62 69 76 83 90 97 104 111 118 125 132 139 146 153 160 167 174 181 188 195 202 209 216 223 230 237 244 0 7 14 21 28 35 42 49 56 63 70 77 84 91 98 105 112 119 126 133 140 147 154 161 168 175 182 189 196 203 210 217 224 231 238 245 1 8 15 22 29 36 43 50 57 64 71 78 85 92 99 106 113 120 127 134 141 148 155 162 169 176 183 190 197 204 211 218 225 232 239 246 2 9 16 23 30 37 44 51 58 65 72 79 86 93 100 107 114 121 128 135 142 149 156 163 170 177 184 191 198 205 212 219 226 233 240 247 3 10 17 24 31 38 45
// input: words.npy i32 100..300
// test: run --entry resample --global 16 --arg zeros:i32:16 --arg zeros:u8:9000 --arg f32:0.75 --explain --cpu {native|x86-64-v3}
// check: near load from argument 1
// test: run --entry resample --global 20 --arg zeros:i32:20 --arg bytes.npy --arg f32:0.75 --save 0=- --plan prefer=near --cpu {cpus}
// line: 17010003 17010003 38031024 59052045 80073066 80073066 101094087 122115108 143136129 143136129 164157150 185178171 206199192 206199192 227220213 248241234 18011004 18011004 39032025 60053046
// test: run --entry resample --global 20 --arg zeros:i32:20 --arg bytes.npy --arg f32:4.5 --save 0=- --plan prefer=near --cpu {cpus}
// line: 17010003 101094087 206199192 39032025 144137130 228221214 82075068 166159152 20013006 104097090 209202195 42035028 147140133 231224217 85078071 169162155 23016009 107100093 212205198 45038031
// test: run --entry mirror --global 32 --arg zeros:i32:32 --arg words.npy --save 0=- --plan prefer=near --cpu {cpus}
// line: 126127 124125 124125 122123 120121 120121 118119 116117 116117 114115 112113 112113 110111 108109 108109 106107 104105 104105 102103 100101 100101 100101 102103 104105 104105 106107 108109 108109 110111 112113 112113 114115
// test: run --entry blocks --global 32 --local 32 --arg zeros:i32:32 --arg zeros:u8:9000 --explain --plan prefer=near --cpu {native|x86-64-v3}
// check: near load from argument 1
// not: divergent loop
// test: run --entry blocks --global 32 --local 32 --arg zeros:i32:32 --arg bytes.npy --save 0=- --plan prefer=near --cpu {cpus}
// line: 403 613 1005 1199 1607 1785 2209 2487 1311 1594 391 601 993 1203 1595 1805 2197 2407 2799 1398 206 589 813 1191 1399 1793 1985 2395 2687 1397 194 409
kernel void resample(global int *out, global const uchar *pixels, float scale) {
    int x = get_global_id(0);
    uint3 pixel = convert_uint3(vload3((int)(x * scale), pixels));
    out[x] = pixel.x + 1000 * pixel.y + 1000000 * pixel.z;
}

// The addresses go down, and then up again.
kernel void mirror(global int *out, global const int2 *pairs) {
    int x = get_global_id(0);
    int2 pair = pairs[abs(20 - x) * 2 / 3];
    out[x] = 1000 * pair.x + pair.y;
}

// Two work-items share each block of seven bytes.
kernel void blocks(global int *out, global const uchar *bytes) {
    int id = get_local_id(0);
    float sum = 0;
    #pragma nounroll
    for (int block = id >> 1; block < 32; block += 16) {
        uchar3 packed = vload3(id & 1, bytes + 7 * block + 1);
        sum += (float)(packed.x & 15) - 8 + 100 * (float)(packed.z >> 4);
    }
    out[id] = sum;
}
