// Comes before every program, to steer clang round the faults of its SPIR-V output.
#pragma clang system_header

// Without the optimiser, a C99 inline function that is not inlined has no body.
#define inline inline __attribute__((__always_inline__))
#define __inline inline
#define __inline__ inline

// A conversion between integers takes its signedness from the wrong type, and gives wrong values.
// prelude.rs makes each `convert_` to an integer type a use of this; a float goes to the real built-in.
#define __SPIRL_CONVERT(value, real, To, Part, saturates, part, cast) ({ \
    __auto_type __from = (value); \
    typedef __typeof__(__from) __From; \
    typedef __typeof__(__from part) __Part; \
    ulong __most = __SPIRL_MOST(Part) < __SPIRL_MOST(__Part) ? __SPIRL_MOST(Part) : __SPIRL_MOST(__Part); \
    __Part __least = (Part)-1 < 0 && (__Part)-1 < 0 ? ~__most : 0; \
    (__Part)0.5f != 0 ? real(__from) : cast(saturates \
        ? __builtin_elementwise_min(__builtin_elementwise_max(__from, (__From)__least), (__From)(__Part)__most) \
        : __from, To); })
#define __SPIRL_MOST(Part) (~0UL >> (64 - 8 * sizeof(Part) + ((Part)-1 < 0)))
#define __SPIRL_CAST(value, To) ((To)(value))

// It gives SPIR-V's number for the type, and not OpenCL C's.
#define get_image_channel_data_type(image) (get_image_channel_data_type(image) % CLK_SNORM_INT8 + CLK_SNORM_INT8)

// It becomes vload_half3, whose offset counts three halves and not four.
#define vloada_half3(offset, pointer) vload_half3(0, (pointer) + 4 * (size_t)(offset))

// These two are left as imports.
#define read_imageh(...) __builtin_convertvector(read_imagef(__VA_ARGS__), half4)
#if __OPENCL_C_VERSION__ >= 200
#define get_fence(pointer) (to_local((void *)(pointer)) ? CLK_LOCAL_MEM_FENCE : CLK_GLOBAL_MEM_FENCE)

// A compare-and-exchange of floats is invalid, since it compares them with OpIEqual.
#define __SPIRL_SWAP_BITS(real, Float, Bits, object, expected, desired, ...) \
    real((volatile atomic_##Bits *)(object), (Bits *)(expected), as_##Bits((Float)(desired)), ##__VA_ARGS__)
#define __SPIRL_SWAP(real, object, expected, ...) _Generic(*(expected), \
    float: __SPIRL_SWAP_BITS(real, float, uint, object, expected, __VA_ARGS__), \
    double: __SPIRL_SWAP_BITS(real, double, ulong, object, expected, __VA_ARGS__), \
    default: real(object, expected, __VA_ARGS__))
#define atomic_compare_exchange_strong(...) __SPIRL_SWAP(atomic_compare_exchange_strong, __VA_ARGS__)
#define atomic_compare_exchange_strong_explicit(...) __SPIRL_SWAP(atomic_compare_exchange_strong_explicit, __VA_ARGS__)
#define atomic_compare_exchange_weak(...) __SPIRL_SWAP(atomic_compare_exchange_weak, __VA_ARGS__)
#define atomic_compare_exchange_weak_explicit(...) __SPIRL_SWAP(atomic_compare_exchange_weak_explicit, __VA_ARGS__)
#endif
