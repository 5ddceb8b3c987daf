; Lanes that add to one global address do so once, and local atomics need no lock.
; isa: avx512
; facts: 16x1
; count 1: atomicrmw
; has: llvm.vector.reduce.add.v16i32
define void @k(ptr addrspace(1) %x, ptr addrspace(1) %total, ptr addrspace(3) %bins) {
  %i = call i64 @__bh_local_id_x()
  %at = getelementptr inbounds i32, ptr addrspace(1) %x, i64 %i
  %value = load i32, ptr addrspace(1) %at
  %a = atomicrmw add ptr addrspace(1) %total, i32 %value monotonic
  %bin = getelementptr inbounds i32, ptr addrspace(3) %bins, i32 %value
  %b = atomicrmw add ptr addrspace(3) %bin, i32 1 monotonic
  ret void
}
