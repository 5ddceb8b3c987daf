; rejected: Instruction does not dominate all uses
; rejected: %late = add i32 1, 1
target triple = "spir64-unknown-unknown"

define spir_kernel void @k(i32 addrspace(1)* %out) {
  store i32 %late, i32 addrspace(1)* %out
  %late = add i32 1, 1
  ret void
}
