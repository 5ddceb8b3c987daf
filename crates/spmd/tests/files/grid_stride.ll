; A loop that leaps by the global size prefetches for itself, and runs without masks while it can.
; has: load <8 x float>
; has: llvm.prefetch
; lacks: gather
define void @k(ptr addrspace(1) %x, ptr addrspace(1) %y, i64 %n) {
entry:
  %id = call i64 @__bh_global_id_x()
  %size = call i64 @__bh_global_size_x()
  br label %loop
loop:
  %i = phi i64 [ %id, %entry ], [ %next, %loop ]
  %from = getelementptr inbounds float, ptr addrspace(1) %x, i64 %i
  %to = getelementptr inbounds float, ptr addrspace(1) %y, i64 %i
  %value = load float, ptr addrspace(1) %from
  store float %value, ptr addrspace(1) %to
  %next = add i64 %i, %size
  %again = icmp ult i64 %next, %n
  br i1 %again, label %loop, label %done
done:
  ret void
}
