// A large function with many uses stays a call, and one with few is inlined.
// build: clang+writer -O0
// test: lower --entry many --cpu x86-64-v3
// count: 1 define internal <8 x float>
// count: 40 call <8 x float> @spirl.callee
// test: lower --entry few --cpu x86-64-v3
// test: lower --entry many --cpu x86-64-v3 --plan without=keep-calls
// not: @spirl.callee
// Lanes that do not reach a call are left as they are.
// test: run --entry few --global 4 --arg zeros:f32:4 --save 0=- --plan {calls=all|without=keep-calls}
// line: 0 6 0 8
float walk(float x, global float *steps) {
    for (int k = 0; k < ((int)x & 3); k++) x += steps[get_global_id(0)];
    if (x > 100) x = sqrt(x) * x - 3 / x;
    return x > 9 ? x - 7 : x + 5;
}

#define FOUR(statement) statement statement statement statement
#define TEN(statement) FOUR(statement) FOUR(statement) statement statement

kernel void many(global float *data) {
    float x = data[get_global_id(0)];
    FOUR(TEN(x = walk(x, data);))
    data[get_global_id(0)] = x;
}

kernel void few(global float *data) {
    int i = get_global_id(0);
    if (i & 1) data[i] = walk(i, data);
}
