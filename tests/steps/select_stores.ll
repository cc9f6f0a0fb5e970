; A store at an index that a phi chooses no longer keeps its array in memory.
; test: lower --start-before select-stores --dump-after select-stores
; not: alloca
; check: select
define void @item(i32 %global_id.x, ptr %argument.0, i1 %argument.1) {
entry:
  %array = alloca [2 x i32]
  store i32 7, ptr %array
  br i1 %argument.1, label %then, label %join
then:
  br label %join
join:
  %index = phi i32 [ 0, %entry ], [ 1, %then ]
  %element = getelementptr i32, ptr %array, i32 %index
  store i32 %global_id.x, ptr %element
  %first = load i32, ptr %array
  store i32 %first, ptr %argument.0
  ret void
}
