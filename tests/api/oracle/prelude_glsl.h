#extension GL_EXT_scalar_block_layout : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_shader_subgroup_extended_types_float16 : require
#extension GL_EXT_shader_subgroup_extended_types_int8 : require
#extension GL_EXT_shader_subgroup_extended_types_int16 : require
#extension GL_EXT_shader_subgroup_extended_types_int64 : require
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_clustered : require
#extension GL_KHR_shader_subgroup_quad : require
#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_KHR_shader_subgroup_shuffle_relative : require
#extension GL_KHR_shader_subgroup_vote : require

layout(local_size_x_id = 0, local_size_y_id = 1, local_size_z_id = 2) in;

#define get_global_id(axis) ulong(gl_GlobalInvocationID[axis])
#define get_global_offset(axis) ulong(0)
#define get_global_size(axis) ulong(gl_NumWorkGroups[axis] * gl_WorkGroupSize[axis])
#define get_group_id(axis) ulong(gl_WorkGroupID[axis])
#define get_local_id(axis) ulong(gl_LocalInvocationID[axis])
#define get_local_size(axis) ulong(unfolded(gl_WorkGroupSize[axis]))
#define get_max_sub_group_size() gl_SubgroupSize
#define get_sub_group_id() gl_SubgroupID
#define get_sub_group_local_id() gl_SubgroupInvocationID

#define meet() barrier()
#define popcount(a) (bitCount(uint(a)) + bitCount(uint(ulong(a) >> 32)))

// glslang folds constants in doubles, whatever their type. It does not look into a call.
#define UNFOLDED(T) T unfolded(T a) { return a; }
UNFOLDED(uint8_t) UNFOLDED(uint16_t) UNFOLDED(uint) UNFOLDED(uint64_t)

// Only a precise operation must be rounded by itself.
#define PRECISE(T) \
  T sum(T a, T b) { precise T result = a + b; return result; } \
  T difference(T a, T b) { precise T result = a - b; return result; } \
  T product(T a, T b) { precise T result = a * b; return result; } \
  T quotient(T a, T b) { precise T result = a / b; return result; }
PRECISE(float16_t) PRECISE(f16vec2) PRECISE(f16vec3) PRECISE(f16vec4)
PRECISE(float) PRECISE(vec2) PRECISE(vec3) PRECISE(vec4)
PRECISE(double) PRECISE(dvec2) PRECISE(dvec3) PRECISE(dvec4)
