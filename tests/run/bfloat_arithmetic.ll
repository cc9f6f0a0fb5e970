; The results are the bits of bfloats. A double or an integer just past a tie must not round to the tie first.
; test: run --global 1 --arg zeros:u16:12 --arg f32:1 --arg f64:1.00390625001 --arg i32:-1077936129 --save 0=-
; line: 16256 16258 16043 16257 52865 16309 49024 16128 16256 32704 3 16384
target triple = "spir64-unknown-unknown"
define spir_kernel void @k(ptr addrspace(1) %out, float %float, double %past_tie, i32 %integer) {
  %one = fptrunc float %float to bfloat
  %tie_down = fadd bfloat %one, 0xR3B80
  %tie_up = fadd bfloat %one, 0xR3C40
  %third = fdiv bfloat %one, 3.0
  %from_double = fptrunc double %past_tie to bfloat
  %from_integer = sitofp i32 %integer to bfloat
  %two = fadd bfloat %one, %one
  %root = call bfloat @llvm.sqrt.bf16(bfloat %two)
  %negated = fneg bfloat %one
  %split = call { bfloat, i32 } @llvm.frexp.bf16.i32(bfloat %two)
  %fraction = extractvalue { bfloat, i32 } %split, 0
  %is_less = fcmp olt bfloat %negated, %third
  %chosen = select i1 %is_less, bfloat %one, bfloat %two
  %not_a_number = fadd bfloat %one, 0xR7FC0
  %three = call bfloat @llvm.fmuladd.bf16(bfloat %one, bfloat %two, bfloat %one)
  %whole = fptoui bfloat %three to i16
  %a0 = insertelement <10 x bfloat> poison, bfloat %tie_down, i32 0
  %a1 = insertelement <10 x bfloat> %a0, bfloat %tie_up, i32 1
  %a2 = insertelement <10 x bfloat> %a1, bfloat %third, i32 2
  %a3 = insertelement <10 x bfloat> %a2, bfloat %from_double, i32 3
  %a4 = insertelement <10 x bfloat> %a3, bfloat %from_integer, i32 4
  %a5 = insertelement <10 x bfloat> %a4, bfloat %root, i32 5
  %a6 = insertelement <10 x bfloat> %a5, bfloat %negated, i32 6
  %a7 = insertelement <10 x bfloat> %a6, bfloat %fraction, i32 7
  %a8 = insertelement <10 x bfloat> %a7, bfloat %chosen, i32 8
  %a9 = insertelement <10 x bfloat> %a8, bfloat %not_a_number, i32 9
  store <10 x bfloat> %a9, ptr addrspace(1) %out, align 2
  %tenth = getelementptr bfloat, ptr addrspace(1) %out, i64 10
  store i16 %whole, ptr addrspace(1) %tenth
  %last = getelementptr bfloat, ptr addrspace(1) %out, i64 11
  %earlier = atomicrmw fadd ptr addrspace(1) %last, bfloat %two monotonic
  ret void
}
