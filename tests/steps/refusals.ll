; test: lower --start-before simplify --dump-after simplify
; error: the parameter %id names no input
; test: lower --start-before simplify --dump-after emit
; test: lower --start-before inline --dump-after simplify
; error: IR can start before a step from simplify to regions
; test: lower --start-before simplify --dump-after polish
; error: no step is called "polish"; the names are translate, large-values,
define void @item(i32 %id) {
  ret void
}
