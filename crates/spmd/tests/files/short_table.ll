; A table of twelve words is looked up with a permutation for each register that it fills.
; facts: 8x1
; count 2: @llvm.x86.avx2.permd
@table = addrspace(2) constant [12 x i32] [i32 3, i32 1, i32 4, i32 1, i32 5, i32 9, i32 2, i32 6, i32 5, i32 3, i32 5, i32 8]
define void @k(ptr addrspace(1) %a) {
  %id = call i64 @__bh_local_id_x()
  %own = getelementptr inbounds i32, ptr addrspace(1) %a, i64 %id
  %index = load i32, ptr addrspace(1) %own
  %entry = getelementptr inbounds i32, ptr addrspace(2) @table, i32 %index
  %value = load i32, ptr addrspace(2) %entry
  store i32 %value, ptr addrspace(1) %own
  ret void
}
