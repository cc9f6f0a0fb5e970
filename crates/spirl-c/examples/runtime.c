// A miniature runtime: it loads a module, lists its kernels, and runs one on threads of its own.
//
//     cc runtime.c $(pkg-config --cflags --libs spirl) -pthread -o runtime
//     ./runtime spirv-samples/sum.spv
#include <inttypes.h>
#include <pthread.h>
#include <spirl.h>
#include <stdio.h>
#include <stdlib.h>

enum { THREADS = 4, ITEMS = 1024, GROUP = 64 };

static void check(spirl_error *error) {
    if (!error) return;
    fprintf(stderr, "error %u: %s\n", spirl_error_status(error), spirl_error_message(error));
    spirl_error_free(error);
    exit(1);
}

// Refuses a module that declares more than spirl can run.
static spirl_module *load(const char *path) {
    static char bytes[1 << 20];
    FILE *file = fopen(path, "rb");
    if (!file) perror(path), exit(1);
    size_t size = fread(bytes, 1, sizeof bytes, file);
    fclose(file);

    spirl_load_options options = {.size = sizeof options, .allowed = spirl_support_running()};
    spirl_module *module;
    check(spirl_module_load(bytes, size, &options, &module));
    return module;
}

static void list_kernels(const spirl_module *module) {
    const spirl_entry_point *entry;
    for (size_t index = 0; (entry = spirl_module_entry_point(module, index)); index++) {
        printf("%s takes", entry->name);
        for (size_t at = 0; at < entry->argument_count; at++)
            printf("%s %s", at ? "," : "", spirl_module_argument(module, index, at)->type_name);
        printf("\n");
    }
}

struct share {
    const spirl_dispatch *dispatch;
    uint64_t first, end;
    pthread_t thread;
};

// Each thread has its own scratch, which holds the local memory of the group that it is running.
static void *work(void *data) {
    struct share *share = data;
    size_t bytes = spirl_dispatch_scratch_bytes(share->dispatch);
    void *scratch = aligned_alloc(SPIRL_ALIGNMENT, bytes);
    spirl_error *error = spirl_dispatch_run_groups(share->dispatch, share->first, share->end, scratch, bytes);
    free(scratch);
    return error;
}

static void run_on_own_threads(const spirl_dispatch *dispatch) {
    struct share shares[THREADS];
    uint64_t groups = spirl_dispatch_groups(dispatch);
    for (uint64_t index = 0; index < THREADS; index++) {
        struct share *share = &shares[index];
        share->dispatch = dispatch;
        share->first = groups * index / THREADS;
        share->end = groups * (index + 1) / THREADS;
        if (pthread_create(&share->thread, NULL, work, share)) fputs("no thread\n", stderr), exit(1);
    }
    for (int index = 0; index < THREADS; index++) {
        void *error;
        pthread_join(shares[index].thread, &error);
        check(error);
    }
}

int main(int argc, char **argv) {
    if (argc != 2) return fputs("usage: runtime sum.spv\n", stderr), 2;
    spirl_module *module = load(argv[1]);
    list_kernels(module);

    spirl_runtime *runtime;
    spirl_program *program;
    spirl_kernel *kernel;
    check(spirl_runtime_create(NULL, &runtime));
    check(spirl_program_create(runtime, module, &program));
    check(spirl_kernel_create(program, "sum", &kernel));

    int32_t values[ITEMS], total = 0;
    for (int index = 0; index < ITEMS; index++) values[index] = index + 1;
    spirl_argument arguments[] = {
        {.kind = SPIRL_BUFFER, .data = values, .bytes = sizeof values},
        {.kind = SPIRL_BUFFER, .data = &total, .bytes = sizeof total},
        {.kind = SPIRL_LOCAL, .bytes = GROUP * sizeof(int32_t)},
    };
    spirl_grid grid = {.size = sizeof grid, .dimensions = 1, .global_size = {ITEMS}, .group_size = {GROUP}};
    spirl_dispatch *dispatch;
    check(spirl_dispatch_create(kernel, &grid, arguments, 3, &dispatch));
    run_on_own_threads(dispatch);
    printf("the sum of 1 to %d is %" PRId32 "\n", ITEMS, total);

    spirl_dispatch_free(dispatch);
    spirl_kernel_free(kernel);
    spirl_program_free(program);
    spirl_runtime_free(runtime);
    spirl_module_free(module);
}
