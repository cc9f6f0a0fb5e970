#version 450
// One generation of Conway's Game of Life on a board whose edges wrap round.

layout(local_size_x = 16, local_size_y = 4) in;

layout(set = 0, binding = 0) readonly buffer Before { uint before[]; };
layout(set = 0, binding = 1) writeonly buffer After { uint after[]; };
layout(push_constant) uniform Board { uint width, height; };

void main() {
    uint x = gl_GlobalInvocationID.x, y = gl_GlobalInvocationID.y;
    if (x >= width || y >= height)
        return;
    uint around = 0;
    for (uint row = y + height - 1; row <= y + height + 1; row++)
        for (uint column = x + width - 1; column <= x + width + 1; column++)
            around += before[row % height * width + column % width];
    // The count includes the cell itself.
    after[y * width + x] = uint(around == 3 || (around == 4 && before[y * width + x] == 1));
}
