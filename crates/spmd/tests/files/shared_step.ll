; Two calls of a step that the library shares between functions become one before it is inlined.
; facts: 8x1
; count 1: fdiv
define float @__bh_shared_step(float %x) noinline nounwind willreturn memory(none) {
entry:
  %is_large = fcmp ogt float %x, 1.0
  br i1 %is_large, label %large, label %done
large:
  %reduced = fdiv float 1.0, %x
  %root = call float @llvm.sqrt.f32(float %reduced)
  %twice = fadd float %root, %x
  br label %done
done:
  %result = phi float [ %x, %entry ], [ %twice, %large ]
  ret float %result
}
define void @k(ptr addrspace(1) %a) {
  %id = call i64 @__bh_local_id_x()
  %own = getelementptr inbounds float, ptr addrspace(1) %a, i64 %id
  %x = load float, ptr addrspace(1) %own
  %first = call float @__bh_shared_step(float %x)
  %second = call float @__bh_shared_step(float %x)
  %sum = fmul float %first, %second
  store float %sum, ptr addrspace(1) %own
  ret void
}
