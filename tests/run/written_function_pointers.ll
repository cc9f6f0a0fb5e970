; A callee changes its own copy, also when it is called through a table. Each round has an array of its own
; length, and since pointers of address space 0 hold both that and a buffer, they are flat.
; test: run --global 1 --arg zeros:i32:5 --arg i32:5 --save 0=-
; line: 0 102 96 106 92
target triple = "spir64-unknown-unknown"
%pair = type { i32, i32 }
@steps = internal constant [2 x ptr] [ptr @subtract, ptr @add]

define internal spir_func void @add(ptr %to, ptr byval(%pair) %copy, i8 signext %by) {
  %old = load i32, ptr %copy
  %wide = sext i8 %by to i32
  %new = add i32 %old, %wide
  store i32 %new, ptr %copy
  store i32 %new, ptr %to
  ret void
}

define internal spir_func void @subtract(ptr %to, ptr byval(%pair) %copy, i8 signext %by) {
  %negated = sub i8 0, %by
  call spir_func void @add(ptr %to, ptr byval(%pair) %copy, i8 signext %negated)
  ret void
}

define spir_kernel void @k(ptr addrspace(1) %out, i32 %count) {
entry:
  %flat = addrspacecast ptr addrspace(1) %out to ptr
  %pair = alloca %pair
  store %pair { i32 100, i32 0 }, ptr %pair
  br label %loop
loop:
  %round = phi i32 [ 1, %entry ], [ %next, %loop ]
  %stack = call ptr @llvm.stacksave.p0()
  %next = add i32 %round, 1
  %array = alloca %pair, i32 %next
  %last = getelementptr %pair, ptr %array, i32 %round
  %result = getelementptr i32, ptr %flat, i32 %round
  %parity = and i32 %round, 1
  %entry_of_table = getelementptr ptr, ptr @steps, i32 %parity
  %step = load ptr, ptr %entry_of_table
  %by = trunc i32 %round to i8
  call spir_func void %step(ptr %last, ptr byval(%pair) %pair, i8 signext %by)
  call spir_func void %step(ptr %result, ptr byval(%pair) %last, i8 signext %by)
  call void @llvm.stackrestore.p0(ptr %stack)
  %goes_on = icmp ult i32 %next, %count
  br i1 %goes_on, label %loop, label %done
done:
  ret void
}
