; An index that is a long chain of sums, each of the two before, is followed only so far.
; facts: 8x1
; has: llvm.masked.gather
define void @k(ptr addrspace(1) %a, ptr addrspace(1) %out, i64 %n) {
  %id = call i64 @__bh_local_id_x()
  %i0 = mul i64 %id, %n
  %i1 = add i64 %i0, %id
  %i2 = add i64 %i1, %i0
  %i3 = add i64 %i2, %i1
  %i4 = add i64 %i3, %i2
  %i5 = add i64 %i4, %i3
  %i6 = add i64 %i5, %i4
  %i7 = add i64 %i6, %i5
  %i8 = add i64 %i7, %i6
  %i9 = add i64 %i8, %i7
  %i10 = add i64 %i9, %i8
  %i11 = add i64 %i10, %i9
  %i12 = add i64 %i11, %i10
  %i13 = add i64 %i12, %i11
  %i14 = add i64 %i13, %i12
  %i15 = add i64 %i14, %i13
  %i16 = add i64 %i15, %i14
  %i17 = add i64 %i16, %i15
  %i18 = add i64 %i17, %i16
  %i19 = add i64 %i18, %i17
  %i20 = add i64 %i19, %i18
  %i21 = add i64 %i20, %i19
  %i22 = add i64 %i21, %i20
  %i23 = add i64 %i22, %i21
  %i24 = add i64 %i23, %i22
  %i25 = add i64 %i24, %i23
  %i26 = add i64 %i25, %i24
  %i27 = add i64 %i26, %i25
  %i28 = add i64 %i27, %i26
  %i29 = add i64 %i28, %i27
  %i30 = add i64 %i29, %i28
  %i31 = add i64 %i30, %i29
  %i32 = add i64 %i31, %i30
  %i33 = add i64 %i32, %i31
  %i34 = add i64 %i33, %i32
  %i35 = add i64 %i34, %i33
  %i36 = add i64 %i35, %i34
  %i37 = add i64 %i36, %i35
  %i38 = add i64 %i37, %i36
  %i39 = add i64 %i38, %i37
  %i40 = add i64 %i39, %i38
  %from = getelementptr inbounds i32, ptr addrspace(1) %a, i64 %i40
  %value = load i32, ptr addrspace(1) %from
  %to = getelementptr inbounds i32, ptr addrspace(1) %out, i64 %id
  store i32 %value, ptr addrspace(1) %to
  ret void
}
