; Where each item walks its own row, four steps are one short load for each lane, and no gather is left.
; facts: 8x1
; count 8: load <4 x float>
; lacks: llvm.masked.gather
define void @k(ptr addrspace(1) %a, ptr addrspace(1) %y, i64 %n) {
entry:
  %id = call i64 @__bh_local_id_x()
  %row = mul i64 %id, %n
  br label %loop
loop:
  %j = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi float [ 0.0, %entry ], [ %more, %loop ]
  %index = add i64 %row, %j
  %from = getelementptr inbounds float, ptr addrspace(1) %a, i64 %index
  %value = load float, ptr addrspace(1) %from
  %square = fmul float %value, %value
  %more = fadd float %sum, %square
  %next = add nsw i64 %j, 1
  %again = icmp slt i64 %next, %n
  br i1 %again, label %loop, label %done
done:
  %to = getelementptr inbounds float, ptr addrspace(1) %y, i64 %id
  store float %more, ptr addrspace(1) %to
  ret void
}
