// A string that does not end inside its object is not read, and the call returns -1.
// build: -O0
// build: -O2
// input: text.npy i8 104 105
// test: run --checked --global 1 --arg zeros:i32:6 --arg text.npy --arg i64:1099511627776 --save 0=- --width {1|16}
// line: odd hi
// line: 0 -1 -1 -1 -1 -1
#pragma clang diagnostic ignored "-Wformat"
#pragma clang diagnostic ignored "-Wformat-security"

kernel void print(global int *results, constant char *text, long far) {
    results[0] = printf("%s %.2s\n", far & 1 ? "even" : "odd", text);
    results[1] = printf("%s", text);
    results[2] = printf("%s", "literal" + far);
    results[3] = printf("%s", "literal" - far);
    results[4] = printf("%s", (constant char *)far);
    results[5] = printf(text);
}
