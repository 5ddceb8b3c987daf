; The lanes' copies of a private array are interleaved, so a uniform index is one vector access.
; facts: 8x1
; has: load <8 x i32>
; lacks: gather
; lacks: alloca
define void @k(ptr addrspace(1) %x, i64 %write, i64 %read) {
  %array = alloca [100 x i32]
  %i = call i64 @__bh_local_id_x()
  %low = trunc i64 %i to i32
  %to = getelementptr inbounds i32, ptr %array, i64 %write
  store i32 %low, ptr %to
  %from = getelementptr inbounds i32, ptr %array, i64 %read
  %value = load i32, ptr %from
  %at = getelementptr inbounds i32, ptr addrspace(1) %x, i64 %i
  store i32 %value, ptr addrspace(1) %at
  ret void
}
