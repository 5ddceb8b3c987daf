; A divergent branch runs under a mask, and is skipped when no lane takes it, since it loads a uniform address.
; isa: avx512
; facts: 16x1
; has: llvm.masked.store.v16i32
; has: bitcast <16 x i1>
; has: load i32
define void @k(ptr addrspace(1) %x, ptr addrspace(1) %flag) {
entry:
  %i = call i64 @__bh_local_id_x()
  %at = getelementptr inbounds i32, ptr addrspace(1) %x, i64 %i
  %value = load i32, ptr addrspace(1) %at
  %negative = icmp slt i32 %value, 0
  br i1 %negative, label %then, label %done
then:
  %new = load i32, ptr addrspace(1) %flag
  store i32 %new, ptr addrspace(1) %at
  br label %done
done:
  ret void
}
