; A loaded value is saved across a barrier, but an address is computed again and keeps its stride.
; facts: 64x1
; summary: barriers: 1
; count 3: store <8 x i32>
; lacks: gather
; lacks: scatter
; lacks: x ptr
@slots = internal addrspace(3) global [64 x i32] undef
define void @k(ptr addrspace(1) %x) {
  %i = call i64 @__bh_local_id_x()
  %at = getelementptr inbounds i32, ptr addrspace(1) %x, i64 %i
  %own = load i32, ptr addrspace(1) %at
  %slot = getelementptr inbounds i32, ptr addrspace(3) @slots, i64 %i
  store i32 %own, ptr addrspace(3) %slot
  call void @__bh_barrier()
  %mirror = sub i64 63, %i
  %other = getelementptr inbounds i32, ptr addrspace(3) @slots, i64 %mirror
  %theirs = load i32, ptr addrspace(3) %other
  %last = load i32, ptr addrspace(3) getelementptr inbounds (i32, ptr addrspace(3) @slots, i64 63)
  %both = add i32 %own, %theirs
  %sum = add i32 %both, %last
  store i32 %sum, ptr addrspace(1) %at
  ret void
}
