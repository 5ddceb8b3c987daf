; What one iteration stores reaches the next in a register.
; facts: 1x1 disjoint
; has: phi float
define void @k(ptr addrspace(1) %x, i64 %n) {
entry:
  %group = call i64 @__bh_group_id_x()
  %first = mul nsw i64 %group, %n
  %row = getelementptr inbounds float, ptr addrspace(1) %x, i64 %first
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%next, %loop]
  %next = add nuw nsw i64 %i, 1
  %from = getelementptr inbounds float, ptr addrspace(1) %row, i64 %i
  %to = getelementptr inbounds float, ptr addrspace(1) %row, i64 %next
  %value = load float, ptr addrspace(1) %from
  %square = fmul float %value, %value
  store float %square, ptr addrspace(1) %to
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %end
end:
  ret void
}
