#include "client.h"

#include <dlfcn.h>

void expect(bool holds, const char *file, int line, const char *text) {
    if (holds) return;
    fprintf(stderr, "%s:%d: %s\n", file, line, text);
    exit(1);
}

void expect_error(spirl_error *error, spirl_status status, const char *words, const char *file, int line) {
    const char *message = spirl_error_message(error);
    expect(spirl_error_status(error) == status && strstr(message, words), file, line, message);
    spirl_error_free(error);
}

spirl_error *try_load(const char *path, const spirl_load_options *options, spirl_module **out) {
    // The module starts at an odd address.
    static _Alignas(4) char bytes[1 << 16];
    FILE *file = fopen(path, "rb");
    EXPECT(file);
    size_t size = fread(bytes + 1, 1, sizeof bytes - 1, file);
    fclose(file);
    return spirl_module_load(bytes + 1, size, options, out);
}

spirl_module *load(const char *path) {
    spirl_module *module;
    OK(try_load(path, NULL, &module));
    return module;
}

spirl_kernel *kernel_of(spirl_module *module, const spirl_runtime_options *options) {
    spirl_runtime *runtime;
    spirl_program *program;
    spirl_kernel *kernel;
    OK(spirl_runtime_create(options, &runtime));
    OK(spirl_program_create(runtime, module, &program));
    spirl_runtime_free(runtime);
    spirl_module_free(module);
    OK(spirl_kernel_create(program, NULL, &kernel));
    spirl_program_free(program);
    return kernel;
}

spirl_error *try_run(const spirl_kernel *kernel, uint64_t items, const spirl_argument *arguments, size_t count) {
    spirl_grid grid = {.size = sizeof grid, .dimensions = 1, .global_size = {items}};
    spirl_dispatch *dispatch;
    spirl_error *error = spirl_dispatch_create(kernel, &grid, arguments, count, &dispatch);
    if (!error) error = spirl_dispatch_run(dispatch);
    spirl_dispatch_free(dispatch);
    return error;
}

void append(void *data, const char *text, size_t length) {
    EXPECT(strlen(data) + length < TEXT_BYTES);
    memcpy((char *)data + strlen(data), text, length);
}

int main(int argc, char **argv) {
    EXPECT(argc == 2);
    void (*run)(void) = (void (*)(void))dlsym(RTLD_DEFAULT, argv[1]);
    EXPECT(run);
    run();
}
