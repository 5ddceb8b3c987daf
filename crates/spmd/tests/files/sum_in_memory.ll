; In a kernel with barriers, a sum that is kept in a buffer still moves to a register, past loads of local memory.
; facts: 8x1
; has: phi <8 x float>
define void @k(ptr addrspace(1) %sums, ptr addrspace(3) %terms, i64 %n) {
entry:
  %id = call i64 @__bh_global_id_x()
  %to = getelementptr inbounds float, ptr addrspace(1) %sums, i64 %id
  call void @__bh_barrier()
  br label %loop
loop:
  %j = phi i64 [ 0, %entry ], [ %next, %loop ]
  %from = getelementptr inbounds float, ptr addrspace(3) %terms, i64 %j
  %term = load float, ptr addrspace(3) %from
  %sum = load float, ptr addrspace(1) %to
  %more = fadd float %sum, %term
  store float %more, ptr addrspace(1) %to
  %next = add nsw i64 %j, 1
  %again = icmp slt i64 %next, %n
  br i1 %again, label %loop, label %done
done:
  ret void
}
