; Four rows go through a uniform loop together and share the load that does not depend on the row.
; The bounds check is made once for the box, so only the edge's copy of the loop has masks.
; isa: avx512
; facts: 2d
; summary: 4 in step along y
; count 1: load <16 x float>
; count 1: llvm.masked.load
; count 5: fmul <16 x float>
define void @k(ptr addrspace(1) %a, ptr addrspace(1) %b, ptr addrspace(1) %c, i64 %n) {
entry:
  %x = call i64 @__bh_global_id_x()
  %y = call i64 @__bh_global_id_y()
  %row = mul i64 %y, %n
  %inside = icmp slt i64 %x, %n
  br i1 %inside, label %loop, label %done
loop:
  %k = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi float [ 0.0, %entry ], [ %more, %loop ]
  %ai = add i64 %row, %k
  %down = mul i64 %k, %n
  %bi = add i64 %down, %x
  %ap = getelementptr inbounds float, ptr addrspace(1) %a, i64 %ai
  %bp = getelementptr inbounds float, ptr addrspace(1) %b, i64 %bi
  %av = load float, ptr addrspace(1) %ap
  %bv = load float, ptr addrspace(1) %bp
  %product = fmul float %av, %bv
  %more = fadd float %sum, %product
  %next = add i64 %k, 1
  %again = icmp slt i64 %next, %n
  br i1 %again, label %loop, label %store
store:
  %ci = add i64 %row, %x
  %cp = getelementptr inbounds float, ptr addrspace(1) %c, i64 %ci
  store float %more, ptr addrspace(1) %cp
  br label %done
done:
  ret void
}
