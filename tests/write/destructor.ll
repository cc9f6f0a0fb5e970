; C++ registers the destructor of a variable with this call, and nothing would ever run it.
; test: translate -o out.spv
; error: a destructor at program scope, which -fno-c++-static-destructors leaves out, is not supported
target triple = "spir64-unknown-unknown"
declare i32 @__cxa_atexit(ptr, ptr, ptr)
declare void @destroy(ptr)
define void @construct() {
  %status = call i32 @__cxa_atexit(ptr @destroy, ptr null, ptr null)
  ret void
}
