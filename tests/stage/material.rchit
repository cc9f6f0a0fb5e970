// build: --target-env=vulkan1.2
// input: distances.npy f32 4 5
// input: shades.npy f32 0.5 0.25
// input: record.npy u32 6
// test: run --global 2 --events 1 --arg distances.npy --arg shades.npy --set colour=8 --arg zeros:f32:2 --arg zeros:f32:2 --arg zeros:u32:2 --arg zeros:u8:2 --arg zeros:u32:2 --arg record.npy --save 3=- --save 4=- --save 6=- --save 7=- {--width=1|--width=8|--checked}
// line: 4 5
// line: 4 2
// line: 1 1
// line: 6 6
#version 460
#extension GL_EXT_ray_tracing : require
layout(location = 0) rayPayloadInEXT float colour;
layout(location = 1) callableDataEXT float shade;
layout(shaderRecordEXT) buffer Record { uint material; };

void main() {
    shade = gl_HitTEXT;
    executeCallableEXT(material, 1);
    colour *= shade;
}
