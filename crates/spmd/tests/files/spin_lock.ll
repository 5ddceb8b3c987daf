; A lane that holds a lock could not release it while its neighbours spin.
; summary: width 1 (
define void @k(ptr addrspace(1) %lock, ptr addrspace(1) %count) {
entry:
  br label %spin
spin:
  %try = cmpxchg ptr addrspace(1) %lock, i32 0, i32 1 seq_cst seq_cst
  %taken = extractvalue { i32, i1 } %try, 1
  br i1 %taken, label %inside, label %spin
inside:
  %i = call i64 @__bh_global_id_x()
  %at = getelementptr inbounds i64, ptr addrspace(1) %count, i64 %i
  store i64 %i, ptr addrspace(1) %at
  store atomic i32 0, ptr addrspace(1) %lock seq_cst, align 4
  ret void
}
