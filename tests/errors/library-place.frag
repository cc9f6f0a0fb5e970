// A built-in that cannot run is refused with its instruction and its line.
// build: -g
// test: lower
// error: OpImageSparseSampleImplicitLod at word
// check: is not supported
// check: library-place.frag:12
#version 450
#extension GL_ARB_sparse_texture2 : require
layout(binding = 0) uniform sampler2D picture;
layout(location = 0) out vec4 colour;
void main() {
  sparseTextureARB(picture, vec2(0.5), colour);
}
