; C and Rust keep tables, buffers and locals all in address space 0, which then is generic memory.
; build: writer
; test: run --global 1 --arg zeros:i32:8 --arg i32:3,40 --save 0=-
; line: 8 30 18 111 43 7 6 3
; test: spirv-dis
; check: OpCapability GenericPointer
; not: Initializer
target triple = "spir64-unknown-unknown"
%pair = type { i32, i32 }
@table = private constant [4 x i32] [i32 5, i32 6, i32 7, i32 8]
@word = private constant [4 x i8] c"zero"
@words = private constant <{ i8, ptr }> <{ i8 4, ptr getelementptr (i8, ptr @word, i64 3) }>
@cursor = internal global ptr @table

define internal i32 @at(ptr %array, i32 %index) noinline {
  %address = getelementptr i32, ptr %array, i32 %index
  %value = load i32, ptr %address
  ret i32 %value
}

define internal void @put(ptr %array, i32 %index, i32 %value) noinline {
  %address = getelementptr i32, ptr %array, i32 %index
  store i32 %value, ptr %address
  ret void
}

define internal void @spoil(ptr byval(%pair) %copy) noinline {
  store i32 0, ptr %copy
  ret void
}

define spir_kernel void @k(ptr addrspace(1) %buffer, ptr byval(%pair) %given) {
entry:
  %own = alloca [4 x i32]
  %out = addrspacecast ptr addrspace(1) %buffer to ptr
  %n = call i32 @at(ptr %given, i32 0)
  %last = call i32 @at(ptr @table, i32 %n)
  call void @put(ptr %out, i32 0, i32 %last)

  call void @llvm.memcpy.p0.p0.i64(ptr %own, ptr @table, i64 16, i1 false)
  call void @put(ptr %own, i32 1, i32 30)
  %is_three = icmp eq i32 %n, 3
  %either = select i1 %is_three, ptr %own, ptr @table
  %second = call i32 @at(ptr %either, i32 1)
  call void @put(ptr %out, i32 1, i32 %second)
  %end = getelementptr i32, ptr @table, i32 %n
  br label %loop
loop:
  %item = phi ptr [ @table, %entry ], [ %next, %loop ]
  %so_far = phi i32 [ 0, %entry ], [ %sum, %loop ]
  %addend = load i32, ptr %item
  %sum = add i32 %so_far, %addend
  %next = getelementptr i32, ptr %item, i32 1
  %is_done = icmp eq ptr %next, %end
  br i1 %is_done, label %done, label %loop
done:
  call void @put(ptr %out, i32 2, i32 %sum)

  %held = load ptr, ptr getelementptr (i8, ptr @words, i64 1), align 1
  %letter = load i8, ptr %held
  %code = zext i8 %letter to i32
  call void @put(ptr %out, i32 3, i32 %code)

  %forty = call i32 @at(ptr %given, i32 1)
  %both = add i32 %n, %forty
  call void @put(ptr %out, i32 4, i32 %both)

  %number = ptrtoint ptr @table to i64
  %moved = add i64 %number, 8
  %again = inttoptr i64 %moved to ptr
  %third = load i32, ptr %again
  call void @put(ptr %out, i32 5, i32 %third)

  %start = atomicrmw xchg ptr @cursor, ptr %own monotonic
  %six = call i32 @at(ptr %start, i32 1)
  call void @put(ptr %out, i32 6, i32 %six)

  call void @spoil(ptr byval(%pair) %given)
  %kept = load i32, ptr %given
  call void @put(ptr %out, i32 7, i32 %kept)
  ret void
}
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
