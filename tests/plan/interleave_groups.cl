// The components of a vector and the members of a struct move together.
// test: run --global 256 --arg zeros:f32:1024 --arg zeros:f32:768 --explain
// check: 1 strided load from argument 0, 16 bytes apart
// check: 1 strided store to argument 1, 12 bytes apart
// not: gather
// not: scatter
typedef struct { float a, b, c; } Triple;

kernel void convert(global float4 *in, global Triple *out) {
    size_t i = get_global_id(0);
    float4 v = in[i];
    out[i].a = v.x + v.w;
    out[i].b = v.y * v.z;
    out[i].c = v.z - v.x;
}
