// Read before every program: what clang declares only in its full header, which is slow to parse.
#pragma clang system_header

// Clang defines these only for OpenCL C 3.0, and the extension declares nothing without them.
#define __opencl_c_integer_dot_product_input_4x8bit 1
#define __opencl_c_integer_dot_product_input_4x8bit_packed 1

#define __SPIRL_FUNCTION __attribute__((__overloadable__, __convergent__))

#define __SPIRL_SHUFFLES(T)                                        \
    T __SPIRL_FUNCTION intel_sub_group_shuffle(T, uint);           \
    T __SPIRL_FUNCTION intel_sub_group_shuffle_xor(T, uint);       \
    T __SPIRL_FUNCTION intel_sub_group_shuffle_down(T, T, uint);   \
    T __SPIRL_FUNCTION intel_sub_group_shuffle_up(T, T, uint);
#define __SPIRL_VECTOR_SHUFFLES(T)                                        \
    __SPIRL_SHUFFLES(T) __SPIRL_SHUFFLES(T##2) __SPIRL_SHUFFLES(T##3)     \
    __SPIRL_SHUFFLES(T##4) __SPIRL_SHUFFLES(T##8) __SPIRL_SHUFFLES(T##16)
__SPIRL_VECTOR_SHUFFLES(int)
__SPIRL_VECTOR_SHUFFLES(uint)
__SPIRL_VECTOR_SHUFFLES(float)
__SPIRL_SHUFFLES(long)
__SPIRL_SHUFFLES(ulong)
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
__SPIRL_SHUFFLES(half)
__SPIRL_SHUFFLES(double)
#pragma OPENCL EXTENSION cl_khr_fp16 : disable
#pragma OPENCL EXTENSION cl_khr_fp64 : disable

#if __OPENCL_C_VERSION__ >= CL_VERSION_2_0
#define __SPIRL_READ_WRITE_BLOCKS(N)                                                       \
    uint##N __SPIRL_FUNCTION intel_sub_group_block_read##N(__read_write image2d_t, int2);  \
    void __SPIRL_FUNCTION intel_sub_group_block_write##N(__read_write image2d_t, int2, uint##N);
#else
#define __SPIRL_READ_WRITE_BLOCKS(N)
#endif
#define __SPIRL_BLOCKS(N)                                                                          \
    uint##N __SPIRL_FUNCTION intel_sub_group_block_read##N(const __global uint *);                 \
    uint##N __SPIRL_FUNCTION intel_sub_group_block_read##N(__read_only image2d_t, int2);           \
    void __SPIRL_FUNCTION intel_sub_group_block_write##N(__global uint *, uint##N);                \
    void __SPIRL_FUNCTION intel_sub_group_block_write##N(__write_only image2d_t, int2, uint##N);   \
    __SPIRL_READ_WRITE_BLOCKS(N)
__SPIRL_BLOCKS()
__SPIRL_BLOCKS(2)
__SPIRL_BLOCKS(4)
__SPIRL_BLOCKS(8)
