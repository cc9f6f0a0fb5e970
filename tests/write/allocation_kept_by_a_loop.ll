; Each round reads the memory of the one before, so each needs its own.
; test: translate -o out.spv
; error: SPV_INTEL_variable_length_array, which is not allowed
target triple = "spir64-unknown-unknown"
define spir_func void @f(ptr %first) {
entry:
  br label %loop
loop:
  %earlier = phi ptr [ %first, %entry ], [ %place, %loop ]
  %place = alloca i32
  store i32 1, ptr %place
  %value = load i32, ptr %earlier
  store i32 %value, ptr %place
  br label %loop
}
