; Where items run one at a time, an item's own loop fills the vectors.
; facts: 1x1 disjoint
; summary: width 1
; has: fmul <8 x float>
define void @k(ptr addrspace(1) %x, i64 %n) {
entry:
  %group = call i64 @__bh_group_id_x()
  %first = mul nsw i64 %group, %n
  %row = getelementptr inbounds float, ptr addrspace(1) %x, i64 %first
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%next, %loop]
  %at = getelementptr inbounds float, ptr addrspace(1) %row, i64 %i
  %value = load float, ptr addrspace(1) %at
  %square = fmul float %value, %value
  store float %square, ptr addrspace(1) %at
  %next = add nuw nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %end
end:
  ret void
}
