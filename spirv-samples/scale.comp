#version 450
// Scales one buffer into another. It takes nothing but buffers, so `spirl stub` can launch it.

layout(local_size_x = 64) in;

layout(constant_id = 0) const float factor = 2.0;
layout(set = 0, binding = 0) readonly buffer Source { float source[]; };
layout(set = 0, binding = 1) writeonly buffer Target { float target[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    if (i < target.length())
        target[i] = factor * source[i];
}
