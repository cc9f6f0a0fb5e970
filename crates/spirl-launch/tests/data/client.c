/* A host program. Its argument names a case, and it prints the device that it ran on. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "alias.h"
#include "cube.h"
#include "scale.h"
#include "spirl_launch.h"
#include "triple.h"

#define CHECK(condition) \
    ((condition) ? (void)0 : (printf("line %d: %s\n", __LINE__, #condition), exit(1)))
#define SAME(array, ...) CHECK(!memcmp(array, (__typeof__(array)){__VA_ARGS__}, sizeof array))
#define FLOATS(data, offset, size, stride) &(MemRef1DFloat){NULL, (float *)data, offset, {size}, {stride}}
#define INTS(data, offset, size, stride) &(MemRef1DInt32){NULL, data, offset, {size}, {stride}}

static uint32_t module[1024];

static size_t load(const char *path) {
    FILE *file = fopen(path, "rb");
    size_t bytes = fread(module, 1, sizeof module, file);
    fclose(file);
    return bytes;
}

static int failed_with(const char *words) {
    const char *message = spirlLaunchError();
    return message && strstr(message, words) && !spirlLaunchError();
}

static void stubs_link_together(void) {
    static const float source[3] = {1, 2, 3};
    float target[4] = {0, 0, 0, -1};
    CHECK(!scale(1, 1, 1, FLOATS(source, 0, 3, 1), FLOATS(target, 0, 3, 1)));
    CHECK(!triple(1, 1, 1, FLOATS(target, 0, 3, 1), FLOATS(target, 0, 3, 1)));
    SAME(target, 6, 12, 18, -1);
    CHECK(!scale(0, 1, 1, FLOATS(source, 0, 3, 1), FLOATS(target, 0, 3, 1)));
    CHECK(!scale(1, 1, 1, FLOATS(NULL, 0, 0, 1), FLOATS(NULL, 0, 0, 1)));
    SAME(target, 6, 12, 18, -1);
}

static void offsets_and_strides_are_honoured(void) {
    static const float source[4] = {1, 2, 3, 4};
    float target[6] = {0};
    CHECK(!scale(1, 1, 1, FLOATS(source, 3, 3, -1), FLOATS(target, 1, 3, 2)));
    SAME(target, 0, 8, 0, 6, 0, 4);
    CHECK(!scale(1, 1, 1, FLOATS(target, 1, 3, 2), FLOATS(target, 0, 3, 2)));
    SAME(target, 16, 8, 12, 6, 8, 4);
    CHECK(!scale(1, 1, 1, FLOATS(source, 0, 2, 0), FLOATS(target, 3, 2, 1)));
    SAME(target, 16, 8, 12, 2, 2, 4);

    int16_t padded[2][4][5] = {0}, transposed[4][3][2] = {0};
    int32_t count = 0;
    CHECK(!cube(4, 3, 2, &(MemRef3DInt16){NULL, **padded, 6, {2, 3, 4}, {20, 5, 1}}, INTS(&count, 0, 1, 1)));
    CHECK(!cube(4, 3, 2, &(MemRef3DInt16){NULL, **transposed, 0, {2, 3, 4}, {1, 2, 6}}, INTS(&count, 0, 1, 1)));
    CHECK(count == 48);
    for (int z = 0; z < 2; z++)
        for (int y = -1; y < 3; y++)
            for (int x = -1; x < 4; x++) {
                int is_inside = x >= 0 && y >= 0, expected = is_inside ? 100 * z + 10 * y + x : 0;
                CHECK(padded[z][y + 1][x + 1] == expected && (!is_inside || transposed[x][y][z] == expected));
            }
}

static void one_memref_at_two_bindings_aliases(void) {
    int32_t close[2] = {0}, apart[3] = {0};
    CHECK(!alias(1, 1, 1, INTS(close, 0, 2, 1), INTS(close, 0, 2, 1)));
    CHECK(!alias(1, 1, 1, INTS(apart, 0, 2, 2), INTS(apart, 0, 2, 2)));
    SAME(close, 8, 7);
    SAME(apart, 8, 0, 7);
}

static void a_write_that_a_copy_would_miss_fails(void) {
    int32_t data[5] = {0, 1, 2, 3, 4};
    /* The second element of each is data[2]. */
    CHECK(alias(1, 1, 1, INTS(data, 1, 2, 1), INTS(data, 0, 2, 2)) && failed_with("where memrefs overlap"));
    CHECK(alias(1, 1, 1, INTS(data, 4, 2, -2), INTS(data, 1, 2, 1)) && failed_with("where memrefs overlap"));
    CHECK(alias(1, 1, 1, INTS(data, 0, 2, 0), INTS(data, 3, 2, 1)) && failed_with("repeats its elements"));
    SAME(data, 0, 1, 2, 3, 4);
    /* These share only data[0], which is not written. */
    CHECK(!alias(1, 1, 1, INTS(data, 0, 2, 1), INTS(data, 4, 2, -4)));
    SAME(data, 0, 7, 2, 3, 1);
}

