// NonSemantic.Shader.DebugInfo.100 has constants where OpenCL's set has literals.
// build: glslang -gVS
// test: translate
// check: define void @main({{.*}} !dbg
// check: #dbg_declare(ptr %
// count: 1 !DISubprogram(name: "twice",
// count: 1 !DILocalVariable(name: "doubled", {{.*}}line: 12,
// count: 1 flags: DIFlagVector
#version 450
layout(binding = 0) buffer Data { vec4 data[]; };
vec4 twice(vec4 x) {
    vec4 doubled = x + x;
    return doubled;
}
void main() { data[0] = twice(data[1]); }
