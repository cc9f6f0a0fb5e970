// The offsets and strides are those of std140 and std430.
// test: inspect
// line: Fragment main()
// check: input: vec2 uv (location 1, component 2)
// check: output: uvec4 colour (location 3)
// line: resources:
// next: 0.1: Scene scene (UniformBuffer)
// next: 0.2: Lights (StorageBuffer, read-only)
// next: 1.0: sampler2DArrayShadow[4] shadows (CombinedImageSampler)
// next: 1.1: uimage3D volume (StorageImage)
// next: 1.2: textureCube sky (SampledImage)
// next: 1.3: sampler nearest (Sampler)
// next: 1.4: samplerBuffer texels (UniformTexelBuffer)
// next: 1.5: subpassInput before (InputAttachment)
// next: Push push (PushConstants)
// line: struct Scene: 112 bytes
// next: float time (offset 0)
// next: vec3 eye (offset 16)
// next: mat2x3 view (offset 32, matrix stride 16, row-major)
// next: float[2] weights (offset 80, array stride 16)
// line: struct Lights: 16 bytes
// next: uint count (offset 0)
// next: Light[] lights (offset 16, array stride 32)
// line: struct Light: 24 bytes
// next: vec3 position (offset 0)
// next: vec2 cone (offset 16)
#version 450

struct Light { vec3 position; vec2 cone; };

layout(set = 0, binding = 1) uniform Scene { float time; vec3 eye; layout(row_major) mat2x3 view; float weights[2]; } scene;
layout(set = 0, binding = 2) readonly buffer Lights { uint count; Light lights[]; };
layout(set = 1, binding = 0) uniform sampler2DArrayShadow shadows[4];
layout(set = 1, binding = 1, r32ui) uniform uimage3D volume;
layout(set = 1, binding = 2) uniform textureCube sky;
layout(set = 1, binding = 3) uniform sampler nearest;
layout(set = 1, binding = 4) uniform samplerBuffer texels;
layout(set = 1, binding = 5, input_attachment_index = 0) uniform subpassInput before;
layout(push_constant) uniform Push { uint index; } push;
layout(location = 1, component = 2) in vec2 uv;
layout(location = 3) out uvec4 colour;

void main() { colour = uvec4(uv, scene.time + lights[push.index].cone.x, count); }
