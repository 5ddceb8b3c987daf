; check has: and i32 %count, 31
target triple = "spir64-unknown-unknown"

define spir_kernel void @k(i32 addrspace(1)* %out, i32 %count) {
  %bit = shl i32 1, %count
  store i32 %bit, i32 addrspace(1)* %out
  ret void
}
