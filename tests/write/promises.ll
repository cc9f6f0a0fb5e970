; A promise that a frozen value's source makes is dropped, since SPIR-V cannot freeze.
; build: writer --spirv-ext=+SPV_KHR_no_integer_wrap_decoration
; test: spirv-dis
; check: OpDecorate %signed NoSignedWrap
; check: OpDecorate %unsigned NoUnsignedWrap
; check: OpDecorate %finite FPFastMathMode NotNaN|NotInf
; check: OpDecorate %loose FPFastMathMode NSZ|AllowRecip
; not: OpDecorate %risky
target triple = "spir64-unknown-unknown"
define spir_func i32 @integers(i32 %x) {
  %signed = add nsw i32 %x, 1
  %unsigned = mul nuw i32 %signed, %x
  %risky = sub nsw i32 %x, 3
  %safe = freeze i32 %risky
  %both = xor i32 %unsigned, %safe
  ret i32 %both
}
define spir_func float @floats(float %x) {
  %finite = fadd nnan ninf float %x, 1.0
  %loose = fdiv nsz arcp float %finite, %x
  ret float %loose
}
