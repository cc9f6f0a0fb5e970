#version 450
// A map of an invented coast. Derivatives light the slopes and keep each contour one pixel wide.

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 colour;

float random(ivec2 corner) {
    uint bits = uint(corner.x) * 0x9E3779B1u ^ uint(corner.y) * 0x85EBCA77u;
    bits = (bits ^ bits >> 15) * 0x2C1B3C6Du;
    return float((bits ^ bits >> 12) & 0xFFFFu) / 65535.0;
}

float noise(vec2 point) {
    ivec2 cell = ivec2(floor(point));
    vec2 t = smoothstep(0.0, 1.0, fract(point));
    return mix(mix(random(cell), random(cell + ivec2(1, 0)), t.x),
               mix(random(cell + ivec2(0, 1)), random(cell + ivec2(1, 1)), t.x), t.y);
}

float elevation(vec2 point) {
    const mat2 turn = mat2(1.6, 1.2, -1.2, 1.6);
    float sum = 0.0;
    for (float weight = 0.55; weight > 0.02; weight *= 0.45) {
        sum += weight * noise(point);
        point = turn * point + 7.0;
    }
    return sum - 0.44;
}

void main() {
    vec2 pixel = fwidth(uv);
    float height = elevation(3.0 * uv * vec2(pixel.y / pixel.x, 1.0) + 11.0);

    vec3 sea = mix(vec3(0.62, 0.80, 0.86), vec3(0.13, 0.30, 0.50), smoothstep(0.0, 0.3, -height));
    vec3 land = mix(vec3(0.55, 0.70, 0.45), vec3(0.93, 0.83, 0.62), smoothstep(0.0, 0.25, height));
    land = mix(land, vec3(0.98), smoothstep(0.3, 0.45, height));
    vec3 normal = normalize(vec3(-dFdx(height), -dFdy(height), 3.5 * pixel.y));
    land *= 0.55 + 0.55 * dot(normal, normalize(vec3(-1.0, -1.0, 1.4)));

    float level = 25.0 * height;
    float line = 1.0 - min(abs(level - round(level)) / max(fwidth(level), 1e-4), 1.0);
    colour = vec4((height < 0.0 ? sea : land) * (1.0 - line * (abs(level) < 0.5 ? 0.7 : 0.25)), 1.0);
}
