// build: --target-env=vulkan1.2
// input: places.npy f32:2x3 1 0 0 0.25 0.25 0.5
// input: corners.npy f32:2x32 4 8 16 0*29 4 8 16 0*29
// test: run --global 2 --arg places.npy --arg corners.npy --set lift=100 --arg zeros:f32:2 --save 3=- {--width=1|--width=8|--checked}
// line: 104 111
#version 450
layout(triangles) in;
layout(location = 0) in float corner[];
layout(location = 1) patch in float lift;
layout(location = 0) out float height;

void main() {
    height = dot(gl_TessCoord, vec3(corner[0], corner[1], corner[2])) + lift;
}
