; What clang 22 writes for gpuintrin.h. Each work-item reads the square that its mirror image has left.
; build: writer
; test: run --global 8 --local 4 --arg zeros:i32:8 --save 0=-
; line: 209 204 201 200 1209 1204 1201 1200
target triple = "spirv64-unknown-unknown"
@squares = internal addrspace(3) global [4 x i64] undef
define spir_kernel void @k(ptr addrspace(1) %out) {
  %item = call i64 @llvm.spv.thread.id.in.group.i64(i32 0)
  %size = call i64 @llvm.spv.workgroup.size.i64(i32 0)
  %group = call i64 @llvm.spv.group.id.i64(i32 0)
  %groups = call i64 @llvm.spv.num.workgroups.i64(i32 0)
  %id = call i64 @llvm.spv.thread.id.i64(i32 0)
  %square = mul i64 %item, %item
  %own = getelementptr i64, ptr addrspace(3) @squares, i64 %item
  store i64 %square, ptr addrspace(3) %own
  call void @llvm.spv.group.memory.barrier.with.group.sync()
  %last = sub i64 %size, 1
  %mirror = sub i64 %last, %item
  %other = getelementptr i64, ptr addrspace(3) @squares, i64 %mirror
  %found = load i64, ptr addrspace(3) %other
  %lane = call i32 @llvm.spv.subgroup.local.invocation.id()
  %same = call i64 @llvm.spv.wave.readlane.i64(i64 %found, i32 %lane)
  %hundreds = mul i64 %groups, 100
  %thousands = mul i64 %group, 1000
  %place = add i64 %hundreds, %thousands
  %sum = add i64 %same, %place
  %value = trunc i64 %sum to i32
  %generic = addrspacecast ptr addrspace(1) %out to ptr addrspace(4)
  %global = call ptr addrspace(1) @llvm.spv.generic.cast.to.ptr.explicit.p1(ptr addrspace(4) %generic)
  %address = getelementptr i32, ptr addrspace(1) %global, i64 %id
  store i32 %value, ptr addrspace(1) %address
  ret void
}
