; Masks are cheap here, so one masked body serves the tail too.
; isa: avx512
; summary: width 16 (512 of 512 bits)
; count 1: fmul <16 x float>
; has: llvm.masked.store.v16f32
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
