#version 450
// What only shaders have: quads, operations on vectors, and a size that ignores the end of the group.
// test: run --groups 2 --bind 0.0=zeros:u32:2 --save 0.0=- --cpu {cpus}
// test: run --groups 2 --bind 0.0=zeros:u32:2 --save 0.0=- --width {4|32}
// line: 0 40
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_quad : require
#extension GL_KHR_shader_subgroup_vote : require
#define CHECK(condition) atomicMax(failed, (condition) ? 0 : __LINE__)

layout(local_size_x = 5, local_size_y = 4) in;
layout(binding = 0) buffer Report { uint failed, done; };

void main() {
    uint item = gl_LocalInvocationID.y * 5 + gl_LocalInvocationID.x, lane = item % gl_SubgroupSize;
    uint present = min(gl_SubgroupSize, 20 - (item - lane));
    CHECK(gl_LocalInvocationIndex == item && gl_SubgroupInvocationID == lane);
    CHECK(gl_SubgroupID == item / gl_SubgroupSize);
    CHECK(gl_NumSubgroups == (19 + gl_SubgroupSize) / gl_SubgroupSize);
    CHECK(gl_SubgroupEqMask == uvec4(1u << lane, 0, 0, 0));
    CHECK(subgroupBallot(true) == uvec4((1u << present) - 1, 0, 0, 0));
    CHECK(subgroupQuadBroadcast(item, 2) == item / 4 * 4 + 2);
    CHECK(subgroupQuadSwapHorizontal(item) == (item ^ 1));
    CHECK(subgroupQuadSwapVertical(item) == (item ^ 2));
    CHECK(subgroupQuadSwapDiagonal(vec2(item, 1)) == vec2(item ^ 3, 1));
    CHECK(subgroupAdd(uvec2(1, lane)) == uvec2(present, present * (present - 1) / 2));
    CHECK(subgroupExclusiveAdd(vec2(1, 2)) == vec2(lane, 2 * lane));
    CHECK(subgroupAllEqual(uvec2(7, item - lane)));
    CHECK(!subgroupAllEqual(uvec2(7, item)));
    atomicAdd(done, 1);
}
