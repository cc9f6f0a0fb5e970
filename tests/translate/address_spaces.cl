// --addrspace-map renumbers pointers, variables and the stack, but not OpenCL's own metadata.
// build: -O0
// test: translate --addrspace-map 0=5,4=0,1=7
// check: -A5-G7"
// check: @total = {{.*}}addrspace(7) global
// check: define spir_kernel void @k(ptr addrspace(7) align 4 %out) {{.*}}!kernel_arg_addr_space
// check: alloca i32, align 4, addrspace(5)
// check: addrspacecast ptr addrspace(5) %own to ptr
// check: = !{i32 1}
// not: addrspace(1)
// not: addrspace(4)
// test: translate --addrspace-map 1=16777216
// error: LLVM has no address space 16777216
global int total;

kernel void k(global int *out) {
    int own = total, *any = &own;
    *out = *any;
}
