; A stride of two elements is one wide load and a shuffle.
; isa: avx512
; facts: 64x1
; has: llvm.masked.load.v32f32
; lacks: gather
define void @k(ptr addrspace(1) %x, ptr addrspace(1) %y) {
  %i = call i64 @__bh_local_id_x()
  %from = getelementptr inbounds [2 x float], ptr addrspace(1) %x, i64 %i
  %to = getelementptr inbounds float, ptr addrspace(1) %y, i64 %i
  %value = load float, ptr addrspace(1) %from
  store float %value, ptr addrspace(1) %to
  ret void
}
