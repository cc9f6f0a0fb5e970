// Inline assembly is passed on with its constraints, and does not run.
// build: --spirv-ext=+SPV_INTEL_inline_assembly
// test: translate
// check: call i32 asm sideeffect "move $0 $1", "=r,r"(i32
// check: call void asm sideeffect "", "~{memory}"()
// check: asm "pair $0 $1", "=r,=r"()
// check: call void asm sideeffect "put $0", "=*m"(ptr addrspace(1) elementtype(i32)
// test: run --global 1 --arg zeros:i32:4
// error: running inline assembly is not supported
kernel void k(global int *out) {
    int moved, low, high;
    __asm__ volatile("move %0 %1" : "=r"(moved) : "r"(out[0]));
    __asm__ volatile("" ::: "memory");
    __asm__("pair %0 %1" : "=r"(low), "=r"(high));
    __asm__ volatile("put %0" : "=m"(out[3]));
    out[1] = moved + low + high;
}
