// build: -O0
// build: -O2
// test: run --global 1 --arg zeros:i32:2 --save 0=-
// line: text|-3|  2.50|1,2,3,4|ff|%
// line: 0 -1
#pragma clang diagnostic ignored "-Wformat"

kernel void print(global int *results) {
    results[0] = printf("%s|%d|%6.2f|%v4hld|%hhx|%%\n", "text", -3, 2.5f, (int4)(1, 2, 3, 4), (char)-1);
    results[1] = printf("%n", results);
}
