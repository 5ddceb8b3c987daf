//! The table through which the ICD loader calls the driver, and the same functions by name.

use std::arch::naked_asm;
use std::mem::offset_of;

use bulkhead_runtime::{Context, Event, Kernel, Memory, Program, Queue, Sampler};
use opencl_sys::cl_icd::cl_icd_dispatch;
use opencl_sys::{CL_COMMAND_SVM_MEMCPY, CL_COMMAND_SVM_MEMFILL};

use crate::abi::absent::absent;
use crate::abi::entry::{command, creation, entry, mapping, plain, query};
use crate::abi::handle::{release, retain};
use crate::api::*;

macro_rules! table {
    ($($name:ident: $form:ident $arguments:tt,)*) => {
        pub static DISPATCH: cl_icd_dispatch = cl_icd_dispatch { $($name: Some(entry!($name: $form $arguments)),)* };
        $(export!($name);)*
    };
}

/// Exports a slot under its name, for applications that link the driver in place of a loader.
macro_rules! export {
    ($name:ident) => {
        // SAFETY: the jump leaves the arguments and the stack as they came, for a function of the type that the name has.
        #[unsafe(naked)]
        #[unsafe(no_mangle)]
        extern "C" fn $name() {
            #[cfg(target_arch = "x86_64")]
            naked_asm!("jmp [rip + {} + {}]", sym DISPATCH, const offset_of!(cl_icd_dispatch, $name));
            #[cfg(target_arch = "aarch64")]
            naked_asm!(
                "adrp x16, {table}+{slot}",
                "ldr x16, [x16, :lo12:{table}+{slot}]",
                "br x16",
                table = sym DISPATCH,
                slot = const offset_of!(cl_icd_dispatch, $name),
            );
        }
    };
}

