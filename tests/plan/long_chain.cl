// Straight code that waits on its own results gets a second part, unless it is short.
// test: run --entry long_chain --global 64 --arg zeros:f32:64 --cpu x86-64-v3 --explain
// check: parts=2x1
// test: run --entry short_chain --global 64 --arg zeros:f32:64 --cpu x86-64-v3 --explain
// check: parts=1x1
kernel void long_chain(global float *data) {
    data[get_global_id(0)] = exp(-exp(-exp(-exp(-exp(-exp(data[get_global_id(0)]))))));
}

kernel void short_chain(global float *data) { data[get_global_id(0)] = exp(data[get_global_id(0)]); }
