// Building, linking and storing programs.
#include "client.h"

#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *STORE = SOURCE(kernel void k(global int *a) { a[0] = VALUE; });

static unsigned char bytes[1 << 16];

static size_t load(const char *path) {
    FILE *file = fopen(path, "rb");
    CHECK(file);
    return fread(bytes, 1, sizeof bytes, file);
}

static cl_program from_binary(size_t size) {
    return clCreateProgramWithBinary(context, 1, &device, &size, (const unsigned char *[]){bytes}, NULL, &code);
}

static cl_program stored_and_loaded(cl_program program) {
    size_t size = INFO(size_t, clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES);
    CHECK(size <= sizeof bytes);
    OK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof(void *), (void *[]){bytes}, NULL));
    return MADE(from_binary(size));
}

static int stored_value(cl_kernel kernel) { return read_int(launch(kernel, 1, NULL), 0); }

static void fails(const char *source, const char *options, cl_int wanted, const char *words) {
    cl_program program = from_source(source);
    EQUAL(clBuildProgram(program, 0, NULL, options, NULL, NULL), wanted);
    EQUAL(INFO(cl_int, clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_STATUS), CL_BUILD_ERROR);
    CHECK(strstr(build_log(program), words));
    REFUSED(clCreateKernel(program, "k", &code), CL_INVALID_PROGRAM_EXECUTABLE);
}

CASE(a_failed_build_says_why) {
    fails("\n\nkernel void k() { x = 1; }", "", CL_BUILD_PROGRAM_FAILURE, "<source>:3:19: error");
    fails("int lost(void); kernel void k(global int *a) { *a = lost(); }", "", CL_BUILD_PROGRAM_FAILURE, "lost");
    fails(STORE, "-DVALUE=1 -cl-std=CL9.9", CL_INVALID_BUILD_OPTIONS, "CL9.9");
    fails(STORE, "-DVALUE=1 -Xclang -ast-dump", CL_INVALID_BUILD_OPTIONS, "-Xclang");
    fails(STORE, "-D", CL_INVALID_BUILD_OPTIONS, "needs a value");
    fails(STORE, "-D \"VALUE=1", CL_INVALID_BUILD_OPTIONS, "quote");

    OK(setenv("SPIRL_CLANG", "./no-such-clang", 1));
    EQUAL(INFO(cl_bool, clGetDeviceInfo, device, CL_DEVICE_COMPILER_AVAILABLE), CL_FALSE);
    EQUAL(clBuildProgram(from_source(STORE), 0, NULL, "", NULL, NULL), CL_COMPILER_NOT_AVAILABLE);
}

CASE(an_application_may_ignore_its_children) {
    signal(SIGCHLD, SIG_IGN);
    EQUAL(stored_value(build(from_source(STORE), "-DVALUE=3")), 3);
    fails(STORE, "", CL_BUILD_PROGRAM_FAILURE, "undeclared identifier 'VALUE'");
}

CASE(options_reach_the_compiler_as_text) {
    OK(mkdir("a $(b) c", 0700));
    FILE *header = fopen("a $(b) c/value.h", "w");
    fputs("#define BASE 40\n", header);
    fclose(header);
    // A byte order mark and CRLF, as an editor may save them.
    cl_program program = from_source("\xEF\xBB\xBF#include <value.h>\r\n"
                                     "kernel void k(global int *a) { *a = VALUE; }\r\n");
    EQUAL(stored_value(build(program, "-I \"a $(b) c\"\t-D \"VALUE=BASE + sizeof(\\\";\\\")\" -Werror")), 42);
    EQUAL(clBuildProgram(program, 0, NULL, "", NULL, NULL), CL_INVALID_OPERATION); // It has a kernel.
}

static cl_program compiled(const char *source, const char *header_name, cl_int wanted) {
    cl_program program = from_source(source);
    cl_program header = from_source("int twice(int); inline int one(void) { return 1; }");
    EQUAL(clCompileProgram(program, 0, NULL, "", 1, &header, &header_name, NULL, NULL), wanted);
    return program;
}

static cl_program linked(const char *options, cl_uint count, cl_program *parts) {
    return clLinkProgram(context, 0, NULL, options, count, parts, NULL, NULL, &code);
}

