// Stands in for the Vulkan loader, and passes everything on to the real one, REAL_LOADER. While the
// current folder has a file `lost` or `outdated`, no image can be acquired. As with a real driver,
// only a new surface ends the first, and only a new swap chain the second.

#include <dlfcn.h>
#include <unistd.h>

#include <string_view>

namespace {

constexpr int SURFACE_LOST = -1000000000, OUT_OF_DATE = -1000001004;

using Find = void* (*)(void*, const char*);
using Create = int (*)(void*, void*, void*, void*);
using Acquire = int (*)(void*, void*, unsigned long, void*, void*, void*);

Find real_find_for_device;
Create real_create_surface, real_create_swap_chain;
Acquire real_acquire;

int create_surface(void* instance, void* info, void* allocator, void* surface) {
    unlink("lost");
    return real_create_surface(instance, info, allocator, surface);
}

int create_swap_chain(void* device, void* info, void* allocator, void* chain) {
    unlink("outdated");
    return real_create_swap_chain(device, info, allocator, chain);
}

int acquire(void* device, void* chain, unsigned long wait, void* signal, void* fence, void* index) {
    if (access("lost", F_OK) == 0) return SURFACE_LOST;
    if (access("outdated", F_OK) == 0) return OUT_OF_DATE;
    return real_acquire(device, chain, wait, signal, fence, index);
}

template <typename Function>
void* intercept(void* found, Function& real, Function stand_in) {
    if (!found) return nullptr;
    real = reinterpret_cast<Function>(found);
    return reinterpret_cast<void*>(stand_in);
}

void* find_for_device(void* device, const char* text) {
    void* found = real_find_for_device(device, text);
    std::string_view name = text;
    if (name == "vkAcquireNextImageKHR") return intercept(found, real_acquire, acquire);
    if (name != "vkCreateSwapchainKHR") return found;
    return intercept(found, real_create_swap_chain, create_swap_chain);
}

} // namespace

extern "C" void* vkGetInstanceProcAddr(void* instance, const char* text) {
    static void* real_find = dlsym(dlopen(REAL_LOADER, RTLD_NOW), "vkGetInstanceProcAddr");
    void* found = reinterpret_cast<Find>(real_find)(instance, text);
    std::string_view name = text;
    if (name == "vkGetDeviceProcAddr")
        return intercept(found, real_find_for_device, find_for_device);
    if (name != "vkCreateXlibSurfaceKHR") return found;
    return intercept(found, real_create_surface, create_surface);
}
