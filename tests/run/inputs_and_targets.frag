// test: render --size 2x1 --set normal=0,0.5,1 --set weight=3 -o 2=-
// line: 0 1.5 3 1
// line: 0 1.5 3 1
// test: render --size 2x1 --set normal=0,0.5,1 --set weight=3 -o 0=albedo.npy -o depth=-
// line: 0.125 0.375
// test: render --size 2x1 --set normal=0,0.5,1 -o -
// error: the input "weight" has not been given a value
// test: render --size 2x1 --set normal=0,0.5,1 --set weight=zeros:f32:2x1 -o -
// error: takes 1 x 2 records
// test: render --size 2x1 --set normal=0,0.5,1 --set weight=3 -o 3=-
// error: the shader writes no colour at location 3
#version 450
layout(location = 1) in vec3 normal;
layout(location = 2) in float weight;
layout(location = 0) out vec4 albedo;
layout(location = 1) out vec3 encoded[2];
void main() {
    albedo = vec4(1);
    encoded[0] = normal, encoded[1] = normal * weight;
    gl_FragDepth = gl_FragCoord.x / 4;
}
