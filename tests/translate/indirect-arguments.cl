// A call through a pointer passes its arguments as the function takes them.
// build: -O0 --spirv-ext=+SPV_INTEL_function_pointers
// test: translate
// check: (ptr sret(%struct.Big) %tmp, ptr byval(%struct.Big) align 8 %byval-temp, i8 signext
#pragma OPENCL EXTENSION __cl_clang_function_pointers : enable
typedef struct { long parts[5]; } Big;
Big up(Big big, char by) { big.parts[0] += by; return big; }
Big down(Big big, char by) { big.parts[0] -= by; return big; }
kernel void k(global Big *all, char by) {
    Big (*step)(Big, char) = up;
    if (by) step = down;
    all[0] = step(all[1], by);
}
