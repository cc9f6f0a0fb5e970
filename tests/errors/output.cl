// A slip of the hand must not replace a module with its IR.
// test: translate -o module.spv
// usage: only --link writes SPIR-V
kernel void nothing(void) {}
