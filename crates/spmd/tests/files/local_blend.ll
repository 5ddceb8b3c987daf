; Before AVX-512, a store to local memory under a mask is a load, a blend and a plain store.
; facts: 8x1
; has: load volatile <8 x i32>
; lacks: llvm.masked
define void @k(ptr addrspace(3) %a, ptr addrspace(1) %flags) {
entry:
  %id = call i64 @__bh_local_id_x()
  %from = getelementptr inbounds i32, ptr addrspace(1) %flags, i64 %id
  %flag = load i32, ptr addrspace(1) %from
  %busy = icmp sgt i32 %flag, 0
  br i1 %busy, label %work, label %done
work:
  %own = getelementptr inbounds i32, ptr addrspace(3) %a, i64 %id
  store i32 %flag, ptr addrspace(3) %own
  br label %done
done:
  ret void
}
