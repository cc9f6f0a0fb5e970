; Each work-group has its own local memory, so no initialiser can hold its address.
; test: translate -o out.spv
; error: @holder: an initialiser with the address of local memory is not supported
target triple = "spir64-unknown-unknown"
@shared = internal addrspace(3) global i32 undef
@holder = addrspace(1) global ptr addrspace(3) @shared
