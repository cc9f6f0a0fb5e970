; A variable in address space 0 that is only accessed needs no generic pointers, and nor does a null.
; build: writer
; test: run --global 1 --arg zeros:i32:3 --arg i32:2 --save 0=-
; line: table 7
; line: 7 16843009 0
; test: spirv-dis
; not: Generic
target triple = "spir64-unknown-unknown"
@table = private constant [4 x i32] [i32 5, i32 6, i32 7, i32 8]
@format = private constant [10 x i8] c"table %d\0A\00"
@scratch = internal global i32 0
define spir_kernel void @k(ptr addrspace(1) %out, i32 %index) {
  %address = getelementptr i32, ptr @table, i32 %index
  %value = load atomic i32, ptr %address unordered, align 4
  %status = call i32 (ptr, ...) @printf(ptr @format, i32 %value)
  call void @llvm.memset.p0.i64(ptr @scratch, i8 1, i64 4, i1 false)
  %ones = load i32, ptr @scratch
  %is_null = icmp eq ptr addrspace(1) %out, addrspacecast (ptr null to ptr addrspace(1))
  %flag = zext i1 %is_null to i32
  %second = getelementptr i32, ptr addrspace(1) %out, i32 1
  %third = getelementptr i32, ptr addrspace(1) %out, i32 2
  store i32 %value, ptr addrspace(1) %out
  store i32 %ones, ptr addrspace(1) %second
  store i32 %flag, ptr addrspace(1) %third
  ret void
}
declare i32 @printf(ptr, ...)
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
