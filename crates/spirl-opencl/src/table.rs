//! The dispatch table, through which the loader makes every call.

use opencl_sys::cl_icd::cl_icd_dispatch;
use opencl_sys::*;

use crate::ffi::entry::*;
use crate::ffi::{release, retain};
use crate::memory::{self, map, svm, transfer};
use crate::{absent, context, device, event, image, kernel, platform, program, queue, sampler};

pub static TABLE: cl_icd_dispatch = cl_icd_dispatch {
    clGetPlatformIDs: takes3(platform::ids),
    clGetPlatformInfo: takes5(platform::info),
    clGetExtensionFunctionAddress: takes1(platform::extension_function),
    clGetExtensionFunctionAddressForPlatform: takes2(platform::own_extension_function),
    clUnloadCompiler: Some(platform::unload_compiler),
    clUnloadPlatformCompiler: takes1(platform::unload_own_compiler),

    clGetDeviceIDs: takes5(device::ids),
    clGetDeviceInfo: takes5(device::info),
    clRetainDevice: takes1(device::retain_or_release),
    clReleaseDevice: takes1(device::retain_or_release),
    clGetHostTimer: takes2(device::host_timer),
    clGetDeviceAndHostTimer: takes3(device::timers),

    clCreateContext: takes6(context::from_devices),
    clCreateContextFromType: takes5(context::from_type),
    clRetainContext: takes1(retain::<context::Context>),
    clReleaseContext: takes1(release::<context::Context>),
    clGetContextInfo: takes5(context::info),
    clSetContextDestructorCallback: takes3(context::on_destruction),

    clCreateCommandQueue: takes4(queue::with_flags),
    clCreateCommandQueueWithProperties: takes4(queue::with_properties),
    clRetainCommandQueue: takes1(retain::<queue::Queue>),
    clReleaseCommandQueue: takes1(release::<queue::Queue>),
    clGetCommandQueueInfo: takes5(queue::info),
    clSetCommandQueueProperty: takes4(queue::set_flags),
    clFlush: takes1(queue::flush),
    clFinish: takes1(queue::finish),
    clEnqueueMarker: takes2(queue::marker),
    clEnqueueBarrier: takes1(queue::barrier),
    clEnqueueWaitForEvents: takes3(queue::wait_for),
    clEnqueueMarkerWithWaitList: takes4(queue::synchronise::<CL_COMMAND_MARKER>),
    clEnqueueBarrierWithWaitList: takes4(queue::synchronise::<CL_COMMAND_BARRIER>),

    clCreateUserEvent: takes2(event::user),
    clRetainEvent: takes1(retain::<event::Event>),
    clReleaseEvent: takes1(release::<event::Event>),
    clSetUserEventStatus: takes2(event::end_user),
    clSetEventCallback: takes4(event::on_status),
    clWaitForEvents: takes2(event::wait),
    clGetEventInfo: takes5(event::info),
    clGetEventProfilingInfo: takes5(event::profile),

    clCreateBuffer: takes5(memory::buffer),
    clCreateBufferWithProperties: takes6(memory::buffer_with_properties),
    clCreateSubBuffer: takes5(memory::sub_buffer),
    clRetainMemObject: takes1(retain::<memory::Memory>),
    clReleaseMemObject: takes1(release::<memory::Memory>),
    clGetMemObjectInfo: takes5(memory::info),
    clSetMemObjectDestructorCallback: takes3(memory::on_destruction),
    clEnqueueReadBuffer: takes9(transfer::read_or_write::<CL_COMMAND_READ_BUFFER>),
    clEnqueueWriteBuffer: takes9(transfer::read_or_write::<CL_COMMAND_WRITE_BUFFER>),
    clEnqueueReadBufferRect: takes14(
        transfer::read_or_write_rectangle::<CL_COMMAND_READ_BUFFER_RECT>,
    ),
    clEnqueueWriteBufferRect: takes14(
        transfer::read_or_write_rectangle::<CL_COMMAND_WRITE_BUFFER_RECT>,
    ),
    clEnqueueCopyBuffer: takes9(transfer::copy),
    clEnqueueCopyBufferRect: takes13(transfer::copy_rectangle),
    clEnqueueFillBuffer: takes9(transfer::fill),
    clEnqueueMapBuffer: takes10(map::buffer),
    clEnqueueUnmapMemObject: takes6(map::unmap),
    clEnqueueMigrateMemObjects: takes7(map::migrate),

    clSVMAlloc: takes4(svm::allocate),
    clSVMFree: takes2(svm::free),
    clEnqueueSVMFree: takes8(svm::free_later),
    clEnqueueSVMMemcpy: takes8(svm::copy::<CL_COMMAND_SVM_MEMCPY>),
    clEnqueueSVMMemFill: takes8(svm::fill::<CL_COMMAND_SVM_MEMFILL>),
    clEnqueueSVMMap: takes8(svm::map),
    clEnqueueSVMUnmap: takes5(svm::unmap),
    clEnqueueSVMMigrateMem: takes8(svm::migrate),

    clCreateImage: takes6(image::with_description),
    clCreateImageWithProperties: takes7(image::with_properties),
    clCreateImage2D: takes8(image::flat),
    clCreateImage3D: takes10(image::solid),
    clGetSupportedImageFormats: takes6(image::formats),
    clGetImageInfo: takes5(image::info),
    clEnqueueReadImage: takes11(image::transfer::read_or_write::<CL_COMMAND_READ_IMAGE>),
    clEnqueueWriteImage: takes11(image::transfer::read_or_write::<CL_COMMAND_WRITE_IMAGE>),
    clEnqueueCopyImage: takes9(image::transfer::copy),
    clEnqueueCopyImageToBuffer: takes9(image::transfer::copy_to_buffer),
    clEnqueueCopyBufferToImage: takes9(image::transfer::copy_from_buffer),
    clEnqueueFillImage: takes8(image::transfer::fill),
    clEnqueueMapImage: takes12(image::transfer::map),

    clCreateSampler: takes5(sampler::with_modes),
    clCreateSamplerWithProperties: takes3(sampler::with_properties),
    clRetainSampler: takes1(retain::<sampler::Sampler>),
    clReleaseSampler: takes1(release::<sampler::Sampler>),
    clGetSamplerInfo: takes5(sampler::info),

    clCreateProgramWithSource: takes5(program::with_source),
    clCreateProgramWithIL: takes4(program::with_il),
    clCreateProgramWithBinary: takes7(program::with_binary),
    clRetainProgram: takes1(retain::<program::Program>),
    clReleaseProgram: takes1(release::<program::Program>),
    clSetProgramSpecializationConstant: takes4(program::specialize),
    clBuildProgram: takes6(program::build::build),
    clCompileProgram: takes9(program::build::compile),
    clLinkProgram: takes9(program::build::link),
    clGetProgramInfo: takes5(program::info),
    clGetProgramBuildInfo: takes6(program::build_info),

    clCreateKernel: takes3(kernel::named),
    clCreateKernelsInProgram: takes4(kernel::all),
    clCloneKernel: takes2(kernel::duplicate),
    clRetainKernel: takes1(retain::<kernel::Kernel>),
    clReleaseKernel: takes1(release::<kernel::Kernel>),
    clSetKernelArg: takes4(kernel::argument::set),
    clSetKernelArgSVMPointer: takes3(kernel::argument::set_pointer),
    clSetKernelExecInfo: takes4(kernel::argument::set_execution_info),
    clGetKernelInfo: takes5(kernel::info::general),
    clGetKernelArgInfo: takes6(kernel::info::argument),
    clGetKernelWorkGroupInfo: takes6(kernel::info::group),
    clGetKernelSubGroupInfo: takes8(kernel::info::sub_group),
    clGetKernelSubGroupInfoKHR: takes8(kernel::info::sub_group),
    clEnqueueNDRangeKernel: takes9(kernel::launch::range),
    clEnqueueTask: takes5(kernel::launch::task),

    clCreateSubDevices: takes5(absent::sub_devices),
    clCreatePipe: takes6(absent::pipe),
    clGetPipeInfo: takes5(absent::pipe_info),
    clSetDefaultDeviceCommandQueue: takes3(absent::device_queue),
    clSetProgramReleaseCallback: takes3(absent::program_destructor),
    clCreateProgramWithBuiltInKernels: takes5(absent::built_in_kernels),
    clEnqueueNativeKernel: takes10(absent::native_kernel),

    // The rest belong to extensions that the platform does not report.
    // SAFETY: each field is a number or an optional function.
    ..unsafe { std::mem::zeroed() }
};
