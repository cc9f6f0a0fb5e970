// test: run --groups 1 --bind 0.0=zeros:u32:1 --save 0.0=-
// line: 1
#version 450
#extension GL_EXT_shader_realtime_clock : require
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
layout(binding = 0) coherent buffer Out { uint has_advanced; };

void main() {
    uint64_t start = clockRealtimeEXT();
    for (int i = 0; i < 1000000 && has_advanced == 0; i++) has_advanced = uint(clockRealtimeEXT() > start);
}
