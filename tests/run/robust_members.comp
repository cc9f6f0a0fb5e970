// The buffer ends after the first member of its second element. A store there is not read back.
// input: in.npy i32 1 10 20 30 40
// test: run --groups 1 --bind 0.0=in.npy --bind 0.1=zeros:i32:6 --robust --save 0.1=- --save 0.0=- {--width=1|--width=8}
// line: 0 60 40 0 0 0
// line: 1 7 8 9 7
#version 450
layout(local_size_x = 6) in;
struct Item { int a, b, c; };
layout(binding = 0) buffer In { int one; Item items[]; };
layout(binding = 1) buffer Out { int result[]; };
void main() {
    int i = int(gl_LocalInvocationIndex);
    // The last two are at offsets that wrap round to the first element in 32 bits.
    int at = i < 4 ? i - 1 : i == 4 ? 1 << 30 : 1 << 31;
    if (i == 0) at = -1 - one;
    int sum = items[at].a + items[at].b + items[at].c;
    items[at].a = 7;
    items[at].b = 8;
    items[at].c = 9;
    result[i] = sum + (i == 1 ? 0 : items[at].c);
}
