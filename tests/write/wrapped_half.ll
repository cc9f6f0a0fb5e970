; SYCL's half is a class, which C++ passes to a built-in and back through memory.
; build: writer
; test: spirv-dis
; check: OpGroupNonUniformShuffle %half
target triple = "spir64-unknown-unknown"
%wrapper = type { half }
declare spir_func void @_Z30__spirv_GroupNonUniformShuffleI1HET_jS1_j(ptr sret(%wrapper), i32, ptr byval(%wrapper), i32)
define spir_func void @f(ptr %to, ptr %from) {
  call spir_func void @_Z30__spirv_GroupNonUniformShuffleI1HET_jS1_j(ptr sret(%wrapper) %to, i32 3, ptr byval(%wrapper) %from, i32 1)
  ret void
}
