/* Stands in front of the Vulkan loader, to play what lavapipe is not. PRETEND names the parts:
 * `gpu` is a discrete GPU, `lost` loses the device at the second submission, `leak` forgets a fence. */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#define VK_NO_PROTOTYPES
#include <vulkan/vulkan.h>

static PFN_vkGetDeviceProcAddr real_vkGetDeviceProcAddr;
static PFN_vkGetPhysicalDeviceProperties real_vkGetPhysicalDeviceProperties;
static PFN_vkQueueSubmit real_vkQueueSubmit;
static PFN_vkDeviceWaitIdle real_vkDeviceWaitIdle;
static PFN_vkDestroyFence real_vkDestroyFence;
static int submissions;

#define INTERCEPT(function, part)                                  \
    if (!strcmp(name, #function) && strstr(getenv("PRETEND"), part)) { \
        real_##function = (PFN_##function)found;                   \
        return (PFN_vkVoidFunction)own_##function;                 \
    }

static void own_vkGetPhysicalDeviceProperties(VkPhysicalDevice device, VkPhysicalDeviceProperties *out) {
    real_vkGetPhysicalDeviceProperties(device, out);
    out->deviceType = VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU;
    strcpy(out->deviceName, "pretend GPU");
}

static VkResult own_vkQueueSubmit(VkQueue queue, uint32_t count, const VkSubmitInfo *work, VkFence fence) {
    return ++submissions > 1 ? VK_ERROR_DEVICE_LOST : real_vkQueueSubmit(queue, count, work, fence);
}

static VkResult own_vkDeviceWaitIdle(VkDevice device) {
    return submissions > 1 ? VK_ERROR_DEVICE_LOST : real_vkDeviceWaitIdle(device);
}

static void own_vkDestroyFence(VkDevice device, VkFence fence, const VkAllocationCallbacks *allocator) {
    (void)fence;
    real_vkDestroyFence(device, VK_NULL_HANDLE, allocator);
}

static PFN_vkVoidFunction own_vkGetDeviceProcAddr(VkDevice device, const char *name) {
    PFN_vkVoidFunction found = real_vkGetDeviceProcAddr(device, name);
    INTERCEPT(vkQueueSubmit, "lost")
    INTERCEPT(vkDeviceWaitIdle, "lost")
    INTERCEPT(vkDestroyFence, "leak")
    return found;
}

PFN_vkVoidFunction vkGetInstanceProcAddr(VkInstance instance, const char *name) {
    /* This file is libvulkan.so.1, so the real loader goes by its other name. */
    PFN_vkGetInstanceProcAddr real = dlsym(dlopen("libvulkan.so", RTLD_NOW), "vkGetInstanceProcAddr");
    PFN_vkVoidFunction found = real(instance, name);
    INTERCEPT(vkGetDeviceProcAddr, "")
    INTERCEPT(vkGetPhysicalDeviceProperties, "gpu")
    return found;
}
