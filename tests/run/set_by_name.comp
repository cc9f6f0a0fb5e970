// test: run --groups 1 --bind 0.1=zeros:f32:6 --save 0.1=- --set scene.lights[1].colour=1,2,3 --set turn=1,2,3,4 --set scale=2 --set SHIFT=10
// line: 2 4 6 13 0 0
// test: run --groups 1 --bind 0.1=zeros:f32:6 --save 0.1=- --set lights[1].colour.y=5 --set turn[1][0]=7 --set scale=1 --set weights=8,9
// line: 0 5 0 7 8 9
// test: run --groups 1 --bind 0.1=zeros:f32:6 --set light=1
// error: the names are SHIFT, scene.lights, scene.turn,
// test: run --groups 1 --bind 0.1=zeros:f32:6 --set lights[2].range=1
// error: the index 2 is past its 2 elements
// test: run --groups 1 --bind 0.1=zeros:f32:6 --set lights[0].colour=1,2
// error: it takes more numbers than 2
#version 450
layout(local_size_x = 1) in;
layout(constant_id = 4) const float SHIFT = 0;
struct Light { float range; vec3 colour; };
layout(binding = 0) uniform Scene { Light lights[2]; layout(row_major) mat2 turn; float weights[2]; } scene;
layout(binding = 1) buffer Out { float result[]; };
layout(push_constant) uniform Push { float scale; };
void main() {
    for (int k = 0; k < 3; k++) result[k] = scale * scene.lights[1].colour[k];
    result[3] = scene.turn[1][0] + SHIFT;
    result[4] = scene.weights[0], result[5] = scene.weights[1];
}
