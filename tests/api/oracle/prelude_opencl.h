#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL FP_CONTRACT OFF

#define bool(a) ((bool)(a))
#define meet() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#define unfolded(a) (a)

#define sum(a, b) ((a) + (b))
#define difference(a, b) ((a) - (b))
#define product(a, b) ((a) * (b))
#define quotient(a, b) ((a) / (b))

typedef struct { uint first; ushort middle[2]; uint last; } Record;
