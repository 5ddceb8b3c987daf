; An id that goes through a private volatile variable keeps its stride.
; facts: 8x1
; has: store <8 x float>
; lacks: volatile
define void @k(ptr addrspace(1) %x) {
  %variable = alloca i64
  %id = call i64 @__bh_local_id_x()
  store volatile i64 %id, ptr %variable
  %index = load volatile i64, ptr %variable
  %at = getelementptr inbounds float, ptr addrspace(1) %x, i64 %index
  store float 0.0, ptr addrspace(1) %at
  ret void
}
