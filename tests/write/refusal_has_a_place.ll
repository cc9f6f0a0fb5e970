; test: translate -o out.spv
; error: inline assembly is not supported
; count: 1 fence.cl:7:3
; count: 1 asm sideeffect "mfence"
; count: 1 order
target triple = "spir64-unknown-unknown"
define spir_kernel void @order() !dbg !3 {
  call void asm sideeffect "mfence", ""(), !dbg !4
  ret void
}
!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_OpenCL, file: !2, emissionKind: LineTablesOnly)
!2 = !DIFile(filename: "fence.cl", directory: "")
!3 = distinct !DISubprogram(name: "order", file: !2, line: 6, type: !DISubroutineType(types: !{}), spFlags: DISPFlagDefinition, unit: !1)
!4 = !DILocation(line: 7, column: 3, scope: !3)
