; SPIR-V has no trap. It must still be a fault, and not an assumption that it is never reached.
; test: run --global 1 --arg i32:0 --checked
; not: error
; test: run --global 1 --arg i32:1 --checked
; error: null
target triple = "spir64-unknown-unknown"
define spir_kernel void @guard(i32 %bad) {
  %fine = icmp eq i32 %bad, 0
  br i1 %fine, label %done, label %fail
fail:
  call void @llvm.trap()
  unreachable
done:
  ret void
}
