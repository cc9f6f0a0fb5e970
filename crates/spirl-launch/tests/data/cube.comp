#version 450
// Adds its coordinates to each cell, and counts the cells in another set.
#extension GL_EXT_shader_explicit_arithmetic_types : require

layout(set = 0, binding = 3) buffer Cells { int16_t cells[2][3][4]; };
layout(set = 2, binding = 0) buffer Count { uint count; };

void main() {
    uvec3 at = gl_WorkGroupID;
    cells[at.z][at.y][at.x] += int16_t(100 * at.z + 10 * at.y + at.x);
    atomicAdd(count, 1);
}
