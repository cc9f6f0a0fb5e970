// Running kernels, through a dispatch and through a bare function.
#include "client.h"

#include <dirent.h>
#include <sys/resource.h>
#include <unistd.h>

enum { ITEMS = 37 };

static int count_threads(void) {
    DIR *folder = opendir("/proc/self/task");
    int count = 0;
    for (struct dirent *entry; (entry = readdir(folder));) count += entry->d_name[0] != '.';
    closedir(folder);
    return count;
}

static spirl_error *saxpy(const spirl_kernel *kernel, uint64_t items) {
    float a = 3, x[ITEMS], y[ITEMS];
    for (int index = 0; index < ITEMS; index++) x[index] = index, y[index] = 1;
    spirl_argument arguments[] = {
        {.kind = SPIRL_VALUE, .data = &a, .bytes = sizeof a},
        {.kind = SPIRL_BUFFER, .data = x, .bytes = sizeof x},
        {.kind = SPIRL_BUFFER, .data = y, .bytes = sizeof y},
    };
    spirl_error *error = try_run(kernel, items, arguments, 3);
    for (int index = 0; !error && index < ITEMS; index++) EXPECT(y[index] == 3 * index + 1);
    return error;
}

CASE(a_kernel_runs_on_the_runtimes_threads) {
    OK(saxpy(kernel_of(load(SAMPLE("saxpy")), NULL), ITEMS));
    EXPECT(count_threads() == 1);
    spirl_runtime_options options = {.size = sizeof options, .threads = 3, .cache_folder = "cache"};
    OK(saxpy(kernel_of(load(SAMPLE("saxpy")), &options), ITEMS));
    EXPECT(count_threads() == 3 && opendir("cache"));
}

CASE(a_wrong_launch_is_refused) {
    spirl_runtime_options options = {.size = sizeof options, .checked_steps = 100};
    spirl_kernel *kernel = kernel_of(load(SAMPLE("saxpy")), &options);
    FAILS(saxpy(kernel, ITEMS + 1), SPIRL_FAULT, "37");
    FAILS(try_run(kernel, 1, NULL, 0), SPIRL_USAGE, "wrong number of arguments");
    FAILS(try_run(kernel, 1, &(spirl_argument){0}, 1), SPIRL_USAGE, "0 is no kind");
    FAILS(try_run(kernel, 1, &(spirl_argument){.kind = SPIRL_BUFFER, .bytes = 4}, 1), SPIRL_USAGE, "NULL");
    FAILS(try_run(kernel, 1, &(spirl_argument){.kind = SPIRL_SAMPLER}, 1), SPIRL_USAGE, "0 is no sampler");
    spirl_dispatch *dispatch;
    spirl_grid grid = {.size = sizeof grid, .dimensions = 4};
    FAILS(spirl_dispatch_create(kernel, &grid, NULL, 0, &dispatch), SPIRL_USAGE, "dimensions");
    spirl_code *code;
    FAILS(spirl_kernel_compile(kernel, NULL, &code), SPIRL_UNSUPPORTED, "checking");
}

CASE(a_range_is_right_or_refused) {
    spirl_kernel *kernel = kernel_of(load(SAMPLE("hello")), NULL);
    OK(try_run(kernel, 0, NULL, 0));
    spirl_dispatch *dispatch;
    spirl_grid grid = {sizeof grid, 2, {1ULL << 33, 1ULL << 31}, {2, 1}, {0}};
    FAILS(spirl_dispatch_create(kernel, &grid, NULL, 0, &dispatch), SPIRL_USAGE, "64 bits");
    grid = (spirl_grid){sizeof grid, 1, {2}, {0}, {UINT64_MAX - 1}};
    FAILS(spirl_dispatch_create(kernel, &grid, NULL, 0, &dispatch), SPIRL_USAGE, "64 bits");
    grid = (spirl_grid){sizeof grid, 2, {1ULL << 34, 3}, {2, 1}, {0}};
    OK(spirl_dispatch_create(kernel, &grid, NULL, 0, &dispatch));
    EXPECT(spirl_dispatch_groups(dispatch) == 3ULL << 33);
}

