; A group that covers a tile asks for the rows of a later group.
; facts: 8x8 large
; has: llvm.prefetch
define void @k(ptr addrspace(1) %x, i64 %pitch) {
  %column = call i64 @__bh_global_id_x()
  %row = call i64 @__bh_local_id_y()
  %start = mul i64 %row, %pitch
  %index = add i64 %start, %column
  %at = getelementptr inbounds float, ptr addrspace(1) %x, i64 %index
  store float 0.0, ptr addrspace(1) %at
  ret void
}
