; Neighbours' copies of a struct are one wide load and store.
; facts: 8x1
; has: load <32 x i32>
; lacks: llvm.memcpy
define void @k(ptr addrspace(1) %from, ptr addrspace(3) %to) {
  %id = call i64 @__bh_local_id_x()
  %source = getelementptr inbounds [4 x float], ptr addrspace(1) %from, i64 %id
  %target = getelementptr inbounds [4 x float], ptr addrspace(3) %to, i64 %id
  call void @llvm.memcpy.p3.p1.i64(ptr addrspace(3) %target, ptr addrspace(1) %source, i64 16, i1 false)
  ret void
}
