#version 450
// Moves a vertex by two bones and projects it, with a diffuse light.

layout(set = 0, binding = 0) uniform Camera {
    layout(row_major) mat4 projection;
    vec3 light;
    float ambient;
} camera;

layout(set = 0, binding = 1) readonly buffer Skeleton { mat4x3 bones[]; };

layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in uvec2 joints;
layout(location = 3) in float blend;
layout(location = 0) out float brightness;

void main() {
    mat4x3 bone = bones[joints.x] * (1.0 - blend) + bones[joints.y] * blend;
    gl_Position = camera.projection * vec4(bone * vec4(position, 1.0), 1.0);
    brightness = camera.ambient + max(dot(mat3(bone) * normal, camera.light), 0.0);
}