static void narrow_elements_fill_up_a_word(void) {
    _Alignas(4) int16_t halves[4] = {1, 1, 1, -1};
    void *handle = initVulkan();
    for (uint32_t binding = 0; binding < 2; binding++)
        bindMemRef1DInt16(handle, 0, binding, &(struct { void *a, *b; int64_t c[3]; }){NULL, halves, {0, 3, 1}});
    setBinaryShader(handle, module, load("alias.spv"));
    setNumWorkGroups(handle, 1, 1, 1);
    runOnVulkan(handle);
    deinitVulkan(handle);
    SAME(halves, 8, 0, 7, -1);
}

static void *scale_growing_buffers(void *seed) {
    for (int count = 1; count < 200000; count *= 7) {
        float *data = malloc(count * sizeof *data);
        for (int i = 0; i < count; i++)
            data[i] = i + (intptr_t)seed;
        CHECK(!scale(count / 64 + 1, 1, 1, FLOATS(data, 0, count, 1), FLOATS(data, 0, count, 1)));
        for (int i = 0; i < count; i++)
            CHECK(data[i] == 2 * (i + (intptr_t)seed));
        free(data);
    }
    return NULL;
}

static void threads_launch_at_once(void) {
    pthread_t threads[3];
    for (intptr_t i = 0; i < 3; i++)
        CHECK(!pthread_create(&threads[i], NULL, scale_growing_buffers, (void *)i));
    for (int i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
}

/* Launches what is in `module` with the first `count` bindings at `data`, and returns the status. */
static int32_t launch(size_t bytes, const char *entry, uint32_t count, float *data) {
    void *handle = initVulkan();
    for (uint32_t binding = 0; binding < count; binding++)
        bindMemRef1DFloat(handle, 0, binding, FLOATS(data, 0, 2, 1));
    setBinaryShader(handle, module, bytes);
    setEntryPoint(handle, entry);
    setNumWorkGroups(handle, 1, 1, 1);
    runOnVulkan(handle);
    int32_t status = spirlLaunchStatus(handle);
    deinitVulkan(handle);
    return status;
}

static void failures_leave_the_buffers(void) {
    float data[2] = {1, 2};
    size_t bytes = load("scale.spv");
    CHECK(launch(bytes, "main", 1, data) && failed_with("at 0.1, where nothing is bound"));
    CHECK(launch(bytes, "absent", 2, data) && failed_with("no entry point is called \"absent\""));
    CHECK(launch(bytes - 4, "main", 2, data) && spirlLaunchError());
    CHECK(launch(load("life.spv"), "main", 2, data) && failed_with("push constants"));
    CHECK(launch(load("saxpy.spv"), "saxpy", 2, data) && failed_with("not a compute shader"));
    CHECK(scale(1, 1, 1, NULL, FLOATS(data, 0, 2, 1)) && failed_with("0.0: it is null"));
    CHECK(scale(1, 1, 1, FLOATS(data, 0, 2, 1), FLOATS(data, 0, -2, 1)) && failed_with("sizes is -2"));
    CHECK(scale(1LL << 32, 1, 1, FLOATS(data, 0, 2, 1), FLOATS(data, 0, 2, 1)) && failed_with("count of groups"));
    int16_t few[4] = {0};
    int32_t count = 0;
    CHECK(cube(1, 1, 1, &(MemRef3DInt16){NULL, few, 0, {1, 1, 4}, {4, 4, 1}}, INTS(&count, 0, 1, 1)));
    SAME(data, 1, 2);
    /* A success hides no earlier failure. */
    CHECK(!launch(load("scale.spv"), "main", 2, data) && failed_with("needs at least 48 bytes"));
    SAME(data, 2, 4);
}

static void launch_function(void *function, float *data, size_t count) {
    size_t bytes = 2 * sizeof *data;
    void *stream = mgpuStreamCreate(), *parameters[] = {&data, &bytes, &data, &bytes};
    mgpuLaunchKernel(function, 1, 1, 1, 64, 1, 1, 0, stream, parameters, NULL, count);
    mgpuStreamSynchronize(stream);
    mgpuStreamDestroy(stream);
}

static void mgpu_calls_launch_and_fail(void) {
    float data[2] = {1, 2};
    void *good = mgpuModuleLoad(module, load("scale.spv")), *bad = mgpuModuleLoad("not SPIR-V!!", 12);
    CHECK(spirlLaunchError());
    memset(module, 0, sizeof module);
    for (int round = 0; round < 2; round++) {
        launch_function(mgpuModuleGetFunction(bad, "main"), data, 4);
        CHECK(spirlLaunchError());
        launch_function(mgpuModuleGetFunction(good, "main"), data, 4);
        CHECK(!spirlLaunchError());
    }
    launch_function(mgpuModuleGetFunction(good, "main"), data, 2);
    CHECK(failed_with("nothing is bound"));
    SAME(data, 4, 8);
    mgpuModuleUnload(good);
    mgpuModuleUnload(bad);
}

static void huge_ranges_and_wrong_handles_are_refused(void) {
    float data[2] = {1, 2};
    /* 64 invocations in each group make 2^32. */
    CHECK(scale(1 << 26, 1, 1, FLOATS(data, 0, 2, 1), FLOATS(data, 0, 2, 1)) && failed_with("past the limit"));
    CHECK(scale(1 << 30, 1 << 30, 1 << 30, FLOATS(data, 0, 2, 1), FLOATS(data, 0, 2, 1)) && failed_with("64 bits"));
    CHECK(scale(1, -1, 1, FLOATS(data, 0, 2, 1), FLOATS(data, 0, 2, 1)) && failed_with("count of groups"));
    CHECK(!scale(1, 1, 0, FLOATS(data, 0, 2, 1), FLOATS(data, 0, 2, 1)));
    void *handle = initVulkan();
    bindMemRef2DInt8(handle, 0, 0, &(struct { void *a, *b; int64_t c[5]; }){NULL, data, {0, 1LL << 40, 1LL << 40}});
    CHECK(spirlLaunchStatus(handle) && failed_with("does not fit in memory"));
    deinitVulkan(handle);

    runOnVulkan(NULL);
    CHECK(spirlLaunchStatus(NULL) && failed_with("the handle is null"));
    CHECK(!mgpuModuleGetFunction(NULL, "main") && failed_with("the module is null"));
    launch_function(NULL, data, 4);
    CHECK(failed_with("the function is null"));
    mgpuModuleUnload(mgpuModuleLoad(module, -1));
    CHECK(failed_with("cannot have"));
    deinitVulkan(NULL);
    mgpuModuleUnload(NULL);
    SAME(data, 1, 2);
}

static void a_lost_device_fails_until_released(void) {
    float data[2] = {1, 2};
    size_t bytes = load("scale.spv");
    CHECK(!launch(bytes, "main", 2, data));
    for (int round = 0; round < 2; round++)
        CHECK(launch(bytes, "main", 2, data) && failed_with("the Vulkan device was lost"));
    spirlLaunchRelease();
    setenv("PRETEND", "", 1);
    CHECK(!launch(bytes, "main", 2, data));
    SAME(data, 4, 8);
}

static void vulkan_refuses_what_it_cannot_do(void) {
    float data[3] = {1, 5, 3};
    CHECK(scale(1 << 30, 1, 1, FLOATS(data, 0, 2, 1), FLOATS(data, 0, 2, 1)) && failed_with("past the limit"));
    CHECK(scale(1, 1, 1, FLOATS(data, 0, 2, 1), FLOATS(data, 1, 2, 1)) && failed_with("overlap"));
    SAME(data, 1, 5, 3);
}

static void no_device_is_a_failure(void) {
    float data[2] = {1, 2};
    CHECK(launch(load("scale.spv"), "main", 2, data) && spirlLaunchError());
    SAME(data, 1, 2);
    exit(0);
}

int main(int count, char **arguments) {
#define CASE(name) count == 2 && !strcmp(arguments[1], #name) ? name():
    CASE(stubs_link_together)
    CASE(offsets_and_strides_are_honoured)
    CASE(one_memref_at_two_bindings_aliases)
    CASE(a_write_that_a_copy_would_miss_fails)
    CASE(narrow_elements_fill_up_a_word)
    CASE(threads_launch_at_once)
    CASE(failures_leave_the_buffers)
    CASE(mgpu_calls_launch_and_fail)
    CASE(huge_ranges_and_wrong_handles_are_refused)
    CASE(a_lost_device_fails_until_released)
    CASE(vulkan_refuses_what_it_cannot_do)
    CASE(no_device_is_a_failure)
    exit(2);
    CHECK(!spirlLaunchError());
    puts(spirlLaunchDevice());
    spirlLaunchRelease();
}