CASE(programs_are_compiled_apart_and_linked) {
    cl_program caller = compiled("#include \"lib/a.h\"\nkernel void k(global int *a) { *a = twice(20) + one(); }",
            "lib/a.h", 0);
    cl_program callee = compiled("#include \"a.h\"\nint twice(int x) { return 2 * x + one(); }", "a.h", 0);
    cl_program library = stored_and_loaded(MADE(linked("-create-library", 1, &callee)));
    EQUAL(INFO(cl_uint, clGetProgramBuildInfo, library, device, CL_PROGRAM_BINARY_TYPE),
            CL_PROGRAM_BINARY_TYPE_LIBRARY);
    cl_program whole = MADE(linked("", 2, (cl_program[]){caller, library}));
    EQUAL(stored_value(MADE(clCreateKernel(whole, "k", &code))), 42);

    cl_program broken = linked("", 1, &caller);
    EQUAL(code, CL_LINK_PROGRAM_FAILURE);
    CHECK(strstr(build_log(broken), "twice"));
    REFUSED(linked("-DX", 1, &caller), CL_INVALID_LINKER_OPTIONS);
    REFUSED(linked("", 1, &whole), CL_INVALID_OPERATION);
    CHECK(strstr(build_log(compiled("", "../a.h", CL_COMPILE_PROGRAM_FAILURE)), "../a.h"));
}

CASE(a_specialisation_is_kept_in_the_binary) {
    size_t size = load(DATA "constant.spv");
    REFUSED(clCreateProgramWithIL(context, bytes, size - 4, &code), CL_INVALID_VALUE);
    cl_program program = MADE(clCreateProgramWithIL(context, bytes, size, &code));
    EQUAL(clSetProgramSpecializationConstant(program, 8, 4, &(int){1}), CL_INVALID_SPEC_ID);
    EQUAL(clSetProgramSpecializationConstant(program, 7, 8, &(long){1}), CL_INVALID_VALUE);
    OK(clSetProgramSpecializationConstant(program, 7, 4, &(int){-9}));
    EQUAL(stored_value(build(program, "")), -9);
    EQUAL(stored_value(build(stored_and_loaded(program), "")), -9);
}

CASE(a_group_has_the_number_of_sub_groups_that_its_kernel_requires) {
    size_t size = load(DATA "sub-groups.spv");
    cl_kernel kernel = build(MADE(clCreateProgramWithIL(context, bytes, size, &code)), "");
    EQUAL(read_int(launch(kernel, 96, NULL), 0), 3);
    EQUAL(read_int(launch(kernel, 17, SIZES(17)), 0), 3);
    EQUAL(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, SIZES(96), SIZES(16), NO_EVENTS), CL_INVALID_WORK_GROUP_SIZE);
}

// The file stands for every binary that applications have stored. It must never be made again.
CASE(a_binary_of_version_1_still_opens) {
    size_t size = load(DATA "version-1.bin");
    cl_kernel kernel = build(MADE(from_binary(size)), "");
    EQUAL(stored_value(kernel), 5);
    EQUAL(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, SIZES(3), SIZES(2), NO_EVENTS), CL_INVALID_WORK_GROUP_SIZE);
    for (size_t shorter = 1; shorter < size; shorter++) REFUSED(from_binary(shorter), CL_INVALID_BINARY);
    bytes[11] = 1; // A version to come.
    REFUSED(from_binary(size), CL_INVALID_BINARY);
}

// This one is a compiled object of `data/quirks.cl`, with faults of clang 22's that the library forgives.
CASE(an_object_of_version_1_still_links) {
    cl_program object = MADE(from_binary(load(DATA "version-1-object.bin")));
    cl_mem buffer = launch(MADE(clCreateKernel(MADE(linked("", 1, &object)), "k", &code)), 4, SIZES(4));
    const int expected[] = {4, 1, 8, 3};
    for (int i = 0; i < 4; i++) EQUAL(read_int(buffer, i), expected[i]);
}

// This one is `data/imports.cl`, from when LLVM's back end wrote the driver's modules.
CASE(imports_in_a_binary_of_version_1_still_run) {
    cl_mem buffer = launch(build(MADE(from_binary(load(DATA "version-1-imports.bin"))), ""), 8, SIZES(4));
    const int expected[] = {8, 12, -7, 33, 44, 2050, -6, 21};
    for (int i = 0; i < 8; i++) EQUAL(read_int(buffer, i), expected[i]);
}

// Code sets this variable, since SPIR-V's initialiser cannot. That must be no kernel, and happen only once.
CASE(a_variable_that_names_itself_is_set_once_for_each_program) {
    const char *source = SOURCE(
        global struct Cell { global struct Cell *next; } cells[2] = {{&cells[1]}, {&cells[0]}};
        kernel void k(global int *a) {
            a[0] = cells[0].next - cells;
            cells[0].next = cells;
        });
    cl_program program = from_source(source);
    cl_kernel kernel = build(program, "-cl-std=CL3.0");
    CHECK(!strcmp(TEXT(clGetProgramInfo, program, CL_PROGRAM_KERNEL_NAMES), "k"));
    EQUAL(stored_value(kernel), 1);
    EQUAL(stored_value(MADE(clCreateKernel(program, "k", &code))), 0);
    EQUAL(stored_value(build(stored_and_loaded(program), "")), 1);
}

