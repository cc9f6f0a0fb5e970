// The optimiser keeps the whole interface, used or not, with its decorations.
// test: translate -O
// check: @unused = external addrspace(7) constant <2 x i32>
// check: "spirv.stage"="Fragment"
// check: !{i32 14}
// check: !{i32 30, i32 3}
// check: !{!"uvec2"}
// check: !{ptr @main, i32 9}
// test: translate
// check: !{i32 33, i32 5}
// check: !{i32 34, i32 2}
// check: !{!"gain", !"float",
// check: !{i32 35, i32 12}
#version 450
layout(early_fragment_tests) in;
layout(set = 2, binding = 5) uniform Light { vec3 direction; float gain; } light;
layout(location = 3) flat in uvec2 unused;
layout(location = 0) out float colour;
void main() { colour = light.gain; }
