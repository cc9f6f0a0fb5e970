// A load that sees other invocations' stores stays in its loop, with its scope.
// test: translate -O
// check: load volatile i32, ptr addrspace(11) @Flag, align 4, !spirv.MemoryAccess
// check: br i1
// check: @_Z18__spirv_AtomicIAddPU4AS11iiii({{.*}}, i32 1, i32 {{[0-9]+}}, i32 3)
// check: !{i32 48, i32 2}
#version 450
#pragma use_vulkan_memory_model
#extension GL_KHR_memory_scope_semantics : require
layout(binding = 0) buffer Flag { workgroupcoherent int ready; int count; };
void main() {
    while (ready == 0) {}
    atomicAdd(count, 3, gl_ScopeDevice, gl_StorageSemanticsBuffer, gl_SemanticsAcquireRelease);
}