CASE(null_handles_are_refused) {
    spirl_module *module;
    spirl_program *program;
    spirl_kernel *kernel;
    spirl_dispatch *dispatch;
    spirl_code *code;
    spirl_grid grid = {.size = sizeof grid, .dimensions = 1};
    spirl_error *errors[] = {
        spirl_module_specialize(NULL, NULL, 0, &module), spirl_module_lower(NULL, NULL, &code),
        spirl_runtime_create(NULL, NULL), spirl_program_create(NULL, load("apply.spv"), &program),
        spirl_kernel_create(NULL, NULL, &kernel), spirl_kernel_check(NULL), spirl_kernel_compile(NULL, NULL, &code),
        spirl_dispatch_create(NULL, &grid, NULL, 0, &dispatch), spirl_dispatch_run(NULL),
        spirl_dispatch_run_groups(NULL, 0, 1, NULL, 0),
    };
    for (size_t index = 0; index < sizeof errors / sizeof *errors; index++) FAILS(errors[index], SPIRL_USAGE, "is NULL");
    EXPECT(!module && !program && !kernel && !dispatch && !code);
    EXPECT(!spirl_module_entry_point(NULL, 0) && !spirl_kernel_parameter(NULL, 0) && !spirl_program_environment(NULL));
    EXPECT(!spirl_dispatch_groups(NULL) && !spirl_dispatch_interface(NULL) && !spirl_code_function(NULL));
}

CASE(a_lack_of_memory_or_threads_is_an_error) {
    int32_t values[1] = {0}, total = 0;
    spirl_argument arguments[] = {
        {.kind = SPIRL_BUFFER, .data = values, .bytes = sizeof values},
        {.kind = SPIRL_BUFFER, .data = &total, .bytes = sizeof total},
        {.kind = SPIRL_LOCAL, .bytes = 4},
    };
    spirl_kernel *kernel = kernel_of(load(SAMPLE("sum")), NULL);
    OK(try_run(kernel, 1, arguments, 3));

    // There is room for small allocations, and none for a thread's stack.
    rlim_t pages;
    EXPECT(fscanf(fopen("/proc/self/statm", "r"), "%lu", &pages) == 1);
    rlim_t bytes = pages * getpagesize() + (12 << 20);
    EXPECT(!setrlimit(RLIMIT_AS, &(struct rlimit){bytes, bytes}));
    spirl_runtime *runtime;
    spirl_runtime_options options = {.size = sizeof options, .threads = 2};
    FAILS(spirl_runtime_create(&options, &runtime), SPIRL_SYSTEM, "cannot start a thread");
    arguments[2].bytes = 1 << 28;
    FAILS(try_run(kernel, 1, arguments, 3), SPIRL_SYSTEM, "scratch");
    spirl_program *program;
    OK(spirl_runtime_create(NULL, &runtime));
    FAILS(spirl_program_create(runtime, load("table.spv"), &program), SPIRL_SYSTEM, "variables");

    values[0] = 7, arguments[2].bytes = 4;
    OK(try_run(kernel, 1, arguments, 3));
    EXPECT(total == 7);
}

static int ticks;
static void tick(void) { ticks++; }
static int32_t negate(int32_t value) { return -value; }

static void apply(spirl_module *module, int factor, int bias) {
    spirl_import imports[] = {{"tick", tick}, {"scale", (void (*)(void))negate}};
    spirl_runtime_options options = {.size = sizeof options, .imports = imports, .import_count = 2};
    int32_t out[ITEMS];
    spirl_argument argument = {.kind = SPIRL_BUFFER, .data = out, .bytes = sizeof out};
    ticks = 0;
    OK(try_run(kernel_of(module, &options), ITEMS, &argument, 1));
    for (int index = 0; index < ITEMS; index++) EXPECT(out[index] == factor * index + bias);
    EXPECT(ticks == ITEMS);
}

CASE(an_import_is_the_hosts_only_if_that_names_it) {
    FAILS(spirl_kernel_check(kernel_of(load("apply.spv"), NULL)), SPIRL_USAGE, "\"tick\" is imported");
    apply(load("apply.spv"), -1, 5);
}

CASE(a_linked_definition_comes_before_the_hosts) {
    spirl_module *special, *linked;
    OK(spirl_module_specialize(load("apply.spv"), &(spirl_spec_value){7, 100}, 1, &special));
    OK(spirl_module_link((const spirl_module *[]){special, load("triple.spv")}, 2, &linked));
    apply(linked, 3, 100);
}

