; A table that a byte indexes is looked up in four registers.
; isa: avx512
; count 4: @llvm.x86.avx512.permvar.si.512
; lacks: load i8
define void @k(ptr addrspace(1) %x, ptr addrspace(1) %table) {
  %i = call i64 @__bh_global_id_x()
  %at = getelementptr inbounds i8, ptr addrspace(1) %x, i64 %i
  %byte = load i8, ptr addrspace(1) %at
  %index = zext i8 %byte to i64
  %entry = getelementptr inbounds i8, ptr addrspace(1) %table, i64 %index
  %found = load i8, ptr addrspace(1) %entry
  store i8 %found, ptr addrspace(1) %at
  ret void
}
