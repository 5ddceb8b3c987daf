; One vector at the end does not make a kernel that works on a private array one of whole vectors.
; summary: width 8
define void @k(ptr addrspace(1) %a, i64 %n) {
entry:
  %id = call i64 @__bh_global_id_x()
  %array = alloca [64 x i32], align 32
  %own = getelementptr inbounds <8 x i32>, ptr addrspace(1) %a, i64 %id
  %seed = load <8 x i32>, ptr addrspace(1) %own
  store <8 x i32> %seed, ptr %array
  br label %loop
loop:
  %j = phi i64 [ 0, %entry ], [ %next, %loop ]
  %slot = and i64 %j, 63
  %at = getelementptr inbounds i32, ptr %array, i64 %slot
  %value = load i32, ptr %at
  %square = mul i32 %value, %value
  %more = add i32 %square, 1
  store i32 %more, ptr %at
  %next = add nsw i64 %j, 1
  %again = icmp slt i64 %next, %n
  br i1 %again, label %loop, label %done
done:
  %result = load <8 x i32>, ptr %array
  store <8 x i32> %result, ptr addrspace(1) %own
  ret void
}
