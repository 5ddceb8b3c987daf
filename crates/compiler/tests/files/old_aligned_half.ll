; check has: @_Z10vload_halfmPU3AS1KDh
; check has: @_Z15vstore_half_rtzfmPU3AS1Dh
target triple = "spir64-unknown-unknown"

define spir_kernel void @k(half addrspace(1)* %p) {
  %aligned = call float @_Z11vloada_halfmPKU3AS1Dh(i64 0, half addrspace(1)* %p)
  %plain = call float @_Z10vload_halfmPKU3AS1Dh(i64 1, half addrspace(1)* %p)
  %sum = fadd float %aligned, %plain
  call void @_Z16vstorea_half_rtzfmPU3AS1Dh(float %sum, i64 2, half addrspace(1)* %p)
  ret void
}

declare float @_Z11vloada_halfmPKU3AS1Dh(i64, half addrspace(1)*)
declare float @_Z10vload_halfmPKU3AS1Dh(i64, half addrspace(1)*)
declare void @_Z16vstorea_half_rtzfmPU3AS1Dh(float, i64, half addrspace(1)*)