table! {
    clGetPlatformIDs: plain(platform::list),
    clGetPlatformInfo: query(platform::info),
    clGetDeviceIDs: plain(device::list),
    clGetDeviceInfo: query(device_info::info),
    clCreateContext: creation(context::create),
    clCreateContextFromType: creation(context::create_from_type),
    clRetainContext: plain(retain::<Context>),
    clReleaseContext: plain(release::<Context>),
    clGetContextInfo: query(context::info),
    clCreateCommandQueue: creation(queue::create),
    clRetainCommandQueue: plain(retain::<Queue>),
    clReleaseCommandQueue: plain(release::<Queue>),
    clGetCommandQueueInfo: query(queue::info),
    clSetCommandQueueProperty: plain(queue::set_property),
    clCreateBuffer: creation(memory::create_buffer),
    clCreateImage2D: creation(image::create_2d),
    clCreateImage3D: creation(image::create_3d),
    clRetainMemObject: plain(retain::<Memory>),
    clReleaseMemObject: plain(release::<Memory>),
    clGetSupportedImageFormats: plain(image::supported_formats),
    clGetMemObjectInfo: query(memory::info),
    clGetImageInfo: query(image::info),
    clCreateSampler: creation(sampler::create),
    clRetainSampler: plain(retain::<Sampler>),
    clReleaseSampler: plain(release::<Sampler>),
    clGetSamplerInfo: query(sampler::info),
    clCreateProgramWithSource: creation(program::create_with_source),
    clCreateProgramWithBinary: creation(program::create_with_binary),
    clRetainProgram: plain(retain::<Program>),
    clReleaseProgram: plain(release::<Program>),
    clBuildProgram: plain(program::build),
    clUnloadCompiler: plain(platform::unload_any_compiler),
    clGetProgramInfo: plain(program::info),
    clGetProgramBuildInfo: query(program::build_info),
    clCreateKernel: creation(kernel::create),
    clCreateKernelsInProgram: plain(kernel::create_all),
    clRetainKernel: plain(retain::<Kernel>),
    clReleaseKernel: plain(release::<Kernel>),
    clSetKernelArg: plain(kernel::set_argument),
    clGetKernelInfo: query(kernel_info::info),
    clGetKernelWorkGroupInfo: query(kernel_info::work_group_info),
    clWaitForEvents: plain(event::wait),
    clGetEventInfo: query(event::info),
    clRetainEvent: plain(retain::<Event>),
    clReleaseEvent: plain(release::<Event>),
    clGetEventProfilingInfo: query(event::profiling_info),
    clFlush: plain(queue::flush),
    clFinish: plain(queue::finish),
    clEnqueueReadBuffer: command(buffer_commands::read),
    clEnqueueWriteBuffer: command(buffer_commands::write),
    clEnqueueCopyBuffer: command(buffer_commands::copy),
    clEnqueueReadImage: command(image_commands::read),
    clEnqueueWriteImage: command(image_commands::write),
    clEnqueueCopyImage: command(image_commands::copy),
    clEnqueueCopyImageToBuffer: command(image_commands::copy_to_buffer),
    clEnqueueCopyBufferToImage: command(image_commands::copy_from_buffer),
    clEnqueueMapBuffer: mapping(buffer_commands::map),
    clEnqueueMapImage: mapping(image_commands::map),
    clEnqueueUnmapMemObject: command(memory::unmap),
    clEnqueueNDRangeKernel: command(launch::nd_range),
    clEnqueueTask: command(launch::task),
    clEnqueueNativeKernel: command(launch::native),
    clEnqueueMarker: plain(queue::old_marker),
    clEnqueueWaitForEvents: plain(queue::wait_for_events),
    clEnqueueBarrier: plain(queue::old_barrier),
    clGetExtensionFunctionAddress: plain(platform::function_address),
    clCreateFromGLBuffer: absent(),
    clCreateFromGLTexture2D: absent(),
    clCreateFromGLTexture3D: absent(),
    clCreateFromGLRenderbuffer: absent(),
    clGetGLObjectInfo: absent(),
    clGetGLTextureInfo: absent(),
    clEnqueueAcquireGLObjects: absent(),
    clEnqueueReleaseGLObjects: absent(),
    clGetGLContextInfoKHR: absent(),
    clGetDeviceIDsFromD3D10KHR: absent(),
    clCreateFromD3D10BufferKHR: absent(),
    clCreateFromD3D10Texture2DKHR: absent(),
    clCreateFromD3D10Texture3DKHR: absent(),
    clEnqueueAcquireD3D10ObjectsKHR: absent(),
    clEnqueueReleaseD3D10ObjectsKHR: absent(),
    clSetEventCallback: plain(event::set_callback),
    clCreateSubBuffer: creation(memory::create_sub_buffer),
    clSetMemObjectDestructorCallback: plain(memory::set_destructor),
    clCreateUserEvent: creation(event::create_user),
    clSetUserEventStatus: plain(event::set_user_status),
    clEnqueueReadBufferRect: command(buffer_commands::read_rect),
    clEnqueueWriteBufferRect: command(buffer_commands::write_rect),
    clEnqueueCopyBufferRect: command(buffer_commands::copy_rect),
    clCreateSubDevicesEXT: absent(),
    clRetainDeviceEXT: plain(device::retain),
    clReleaseDeviceEXT: plain(device::release),
    clCreateEventFromGLsyncKHR: absent(),
    clCreateSubDevices: plain(device::divide),
    clRetainDevice: plain(device::retain),
    clReleaseDevice: plain(device::release),
    clCreateImage: creation(image::create),
    clCreateProgramWithBuiltInKernels: creation(program::create_with_built_in_kernels),
    clCompileProgram: plain(program::compile),
    clLinkProgram: creation(program::link),
    clUnloadPlatformCompiler: plain(platform::unload_compiler),
    clGetKernelArgInfo: query(kernel_info::argument_info),
    clEnqueueFillBuffer: command(buffer_commands::fill),
    clEnqueueFillImage: command(image_commands::fill),
    clEnqueueMigrateMemObjects: command(memory::migrate),
    clEnqueueMarkerWithWaitList: command(queue::marker),
    clEnqueueBarrierWithWaitList: command(queue::barrier),
    clGetExtensionFunctionAddressForPlatform: plain(platform::function_address_for),
    clCreateFromGLTexture: absent(),
    clGetDeviceIDsFromD3D11KHR: absent(),
    clCreateFromD3D11BufferKHR: absent(),
    clCreateFromD3D11Texture2DKHR: absent(),
    clCreateFromD3D11Texture3DKHR: absent(),
    clCreateFromDX9MediaSurfaceKHR: absent(),
    clEnqueueAcquireD3D11ObjectsKHR: absent(),
    clEnqueueReleaseD3D11ObjectsKHR: absent(),
    clGetDeviceIDsFromDX9MediaAdapterKHR: absent(),
    clEnqueueAcquireDX9MediaSurfacesKHR: absent(),
    clEnqueueReleaseDX9MediaSurfacesKHR: absent(),
    clCreateFromEGLImageKHR: absent(),
    clEnqueueAcquireEGLObjectsKHR: absent(),
    clEnqueueReleaseEGLObjectsKHR: absent(),
    clCreateEventFromEGLSyncKHR: absent(),
    clCreateCommandQueueWithProperties: creation(queue::create_with_properties),
    clCreatePipe: creation(pipe::create),
    clGetPipeInfo: query(pipe::info),
    clSVMAlloc: plain(svm::allocate),
    clSVMFree: plain(svm::free),
    clEnqueueSVMFree: command(svm::enqueue_free),
    clEnqueueSVMMemcpy: command(svm::copy::<CL_COMMAND_SVM_MEMCPY>),
    clEnqueueSVMMemFill: command(svm::fill::<CL_COMMAND_SVM_MEMFILL>),
    clEnqueueSVMMap: command(svm::map),
    clEnqueueSVMUnmap: command(svm::unmap),
    clCreateSamplerWithProperties: creation(sampler::create_with_properties),
    clSetKernelArgSVMPointer: plain(kernel::set_pointer_argument),
    clSetKernelExecInfo: plain(kernel::set_execution_info),
    clGetKernelSubGroupInfoKHR: plain(kernel_info::sub_group_info),
    clCloneKernel: creation(kernel::duplicate),
    clCreateProgramWithIL: creation(program::create_with_il),
    clEnqueueSVMMigrateMem: command(svm::migrate),
    clGetDeviceAndHostTimer: plain(device::timers),
    clGetHostTimer: plain(device::host_timer),
    clGetKernelSubGroupInfo: plain(kernel_info::sub_group_info),
    clSetDefaultDeviceCommandQueue: plain(device_queue::set_default),
    clSetProgramReleaseCallback: absent(),
    clSetProgramSpecializationConstant: plain(program::specialise),
    clCreateBufferWithProperties: creation(memory::create_buffer_with_properties),
    clCreateImageWithProperties: creation(image::create_with_properties),
    clSetContextDestructorCallback: plain(context::set_destructor),
    clGetKernelSuggestedLocalWorkSize: plain(launch::suggest_local_size),
}
