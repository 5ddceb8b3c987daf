; Stores to a private array do not keep an item's four bytes from being loaded as one word.
; isa: avx512
; lacks: load <64 x i8>
; lacks: @llvm.masked.load.v64i8
; has: @llvm.masked.load.v16i32
define void @k(ptr addrspace(1) %x, ptr addrspace(1) %out, i64 %pick) {
  %own = alloca [4 x i8]
  %i = call i64 @__bh_global_id_x()
  %from0 = getelementptr inbounds [4 x i8], ptr addrspace(1) %x, i64 %i
  %from1 = getelementptr inbounds i8, ptr addrspace(1) %from0, i64 1
  %from2 = getelementptr inbounds i8, ptr addrspace(1) %from0, i64 2
  %from3 = getelementptr inbounds i8, ptr addrspace(1) %from0, i64 3
  %to1 = getelementptr inbounds i8, ptr %own, i64 1
  %to2 = getelementptr inbounds i8, ptr %own, i64 2
  %to3 = getelementptr inbounds i8, ptr %own, i64 3
  %byte0 = load i8, ptr addrspace(1) %from0
  store i8 %byte0, ptr %own
  %byte1 = load i8, ptr addrspace(1) %from1
  store i8 %byte1, ptr %to1
  %byte2 = load i8, ptr addrspace(1) %from2
  store i8 %byte2, ptr %to2
  %byte3 = load i8, ptr addrspace(1) %from3
  store i8 %byte3, ptr %to3
  %picked = getelementptr inbounds i8, ptr %own, i64 %pick
  %result = load i8, ptr %picked
  %at = getelementptr inbounds i8, ptr addrspace(1) %out, i64 %i
  store i8 %result, ptr addrspace(1) %at
  ret void
}
