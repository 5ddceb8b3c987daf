; Consecutive accesses become vector ones, uniform work stays scalar, and the tail runs under a mask.
; summary: width 8 (256 of 256 bits) along x
; has: load <8 x float>
; has: store <8 x float>
; has: fmul float
; has: llvm.masked.load.v8f32
; lacks: gather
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
