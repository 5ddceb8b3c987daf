; A buffer that is only counted into gets plain updates, beside the locked ones for launches without copies.
; The second buffer's counts are read, so all its updates stay locked.
; isa: avx512
; facts: disjoint
; tallies: [1]
; has: store i32
; has: atomicrmw
define void @k(ptr addrspace(1) %x, ptr addrspace(1) %bins, ptr addrspace(1) %tickets) {
  %i = call i64 @__bh_global_id_x()
  %at = getelementptr inbounds i32, ptr addrspace(1) %x, i64 %i
  %value = load i32, ptr addrspace(1) %at
  %ticket = atomicrmw add ptr addrspace(1) %tickets, i32 %value monotonic
  %bin = getelementptr inbounds i32, ptr addrspace(1) %bins, i32 %ticket
  %a = atomicrmw add ptr addrspace(1) %bin, i32 1 monotonic
  ret void
}
