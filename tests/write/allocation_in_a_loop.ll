; No round can reach the memory of an earlier one, so one variable serves all, with no extension.
; build: writer
; test: run --global 1 --arg zeros:i32:1 --arg i32:3 --save 0=-
; line: 3
target triple = "spir64-unknown-unknown"
define spir_kernel void @k(ptr addrspace(1) %out, i32 %rounds) {
entry:
  br label %loop
loop:
  %round = phi i32 [ 0, %entry ], [ %next, %loop ]
  %place = alloca i32
  store i32 %round, ptr %place
  %back = load i32, ptr %place
  %next = add i32 %back, 1
  %again = icmp ult i32 %next, %rounds
  br i1 %again, label %loop, label %done
done:
  store i32 %next, ptr addrspace(1) %out
  ret void
}
