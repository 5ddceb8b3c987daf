; On AVX-512, the majority of three words is one instruction.
; isa: avx512
; facts: 16x1
; count 1: @llvm.x86.avx512.pternlog.d.512
; has: i32 232)
; lacks: = and <16 x i32>
define void @k(ptr addrspace(1) %as, ptr addrspace(1) %bs, ptr addrspace(1) %cs) {
  %id = call i64 @__bh_local_id_x()
  %at_a = getelementptr inbounds i32, ptr addrspace(1) %as, i64 %id
  %at_b = getelementptr inbounds i32, ptr addrspace(1) %bs, i64 %id
  %at_c = getelementptr inbounds i32, ptr addrspace(1) %cs, i64 %id
  %a = load i32, ptr addrspace(1) %at_a
  %b = load i32, ptr addrspace(1) %at_b
  %c = load i32, ptr addrspace(1) %at_c
  %ab = and i32 %a, %b
  %ac = and i32 %a, %c
  %bc = and i32 %b, %c
  %two = xor i32 %ab, %ac
  %most = xor i32 %two, %bc
  store i32 %most, ptr addrspace(1) %at_a
  ret void
}
