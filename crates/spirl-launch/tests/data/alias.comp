#version 450
// Reads through one binding what it wrote through the other.

layout(binding = 0) coherent buffer First { int first[]; };
layout(binding = 1) coherent buffer Second { int second[]; };

void main() {
    first[1] = 7;
    memoryBarrierBuffer();
    second[0] = second[1] + 1;
}
