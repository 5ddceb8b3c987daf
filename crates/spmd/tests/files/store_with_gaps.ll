; Before AVX-512, a store to every third element is one for each lane.
; facts: 8x1
; count 8: store i32
; lacks: llvm.masked
define void @k(ptr addrspace(1) %a) {
  %id = call i64 @__bh_local_id_x()
  %own = getelementptr inbounds [3 x i32], ptr addrspace(1) %a, i64 %id
  %value = trunc i64 %id to i32
  store i32 %value, ptr addrspace(1) %own
  ret void
}
