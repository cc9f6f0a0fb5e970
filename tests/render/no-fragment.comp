// test: render --size 2x2 -o -
// error: the module has no Fragment shader
#version 450
void main() {}
