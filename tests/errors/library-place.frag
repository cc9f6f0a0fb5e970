// A built-in that cannot run is refused with its instruction and its line.
// build: -g
// test: lower
// error: OpImageSampleDrefImplicitLod at word
// check: is not supported
// check: library-place.frag:12
#version 450
layout(binding = 0) uniform sampler2DShadow shadow;
layout(location = 0) out float lit;

void main() {
  lit = texture(shadow, vec3(0.5));
}
