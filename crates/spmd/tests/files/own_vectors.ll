; A kernel that works on whole float8s keeps them, two to a register.
; isa: avx512
; facts: 16x1
; summary: width 2 (512 of 512 bits)
; has: fmul <16 x float>
; lacks: shufflevector
define void @k(ptr addrspace(1) %x) {
  %i = call i64 @__bh_local_id_x()
  %at = getelementptr inbounds <8 x float>, ptr addrspace(1) %x, i64 %i
  %value = load <8 x float>, ptr addrspace(1) %at
  %square = fmul <8 x float> %value, %value
  store <8 x float> %square, ptr addrspace(1) %at
  ret void
}
