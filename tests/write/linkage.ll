; build: writer
; build: writer --spirv-ext=+SPV_KHR_linkonce_odr
; test: spirv-dis
; check: OpCapability Linkage
; count: 1 OpDecorate %shared LinkageAttributes "shared" Export
; count: 1 OpDecorate %elsewhere LinkageAttributes "elsewhere" Import
; count: 1 OpDecorate %offered LinkageAttributes "offered" Export
; count: 1 OpDecorate %_Z7unknowni LinkageAttributes "_Z7unknowni" Import
; count: 1 OpDecorate %once LinkageAttributes "once" {{Export|LinkOnceODR}}
; not: LinkageAttributes "own"
; not: LinkageAttributes "hidden"
; not: "unused"
target triple = "spir64-unknown-unknown"
@shared = addrspace(1) global i32 1
@own = internal addrspace(1) global i32 2
@elsewhere = external addrspace(1) global i32
declare spir_func i32 @_Z7unknowni(i32)
declare spir_func void @unused()
define linkonce_odr spir_func i32 @once() {
  %value = load i32, ptr addrspace(1) @own
  ret i32 %value
}
define internal spir_func i32 @hidden() {
  %value = load i32, ptr addrspace(1) @elsewhere
  ret i32 %value
}
define spir_func i32 @offered() {
  %first = call spir_func i32 @hidden()
  %second = call spir_func i32 @_Z7unknowni(i32 %first)
  ret i32 %second
}
