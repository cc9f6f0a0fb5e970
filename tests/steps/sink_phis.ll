; A phi of two copies of one sum becomes that sum, and a phi of two different sums stays.
; test: lower --start-before sink-phis --dump-after sink-phis
; check: %other = phi i32 [ %left, %then ], [ %different, %else ]
; next: add i32 %global_id.x, 1
; not: %same = phi
; test: lower --start-before sink-phis --dump-after sink-phis --plan without=sink-phis
; check: %same = phi
define void @item(i32 %global_id.x, ptr %argument.0, i1 %argument.1) {
  br i1 %argument.1, label %then, label %else
then:
  %left = add nsw i32 %global_id.x, 1
  br label %join
else:
  %right = add i32 %global_id.x, 1
  %different = add i32 %global_id.x, 2
  br label %join
join:
  %same = phi i32 [ %left, %then ], [ %right, %else ]
  %other = phi i32 [ %left, %then ], [ %different, %else ]
  %place = getelementptr i32, ptr %argument.0, i32 %same
  store i32 %other, ptr %place
  ret void
}
