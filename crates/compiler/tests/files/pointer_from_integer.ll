; rejected: this 32-bit module depends on the size of a pointer: 'k' makes a pointer from an integer
target triple = "spir-unknown-unknown"

define spir_kernel void @k(i32 %address) {
  %pointer = inttoptr i32 %address to i32 addrspace(1)*
  store i32 0, i32 addrspace(1)* %pointer
  ret void
}
