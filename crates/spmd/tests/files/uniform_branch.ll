; A uniform branch stays a branch, and needs no mask.
; facts: 8x1
; has: store <8 x i32>
; lacks: x i1>
define void @k(ptr addrspace(1) %x, i32 %enabled) {
entry:
  %i = call i64 @__bh_local_id_x()
  %on = icmp ne i32 %enabled, 0
  br i1 %on, label %then, label %done
then:
  %at = getelementptr inbounds i32, ptr addrspace(1) %x, i64 %i
  store i32 %enabled, ptr addrspace(1) %at
  br label %done
done:
  ret void
}
