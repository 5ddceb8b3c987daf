; The fallback is the same emitter at width 1.
; rung: narrow
; summary: width 1 (
; has: store float
; lacks: x float>
define void @k(ptr addrspace(1) %x, ptr addrspace(1) %y, float %a) {
  %i = call i64 @__bh_global_id_x()
  %from = getelementptr inbounds float, ptr addrspace(1) %x, i64 %i
  %to = getelementptr inbounds float, ptr addrspace(1) %y, i64 %i
  %value = load float, ptr addrspace(1) %from
  %square = fmul float %a, %a
  %scaled = fmul float %value, %square
  store float %scaled, ptr addrspace(1) %to
  ret void
}
