; build: writer
; test: spirv-dis
; check: OpDecorate %narrow FuncParamAttr Sext
; check: OpDecorate %byte FuncParamAttr Zext
; check: OpDecorate %input Alignment 16
; check: OpDecorate %input FuncParamAttr NoAlias
; check: OpDecorate %input FuncParamAttr NoWrite
; check: OpDecorate %result FuncParamAttr Sret
; check: OpDecorate %pair FuncParamAttr ByVal
; check: %narrow = OpFunction %uchar Inline
; check: OpLoad %uchar %input Volatile|Aligned 16
; check: %pass = OpFunction %void DontInline
; check: OpStore %result {{%\w+}} Aligned|Nontemporal 4
; check: %same = OpFunction %uint Const
target triple = "spir64-unknown-unknown"
define spir_func signext i8 @narrow(i8 zeroext %byte, ptr noalias readonly align 16 %input) alwaysinline {
  %value = load volatile i8, ptr %input, align 16
  ret i8 %value
}
define spir_func void @pass(ptr sret({ i32, i32 }) %result, ptr byval({ i32, i32 }) %pair) noinline {
  %value = load { i32, i32 }, ptr %pair
  store { i32, i32 } %value, ptr %result, align 4, !nontemporal !{i32 1}
  ret void
}
define spir_func i32 @same(i32 %value) memory(none) {
  ret i32 %value
}
