; check has: @_Z12write_imagei20ocl_image2d_array_woDv4_iS0_
; check has: @_Z11read_imagei14ocl_image1d_ro11ocl_sampleri
; normalise has: inttoptr i32 %sampler to ptr
target triple = "spir64-unknown-unknown"

define spir_kernel void @k(i8 addrspace(1)* %from, i8 addrspace(1)* %to, i32 %sampler) {
  %colour = call <4 x i32> @_Z11read_imagei11ocl_image1d11ocl_sampleri(i8 addrspace(1)* %from, i32 %sampler, i32 0)
  call void @_Z12write_imagei16ocl_image2darrayDv4_iS_(i8 addrspace(1)* %to, <4 x i32> zeroinitializer, <4 x i32> %colour)
  ret void
}

declare <4 x i32> @_Z11read_imagei11ocl_image1d11ocl_sampleri(i8 addrspace(1)*, i32, i32)
declare void @_Z12write_imagei16ocl_image2darrayDv4_iS_(i8 addrspace(1)*, <4 x i32>, <4 x i32>)

!opencl.kernels = !{!0}
!0 = !{void (i8 addrspace(1)*, i8 addrspace(1)*, i32)* @k, !1, !2}
!1 = !{!"kernel_arg_base_type", !"image1d_t", !"image2d_array_t", !"sampler_t"}
!2 = !{!"kernel_arg_access_qual", !"read_only", !"write_only", !"none"}
