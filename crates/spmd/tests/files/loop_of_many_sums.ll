; Sixteen sums do not fit AVX2's registers, so two loops make eight each, and both load `x`.
; facts: 8x1
; count 2: load <8 x float>
; count 16: @llvm.fma
define void @k(ptr addrspace(3) %x, ptr addrspace(1) %out, i64 %n) {
entry:
  %id = call i64 @__bh_local_id_x()
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%next, %loop]
  %s0 = phi float [0.0, %entry], [%t0, %loop]
  %s1 = phi float [1.0, %entry], [%t1, %loop]
  %s2 = phi float [2.0, %entry], [%t2, %loop]
  %s3 = phi float [3.0, %entry], [%t3, %loop]
  %s4 = phi float [4.0, %entry], [%t4, %loop]
  %s5 = phi float [5.0, %entry], [%t5, %loop]
  %s6 = phi float [6.0, %entry], [%t6, %loop]
  %s7 = phi float [7.0, %entry], [%t7, %loop]
  %s8 = phi float [8.0, %entry], [%t8, %loop]
  %s9 = phi float [9.0, %entry], [%t9, %loop]
  %s10 = phi float [10.0, %entry], [%t10, %loop]
  %s11 = phi float [11.0, %entry], [%t11, %loop]
  %s12 = phi float [12.0, %entry], [%t12, %loop]
  %s13 = phi float [13.0, %entry], [%t13, %loop]
  %s14 = phi float [14.0, %entry], [%t14, %loop]
  %s15 = phi float [15.0, %entry], [%t15, %loop]
  %at = getelementptr inbounds [8 x float], ptr addrspace(3) %x, i64 %i, i64 %id
  %v = load float, ptr addrspace(3) %at
  %t0 = call float @llvm.fma.f32(float %s0, float %v, float %v)
  %t1 = call float @llvm.fma.f32(float %s1, float %v, float %v)
  %t2 = call float @llvm.fma.f32(float %s2, float %v, float %v)
  %t3 = call float @llvm.fma.f32(float %s3, float %v, float %v)
  %t4 = call float @llvm.fma.f32(float %s4, float %v, float %v)
  %t5 = call float @llvm.fma.f32(float %s5, float %v, float %v)
  %t6 = call float @llvm.fma.f32(float %s6, float %v, float %v)
  %t7 = call float @llvm.fma.f32(float %s7, float %v, float %v)
  %t8 = call float @llvm.fma.f32(float %s8, float %v, float %v)
  %t9 = call float @llvm.fma.f32(float %s9, float %v, float %v)
  %t10 = call float @llvm.fma.f32(float %s10, float %v, float %v)
  %t11 = call float @llvm.fma.f32(float %s11, float %v, float %v)
  %t12 = call float @llvm.fma.f32(float %s12, float %v, float %v)
  %t13 = call float @llvm.fma.f32(float %s13, float %v, float %v)
  %t14 = call float @llvm.fma.f32(float %s14, float %v, float %v)
  %t15 = call float @llvm.fma.f32(float %s15, float %v, float %v)
  %next = add nuw nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %end
end:
  %u1 = fsub float %t0, %t1
  %u2 = fsub float %u1, %t2
  %u3 = fsub float %u2, %t3
  %u4 = fsub float %u3, %t4
  %u5 = fsub float %u4, %t5
  %u6 = fsub float %u5, %t6
  %u7 = fsub float %u6, %t7
  %u8 = fsub float %u7, %t8
  %u9 = fsub float %u8, %t9
  %u10 = fsub float %u9, %t10
  %u11 = fsub float %u10, %t11
  %u12 = fsub float %u11, %t12
  %u13 = fsub float %u12, %t13
  %u14 = fsub float %u13, %t14
  %u15 = fsub float %u14, %t15
  %own = getelementptr inbounds float, ptr addrspace(1) %out, i64 %id
  store float %u15, ptr addrspace(1) %own
  ret void
}
