; Short vectors and copies become scalars, unless there is only one lane.
; test: lower --start-before scalarize --dump-after scalarize
; count: 2 fmul float
; count: 2 store i32
; not: memcpy
; test: lower --start-before scalarize --dump-after scalarize --width 1
; check: fmul <2 x float>
; check: memcpy
define void @item(ptr %argument.0, ptr %argument.1) {
  %pair = load <2 x float>, ptr %argument.0
  %squares = fmul <2 x float> %pair, %pair
  store <2 x float> %squares, ptr %argument.0
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %argument.1, ptr align 4 %argument.0, i64 8, i1 false)
  ret void
}
