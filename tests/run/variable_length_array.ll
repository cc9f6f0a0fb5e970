; In each of 100,000 rounds a work-item takes `n + id` integers, and gives them back. The last holds the round.
; build: writer --spirv-ext=+SPV_INTEL_variable_length_array
; test: run --global 3 --arg zeros:i32:3 --arg i32:5 --save 0=- {--width=1|--width=4|--checked}
; line: 99999 100000 100001
; test: run --global 3 --arg zeros:i32:3 --arg i32:{100000|-7} {--width=4|--checked}
; error: overflows its stack
target triple = "spir64"

define spir_kernel void @k(ptr addrspace(1) %out, i32 %n) {
entry:
  %wide_id = call spir_func i64 @_Z13get_global_idj(i32 0)
  %id = trunc i64 %wide_id to i32
  %length = add i32 %n, %id
  %last = sub i32 %length, 1
  br label %loop
loop:
  %round = phi i32 [ 0, %entry ], [ %next, %loop ]
  %saved = call ptr @llvm.stacksave.p0()
  %array = alloca i32, i32 %length
  %end = getelementptr i32, ptr %array, i32 %last
  store i32 %round, ptr %end
  store i32 %id, ptr %array
  %first = load i32, ptr %array
  %kept = load i32, ptr %end
  call void @llvm.stackrestore.p0(ptr %saved)
  %next = add i32 %round, 1
  %more = icmp ult i32 %next, 100000
  br i1 %more, label %loop, label %exit
exit:
  %sum = add i32 %first, %kept
  %place = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %sum, ptr addrspace(1) %place
  ret void
}

declare spir_func i64 @_Z13get_global_idj(i32)
