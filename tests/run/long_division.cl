// The first eight operands are small enough for doubles, and some of the rest are not.
// build: clang+writer -O0
// input: a.npy i64 0 7 4503599627370495 4503599627370495 4503599627370494 4503599627370493 999999999999999 123456789012 4503599627370496 9007199254740993 -7 7 9223372036854775807 5 -9223372036854775808 9
// input: b.npy i64 3 7 1 4503599627370495 4503599627370495 3 1000000000000000 1000 3 1 2 -2 4503599627370497 4503599627370496 3 4
// test: run --global 16 --arg a.npy --arg b.npy --arg zeros:i64:16 --save 0=- --save 1=- --save 2=- {--width=1|--width=8|--plan=without=optimize-vectors}
// line: 0 1 4503599627370495 1 0 1501199875790164 0 123456789 1501199875790165 9007199254740993 -3 -3 2047 0 -3074457345618258602 2
// line: 0 0 0 0 4503599627370494 1 999999999999999 12 1 0 -1 1 4503599627368448 5 -2 1
// line: 0 7 495 495 494 493 999 12 496 993 609 7 807 5 808 9
kernel void k(global long *a, global long *b, global long *c) {
    size_t i = get_global_id(0);
    long x = a[i], y = b[i];
    a[i] = x / y;
    b[i] = x % y;
    c[i] = (ulong)x % 1000;
}
