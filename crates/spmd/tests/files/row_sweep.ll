; Items that each write their way along a row run as scalar code, several in step.
; summary: width 1 (32 of 256 bits) along x, 4 in step
define void @k(ptr addrspace(1) %a, i64 %n) {
entry:
  %id = call i64 @__bh_global_id_x()
  %row = mul i64 %id, %n
  br label %loop
loop:
  %j = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi float [ 0.0, %entry ], [ %more, %loop ]
  %index = add i64 %row, %j
  %at = getelementptr inbounds float, ptr addrspace(1) %a, i64 %index
  %value = load float, ptr addrspace(1) %at
  %more = fadd float %sum, %value
  store float %more, ptr addrspace(1) %at
  %next = add nsw i64 %j, 1
  %again = icmp slt i64 %next, %n
  br i1 %again, label %loop, label %done
done:
  ret void
}
