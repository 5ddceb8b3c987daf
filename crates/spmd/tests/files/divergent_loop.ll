; The counter of a divergent loop stays scalar inside it, and each lane keeps the count at which it left.
; Masks go from block to block as integers.
; facts: 8x1
; summary: divergent loops: 1
; has: phi <8 x i32>
; lacks: phi <8 x i1>
; has: phi i32
; has: select <8 x i1>
define void @k(ptr addrspace(1) %x) {
entry:
  %i = call i64 @__bh_local_id_x()
  %at = getelementptr inbounds float, ptr addrspace(1) %x, i64 %i
  %start = load float, ptr addrspace(1) %at
  br label %loop
loop:
  %value = phi float [ %start, %entry ], [ %next, %loop ]
  %count = phi i32 [ 0, %entry ], [ %more, %loop ]
  %square = fmul float %value, %value
  %next = fadd float %square, %start
  %more = add i32 %count, 1
  %again = fcmp olt float %next, 4.0
  br i1 %again, label %loop, label %done
done:
  store i32 %more, ptr addrspace(1) %at
  ret void
}
