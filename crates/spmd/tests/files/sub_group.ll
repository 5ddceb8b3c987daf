; A sub-group is a vector of 8 on every rung.
; rung: narrow
; isa: sse42
; facts: 16x1
; summary: width 8 (
; has: bitcast <8 x i1>
define void @k(ptr addrspace(1) %x) {
  %i = call i64 @__bh_local_id_x()
  %at = getelementptr inbounds i32, ptr addrspace(1) %x, i64 %i
  %value = load i32, ptr addrspace(1) %at
  %votes = call i32 @__bh_sub_group_ballot(i32 %value)
  store i32 %votes, ptr addrspace(1) %at
  ret void
}
