// build: --target-env=vulkan1.2
// test: translate -O
// check: global target("spirv.RayQueryKHR")
// check: __spirv_RayQueryInitializeKHR
// check: __spirv_RayQueryProceedKHR
// check: br i1
// check: call {{.*}}float {{.*}}__spirv_RayQueryGetIntersectionTKHR{{.*}}, i32 1)
// test: run --groups 1
// error: is not supported
#version 460
#extension GL_EXT_ray_query : require
layout(binding = 0) uniform accelerationStructureEXT scene;
layout(binding = 1) buffer Out { float distance; };
void main() {
    rayQueryEXT query;
    rayQueryInitializeEXT(query, scene, 0, 255, vec3(0), 0.0, vec3(0, 0, 1), 9.0);
    while (rayQueryProceedEXT(query)) {}
    distance = rayQueryGetIntersectionTEXT(query, true);
}
