; The fields of an array of structs are read and written together, as dense vectors.
; isa: avx512
; facts: 16x1
; count 1: load <48 x float>
; count 1: store <48 x float>
; lacks: llvm.masked
%point = type { float, float, float }
define void @k(ptr addrspace(1) %points) {
  %id = call i64 @__bh_local_id_x()
  %px = getelementptr inbounds %point, ptr addrspace(1) %points, i64 %id, i32 0
  %py = getelementptr inbounds %point, ptr addrspace(1) %points, i64 %id, i32 1
  %pz = getelementptr inbounds %point, ptr addrspace(1) %points, i64 %id, i32 2
  %x = load float, ptr addrspace(1) %px
  %xx = fmul float %x, %x
  %x4 = fmul float %xx, %xx
  %x5 = fmul float %x4, %x
  store float %x5, ptr addrspace(1) %px
  %y = load float, ptr addrspace(1) %py
  %xy = fdiv float %x5, %y
  store float %xy, ptr addrspace(1) %py
  %z = load float, ptr addrspace(1) %pz
  %xyz = fdiv float %xy, %z
  store float %xyz, ptr addrspace(1) %pz
  ret void
}
