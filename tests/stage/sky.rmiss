// build: --target-env=vulkan1.2
// input: depths.npy i32 1 2
// test: run --global 2 --set gl_WorldRayDirectionEXT=0,0.5,1 --set payload.light=2 --arg depths.npy --arg zeros:f32:2 --arg zeros:i32:2 --save 3=- --save 4=- {--width=1|--width=8|--checked}
// line: 2.5 2.5
// line: -1 -2
#version 460
#extension GL_EXT_ray_tracing : require
struct Payload { float light; int depth; };
layout(location = 0) rayPayloadInEXT Payload payload;

void main() {
    payload.light += gl_WorldRayDirectionEXT.y;
    payload.depth = -payload.depth;
}
