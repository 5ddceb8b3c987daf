; With no bound on the buffer, the code checks that a uint index has not wrapped.
; isa: avx512
; facts: none
; summary: checked strides: 1
; has: llvm.masked.load.v16i32
; has: llvm.masked.gather.v16i32
define void @k(ptr addrspace(1) %x, ptr addrspace(1) %y, i32 %shift) {
  %i = call i64 @__bh_global_id_x()
  %low = trunc i64 %i to i32
  %sum = add i32 %low, %shift
  %index = zext i32 %sum to i64
  %from = getelementptr inbounds i32, ptr addrspace(1) %x, i64 %index
  %value = load i32, ptr addrspace(1) %from
  %a = mul i32 %value, %value
  %b = xor i32 %a, %low
  %c = mul i32 %b, %a
  %to = getelementptr inbounds i32, ptr addrspace(1) %y, i64 %i
  store i32 %c, ptr addrspace(1) %to
  ret void
}
