; Lanes that share an address each count, and a lane that is off does not. The step is 4 of 9 elements.
; build: writer
; test: run --global 1 --arg zeros:i32:3 --arg i32:9 --save 0=-
; line: 4 8 0
target triple = "spir64-unknown-unknown"
define spir_kernel void @k(ptr addrspace(1) %bins, i32 %count) {
  %step = call i32 @llvm.experimental.get.vector.length.i32(i32 %count, i32 4, i1 false)
  %places = getelementptr i32, ptr addrspace(1) %bins, <4 x i32> <i32 1, i32 0, i32 1, i32 2>
  call void @llvm.experimental.vector.histogram.add.v4p1.i32(<4 x ptr addrspace(1)> %places, i32 %step, <4 x i1> <i1 1, i1 1, i1 1, i1 0>)
  ret void
}
declare i32 @llvm.experimental.get.vector.length.i32(i32, i32, i1)
declare void @llvm.experimental.vector.histogram.add.v4p1.i32(<4 x ptr addrspace(1)>, i32, <4 x i1>)
