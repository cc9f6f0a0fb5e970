// build: --target-env=vulkan1.2
// A record is one primitive. Its vertices come out in order, and the rest of its room is zero.
// input: heights.npy f32:2x2 1 2 -3 4
// test: run --global 2 --set gl_PrimitiveIDIn=10 --set height=heights.npy --arg zeros:f32:2x4 --arg zeros:u32:2 --arg zeros:u8:2x4 --save 2=- --save 3=- --save 4=- {--width=1|--width=8|--checked}
// line: 1 2 13 0
// line: -3 4 0 0
// line: 3 2
// line: 1 0 1 0
// line: 1 0 0 0
#version 450
layout(lines) in;
layout(line_strip, max_vertices = 4) out;
layout(location = 0) in float height[];
layout(location = 0) out float mark;

void main() {
    mark = height[0];
    EmitVertex();
    mark = height[1];
    EmitVertex();
    EndPrimitive();
    if (height[0] > 0) {
        mark = height[0] + height[1] + gl_PrimitiveIDIn;
        EmitVertex();
    }
}
