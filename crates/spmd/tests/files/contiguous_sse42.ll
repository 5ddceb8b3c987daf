; Without masked accesses, a tail's lanes go one by one.
; isa: sse42
; summary: width 4 (128 of 128 bits)
; has: store <4 x float>
; has: store float
; lacks: llvm.masked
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
