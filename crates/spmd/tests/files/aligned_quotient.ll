; Sixteen aligned ids share id / 16, and id % 16 is consecutive.
; isa: avx512
; facts: 64x1
; has: load float
; has: load <16 x float>
; lacks: gather
define void @k(ptr addrspace(1) %x, ptr addrspace(1) %y) {
  %i = call i64 @__bh_local_id_x()
  %row = udiv i64 %i, 16
  %column = urem i64 %i, 16
  %p = getelementptr inbounds float, ptr addrspace(1) %x, i64 %row
  %q = getelementptr inbounds float, ptr addrspace(1) %x, i64 %column
  %a = load float, ptr addrspace(1) %p
  %b = load float, ptr addrspace(1) %q
  %product = fmul float %a, %b
  %to = getelementptr inbounds float, ptr addrspace(1) %y, i64 %i
  store float %product, ptr addrspace(1) %to
  ret void
}
