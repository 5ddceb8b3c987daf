; A divisor that all lanes share is inverted once.
; isa: avx512
; has: fdiv double
; has: fmul <16 x double>
; lacks: fdiv <
define void @k(ptr addrspace(1) %x, i32 %n) {
  %i = call i64 @__bh_global_id_x()
  %at = getelementptr inbounds i32, ptr addrspace(1) %x, i64 %i
  %value = load i32, ptr addrspace(1) %at
  %rest = urem i32 %value, %n
  store i32 %rest, ptr addrspace(1) %at
  ret void
}