CASE(a_bare_function_prints_through_its_program) {
    char printed[TEXT_BYTES] = {0};
    spirl_runtime_options options = {.size = sizeof options, .print = append, .print_data = printed};
    spirl_runtime *runtime;
    spirl_program *program;
    spirl_kernel *kernel;
    spirl_code *code;
    OK(spirl_runtime_create(&options, &runtime));
    OK(spirl_program_create(runtime, load(SAMPLE("hello")), &program));
    OK(spirl_kernel_create(program, "hello", &kernel));
    OK(spirl_kernel_compile(kernel, NULL, &code));
    spirl_launch launch = {
        .size = sizeof launch, .dimensions = 1, .global_size = {5, 1, 1}, .group_size = {2, 1, 1},
        .group_count = {3, 1, 1}, .environment = *spirl_program_environment(program),
    };
    static _Alignas(SPIRL_ALIGNMENT) char scratch[1 << 16];
    EXPECT(spirl_code_scratch_bytes(code, 2, 1, 1) <= sizeof scratch && !spirl_code_bytes(code));
    EXPECT(spirl_code_function(code)(NULL, &launch, scratch, 1, 3) == 0);
    EXPECT(!strcmp(printed, "item 0 of group 1\nitem 1 of group 1\nitem 0 of group 2\n"));
}

CASE(images_have_one_layout_for_both_ways_to_launch) {
    // One channel of floats, and normalised coordinates that are clamped to the edge and blended.
    enum { FORMAT = 14 << 8, SAMPLER = 0x23 };
    float from[2][4] = {{0, 4, -1, -1}, {8, 12, -1, -1}}, to[2][4] = {{0}};
    const float expected[2][4] = {{0, 1, 3, 4}, {8, 9, 11, 12}};
    spirl_image source = {sizeof source, FORMAT, from, {2, 2, 1}, 1, sizeof from[0], sizeof from};
    spirl_image target = {sizeof target, FORMAT, to, {4, 2, 1}, 1, sizeof to[0], sizeof to};
    spirl_kernel *kernel = kernel_of(load(SAMPLE("resize")), NULL);

    spirl_argument arguments[] = {
        {.kind = SPIRL_IMAGE, .data = &source, .bytes = sizeof from},
        {.kind = SPIRL_SAMPLER, .sampler = SAMPLER},
        {.kind = SPIRL_IMAGE, .data = &target, .bytes = sizeof to},
    };
    spirl_grid grid = {.size = sizeof grid, .dimensions = 2, .global_size = {4, 2}};
    spirl_dispatch *dispatch;
    OK(spirl_dispatch_create(kernel, &grid, arguments, 3, &dispatch));
    OK(spirl_dispatch_run(dispatch));
    EXPECT(!memcmp(to, expected, sizeof to));

    memset(to, 0, sizeof to);
    spirl_code *code;
    OK(spirl_kernel_compile(kernel, NULL, &code));
    static _Alignas(SPIRL_ALIGNMENT) char block[128], scratch[1 << 16];
    uint64_t words[] = {(uintptr_t)&source, SAMPLER, (uintptr_t)&target};
    for (size_t index = 0; index < 3; index++) {
        const spirl_parameter *parameter = spirl_code_parameter(code, index);
        EXPECT(parameter->kind == arguments[index].kind && parameter->bytes == 8);
        memcpy(block + parameter->offset, &words[index], 8);
    }
    spirl_launch launch = {.size = sizeof launch, .dimensions = 2, .global_size = {4, 2, 1}};
    for (int axis = 0; axis < 3; axis++) {
        uint64_t chosen = spirl_code_interface(code)->group_size[axis], size = chosen ? chosen : 1;
        launch.group_size[axis] = size;
        launch.group_count[axis] = (launch.global_size[axis] + size - 1) / size;
    }
    EXPECT(spirl_code_scratch_bytes(code, 1, 1, 1) <= sizeof scratch);
    EXPECT(spirl_code_function(code)(block, &launch, scratch, 0, launch.group_count[0] * launch.group_count[1]) == 0);
    EXPECT(!memcmp(to, expected, sizeof to));
}

CASE(a_shaders_parameters_have_bindings) {
    spirl_kernel *kernel = kernel_of(load(SAMPLE("life")), NULL);
    const spirl_parameter *second = spirl_kernel_parameter(kernel, 1);
    EXPECT(second->is_bound && second->set == 0 && second->binding == 1);
}
