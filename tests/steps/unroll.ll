; A loop whose counter indexes a small private array is unrolled, though LLVM alone would leave it.
; test: lower --start-before unroll --dump-after unroll
; not: alloca
; test: lower --start-before unroll --dump-after unroll --plan without=unroll-arrays
; check: alloca
define void @item(i32 %global_id.x, ptr %argument.0) {
entry:
  %array = alloca [100 x i32]
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %source = getelementptr i32, ptr %argument.0, i32 %i
  %loaded = load i32, ptr %source
  %value = mul i32 %loaded, %global_id.x
  %element = getelementptr i32, ptr %array, i32 %i
  store i32 %value, ptr %element
  %next = add nuw nsw i32 %i, 1
  %more = icmp ult i32 %next, 100
  br i1 %more, label %loop, label %exit
exit:
  %first = load i32, ptr %array
  store i32 %first, ptr %argument.0
  ret void
}
