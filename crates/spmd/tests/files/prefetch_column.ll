; A loop that goes down a column prefetches, though the length of a row is an argument.
; has: @llvm.prefetch
define void @k(ptr addrspace(1) %x, ptr addrspace(1) %sums, i64 %columns, i64 %rows) {
entry:
  %column = call i64 @__bh_global_id_x()
  br label %loop
loop:
  %row = phi i64 [0, %entry], [%next, %loop]
  %sum = phi float [0.0, %entry], [%total, %loop]
  %first = mul nsw i64 %row, %columns
  %index = add nsw i64 %first, %column
  %at = getelementptr inbounds float, ptr addrspace(1) %x, i64 %index
  %value = load float, ptr addrspace(1) %at
  %total = fadd float %sum, %value
  %next = add nuw nsw i64 %row, 1
  %more = icmp slt i64 %next, %rows
  br i1 %more, label %loop, label %end
end:
  %own = getelementptr inbounds float, ptr addrspace(1) %sums, i64 %column
  store float %total, ptr addrspace(1) %own
  ret void
}