CASE(a_kernel_describes_itself) {
    const char *source = SOURCE(
        typedef struct { int a; } Pair;
        kernel __attribute__((reqd_work_group_size(8, 2, 1)))
        void k(global const uint *restrict in, local float4 *tile, Pair größe, write_only image2d_t out) {
            local int own[16];
            own[get_local_id(0)] = in[0];
            barrier(CLK_LOCAL_MEM_FENCE);
            write_imagei(out, (int2)(0), own[größe.a]);
        });
    cl_kernel kernel = build(from_source(source), "-cl-kernel-arg-info");
    CHECK(!strcmp(TEXT(clGetKernelArgInfo, kernel, 0, CL_KERNEL_ARG_TYPE_NAME), "uint*"));
    CHECK(!strcmp(TEXT(clGetKernelArgInfo, kernel, 2, CL_KERNEL_ARG_NAME), "größe"));
    EQUAL(INFO(cl_ulong, clGetKernelArgInfo, kernel, 0, CL_KERNEL_ARG_TYPE_QUALIFIER),
            CL_KERNEL_ARG_TYPE_CONST | CL_KERNEL_ARG_TYPE_RESTRICT);
    EQUAL(INFO(cl_uint, clGetKernelArgInfo, kernel, 1, CL_KERNEL_ARG_ADDRESS_QUALIFIER), CL_KERNEL_ARG_ADDRESS_LOCAL);
    EQUAL(INFO(cl_uint, clGetKernelArgInfo, kernel, 3, CL_KERNEL_ARG_ACCESS_QUALIFIER),
            CL_KERNEL_ARG_ACCESS_WRITE_ONLY);
    CHECK(!strcmp(TEXT(clGetKernelInfo, kernel, CL_KERNEL_ATTRIBUTES), "reqd_work_group_size(8,2,1)"));
    OK(clSetKernelArg(kernel, 1, 100, NULL));
    EQUAL(INFO(cl_ulong, clGetKernelWorkGroupInfo, kernel, NULL, CL_KERNEL_LOCAL_MEM_SIZE), 164);
    EQUAL(clSetKernelArg(kernel, 2, 8, &(long){0}), CL_INVALID_ARG_SIZE);
    EQUAL(clEnqueueNDRangeKernel(queue, kernel, 2, NULL, SIZES(8, 2), SIZES(8, 1), NO_EVENTS),
            CL_INVALID_WORK_GROUP_SIZE);
    EQUAL(clEnqueueNDRangeKernel(queue, kernel, 2, NULL, SIZES(8, 2), NULL, NO_EVENTS), CL_INVALID_KERNEL_ARGS);
    EQUAL(clGetKernelArgInfo(build(from_source(source), ""), 0, CL_KERNEL_ARG_NAME, 0, NULL, NULL),
            CL_KERNEL_ARG_INFO_NOT_AVAILABLE);
}

CASE(a_variable_links_whatever_type_its_initialiser_has) {
    const char *types = "struct pair { char a; int b; }; union either { char c; long l; };\n";
    const char *bodies[] = {
        SOURCE(global struct pair both = {1, 2}, pairs[] = {{3, 4}}; global union either one = {5};
               global int sparse[100] = {6};),
        SOURCE(extern global struct pair both, pairs[]; extern global union either one; extern global int sparse[];
               kernel __attribute__((vec_type_hint(uint4))) void k(global int *a) {
                   *a = both.b * 1000 + pairs[0].b * 100 + one.c * 10 + sparse[0] + sparse[99];
               })};
    cl_program parts[2];
    for (int i = 0; i < 2; i++) {
        parts[i] = MADE(clCreateProgramWithSource(context, 2, (const char *[]){types, bodies[i]}, NULL, &code));
        OK(clCompileProgram(parts[i], 0, NULL, "-cl-std=CL3.0", 0, NULL, NULL, NULL, NULL));
    }
    cl_program whole = MADE(clLinkProgram(context, 0, NULL, "", 2, parts, NULL, NULL, &code));
    cl_kernel kernel = MADE(clCreateKernel(whole, "k", &code));
    EQUAL(read_int(launch(kernel, 1, NULL), 0), 2456);
    CHECK(!strcmp(TEXT(clGetKernelInfo, kernel, CL_KERNEL_ATTRIBUTES), "vec_type_hint(uint4)"));
}
