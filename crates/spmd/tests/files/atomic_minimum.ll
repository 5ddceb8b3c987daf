; A relaxed minimum looks first. One with an order does not.
; isa: avx512
; count 1: load atomic
; count 2: atomicrmw
define void @k(ptr addrspace(1) %x, ptr addrspace(1) %relaxed, ptr addrspace(1) %ordered) {
  %i = call i64 @__bh_global_id_x()
  %at = getelementptr inbounds i32, ptr addrspace(1) %x, i64 %i
  %value = load i32, ptr addrspace(1) %at
  %a = atomicrmw min ptr addrspace(1) %relaxed, i32 %value monotonic
  %b = atomicrmw min ptr addrspace(1) %ordered, i32 %value seq_cst
  ret void
}
