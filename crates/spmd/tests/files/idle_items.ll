; The loop over items ends where the kernel's own test leaves them nothing to do.
; isa: avx512
; facts: 256x1
; has: @llvm.umin
define void @k(ptr addrspace(3) %a, i64 %n) {
entry:
  %id = call i64 @__bh_local_id_x()
  %busy = icmp ult i64 %id, %n
  br i1 %busy, label %work, label %done
work:
  %own = getelementptr inbounds i32, ptr addrspace(3) %a, i64 %id
  store i32 1, ptr addrspace(3) %own
  br label %done
done:
  ret void
}
