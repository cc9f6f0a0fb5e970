; A loop that the lanes leave in its last round runs while all stay, and a copy finishes the others.
; test: lower --start-before regions --dump-after loops --plan parts=1
; count: 1 call i1 @spirl.all(
; count: 2 store i32
; test: lower --start-before regions --dump-after loops --plan without=split-loops
; count: 1 store i32
define void @item(i32 %global_id.x, ptr %argument.0, i32 %argument.1) {
entry:
  br label %loop
loop:
  %i = phi i32 [ %global_id.x, %entry ], [ %next, %loop ]
  %place = getelementptr i32, ptr %argument.0, i32 %i
  store i32 0, ptr %place
  %next = add i32 %i, 64
  %more = icmp slt i32 %next, %argument.1
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
