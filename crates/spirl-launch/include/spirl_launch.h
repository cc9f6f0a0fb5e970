/* libspirl_launch: the calls through which MLIR launches compute shaders, on Vulkan or on the CPU. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The message of this thread's first failure since it last asked, or NULL. It lasts until the next call. */
const char *spirlLaunchError(void);
/* 0, unless a call on this handle from initVulkan has failed. */
int32_t spirlLaunchStatus(void *launch);
/* "cpu" or the Vulkan device's name, or NULL if none can be opened. It lasts until spirlLaunchRelease. */
const char *spirlLaunchDevice(void);
/* Frees the device, the threads and all code, once no handle needs them. A later launch starts afresh. */
void spirlLaunchRelease(void);

/* The older calls. After one fails, the others do nothing with that handle. */
void *initVulkan(void);
void setBinaryShader(void *launch, const void *spirv, uint32_t bytes);
void setEntryPoint(void *launch, const char *name);
void setNumWorkGroups(void *launch, uint32_t x, uint32_t y, uint32_t z);
void runOnVulkan(void *launch);
void deinitVulkan(void *launch);

/* `memref` points at struct { T *allocated, *aligned; int64_t offset, sizes[RANK], strides[RANK]; }, which is
 * read at once. The header of a stub defines those that it needs. */
void bindMemRef1DFloat(void *launch, uint32_t set, uint32_t binding, const void *memref);
void bindMemRef1DHalf(void *launch, uint32_t set, uint32_t binding, const void *memref);
void bindMemRef1DInt32(void *launch, uint32_t set, uint32_t binding, const void *memref);
void bindMemRef1DInt16(void *launch, uint32_t set, uint32_t binding, const void *memref);
void bindMemRef1DInt8(void *launch, uint32_t set, uint32_t binding, const void *memref);
void bindMemRef2DFloat(void *launch, uint32_t set, uint32_t binding, const void *memref);
void bindMemRef2DHalf(void *launch, uint32_t set, uint32_t binding, const void *memref);
void bindMemRef2DInt32(void *launch, uint32_t set, uint32_t binding, const void *memref);
void bindMemRef2DInt16(void *launch, uint32_t set, uint32_t binding, const void *memref);
void bindMemRef2DInt8(void *launch, uint32_t set, uint32_t binding, const void *memref);
void bindMemRef3DFloat(void *launch, uint32_t set, uint32_t binding, const void *memref);
void bindMemRef3DHalf(void *launch, uint32_t set, uint32_t binding, const void *memref);
void bindMemRef3DInt32(void *launch, uint32_t set, uint32_t binding, const void *memref);
void bindMemRef3DInt16(void *launch, uint32_t set, uint32_t binding, const void *memref);
void bindMemRef3DInt8(void *launch, uint32_t set, uint32_t binding, const void *memref);

/* The calls of MLIR 22. A function lasts as long as its module. */
void *mgpuModuleLoad(const void *spirv, size_t bytes);
void mgpuModuleUnload(void *module);
void *mgpuModuleGetFunction(void *module, const char *name);
void *mgpuStreamCreate(void);
void mgpuStreamSynchronize(void *stream);
void mgpuStreamDestroy(void *stream);
/* For binding i of set 0, parameters[2 * i] points at the address and parameters[2 * i + 1] at a size_t of
 * bytes. The local size and the shared memory are the module's own, whatever is passed. */
void mgpuLaunchKernel(void *function, size_t groups_x, size_t groups_y, size_t groups_z, size_t local_x,
                      size_t local_y, size_t local_z, int32_t shared_bytes, void *stream, void **parameters,
                      void **extra, size_t count);

#ifdef __cplusplus
}
#endif
