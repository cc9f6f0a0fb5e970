; Across a barrier, a loaded value is carried, and an index that follows from an id is computed again.
; test: lower --start-before regions --dump-after regions
; check: @spirl.region.0(
; check: call void @spirl.leave.0(i32
; check: @spirl.region.1(i32 {{.*}}%local_id.x, {{.*}}i32 %carried.0)
; check: xor i32
; check: store i32 %carried.0
; not: carried.1
declare void @spirl.barrier()

define void @item(i32 %local_id.x, ptr %argument.0) {
  %neighbour = xor i32 %local_id.x, 1
  %source = getelementptr i32, ptr %argument.0, i32 %local_id.x
  %value = load i32, ptr %source
  call void @spirl.barrier()
  %target = getelementptr i32, ptr %argument.0, i32 %neighbour
  store i32 %value, ptr %target
  ret void
}
