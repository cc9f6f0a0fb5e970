// A slip of the hand must not replace a module with its IR.
// test: translate -o module.spv
// usage: module.spv is SPIR-V already
kernel void nothing(void) {}
