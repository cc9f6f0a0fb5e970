; The interior has no guard, and its test asks the whole gang. Each address ends as an offset of 32 bits.
; test: lower --start-before regions --dump-after version
; check: @spirl.region.0(
; check: br i1
; check: @spirl.region.0.interior(
; check: @spirl.region.0.test(
; check: call i1 @spirl.all(
; count: 1 br i1
; test: lower --start-before regions --dump-after version --plan versions=both
; not: interior
; test: lower --start-before regions --dump-after addresses
; count: 2 call ptr @spirl.address(ptr %argument.0, i32 {{%\w+}}, i32 8)
define void @item(i32 %global_id.x, ptr %argument.0, i32 %argument.1) {
  %inside = icmp slt i32 %global_id.x, %argument.1
  br i1 %inside, label %work, label %exit
work:
  %index = add nsw i32 %global_id.x, 2
  %wide = sext i32 %index to i64
  %place = getelementptr i32, ptr %argument.0, i64 %wide
  store i32 0, ptr %place
  br label %exit
exit:
  ret void
}
