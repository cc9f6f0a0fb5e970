// The reference is 0.5, halfway between texels of 0.25 and 0.75, and then on the border.
// input: depths.npy f32 0.25 0.75
// test: render --size 1x1 --bind 0.0=depths.npy --bind 0.0=sampler:linear,clamp,compare=less -o -
// line: 0.5 0 1 0
// test: render --size 1x1 --bind 0.0=depths.npy --bind 0.0=sampler:linear,clamp,compare=greater-or-equal,border=white -o -
// line: 0.5 1 0 0
// test: render --size 1x1 --bind 0.0=depths.npy --bind 0.0=sampler:nearest,clamp,compare=not-equal -o -
// line: 1 1 1 1
#version 450
layout(binding = 0) uniform sampler1DShadow depths;
layout(location = 0) out vec4 lit;
float at(float place) { return texture(depths, vec3(place, 0, 0.5)); }
void main() { lit = vec4(at(0.5), at(0.25), at(0.75), at(9)); }
