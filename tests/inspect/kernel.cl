// Local memory counts only what an entry point reaches; a struct has its natural padding.
// test: inspect
// check: model: Physical64 OpenCL
// line: Kernel tiled(global float4* out, local int* scratch, constant char* table, struct Options options)
// next: group size: 8,4,1
// line: local memory: 544 bytes
// line: Kernel plain(global long* out, read_only image2d_t image)
// count: 1 local memory
// line: imports:
// next: helper: int(int)
// line: exports:
// check: counter: int
// test: inspect --json
// check: "name": "tiled"
// check: "type": "global float4*"
// check: "local_bytes": 544

struct Options { char flag; float3 scale; };
struct __attribute__((packed)) Tight { char flag; int value; char rest[11]; };

global int counter;
int helper(int);

__attribute__((reqd_work_group_size(8, 4, 1)))
kernel void tiled(global float4 *out, local int *scratch, constant char *table, struct Options options) {
    local volatile struct Options padded[16];
    local volatile struct Tight tight[2];
    padded[*scratch].flag = options.flag;
    tight[*scratch].value = *table;
}

kernel void plain(global long *out, read_only image2d_t image) { *out = helper(counter); }
