// Builds that are found in the cache, and those that must not be.
#include "client.h"

#include <sys/stat.h>

static void put(const char *path, const char *text) {
    FILE *file = fopen(path, "w");
    CHECK(file && fputs(text, file) >= 0 && !fclose(file));
}

// Puts a script in clang's place, which notes each run.
static void watch_clang(void) {
    put("clang", "#!/bin/sh\necho >> runs\nexec $CLANG \"$@\"\n");
    OK(chmod("clang", 0700));
    setenv("SPIRL_CLANG", "./clang", 1);
}

enum Way { CACHED, COMPILED };

// Builds a kernel that gives the macro VALUE.
static cl_program expect(const char *head, const char *options, enum Way way, int value) {
    const char *parts[] = {head, "\nkernel void k(global int *a) { *a = VALUE; }"};
    cl_program program = MADE(clCreateProgramWithSource(context, 2, parts, NULL, &code));
    EQUAL(read_int(launch(build(program, options), 1, NULL), 0), value);
    EQUAL(remove("runs") ? CACHED : COMPILED, way);
    return program;
}

CASE(a_second_build_runs_no_compiler_and_has_the_same_log) {
    watch_clang();
    const char *head = "#warning mind this";
    char *log = strdup(build_log(expect(head, "-DVALUE=1", COMPILED, 1)));
    cl_program again = expect(head, "-DVALUE=1 -cl-kernel-arg-info", CACHED, 1);
    CHECK(strstr(log, "mind this") && !strcmp(build_log(again), log));
    cl_kernel kernel = MADE(clCreateKernel(again, "k", &code));
    CHECK(!strcmp(TEXT(clGetKernelArgInfo, kernel, 0, CL_KERNEL_ARG_TYPE_NAME), "int*"));
    expect(head, "-DVALUE=2", COMPILED, 2);
    put("clang", "#!/bin/sh\necho >> runs\nexec $CLANG \"$@\" -UVALUE -DVALUE=3\n");
    expect(head, "-DVALUE=2", COMPILED, 3);
}

CASE(a_changed_or_shadowed_header_is_seen) {
    watch_clang();
    const char *head = "#define NAME <outer.h>\n#include NAME", *options = "-I first -I \"./the second\" -I third/";
    OK(mkdir("the second", 0700) | mkdir("third", 0700) | mkdir("third/deep", 0700));
    put("the second/outer.h", "#include \"deep/inner.h\"");
    put("third/deep/inner.h", "#define VALUE 1");
    expect(head, options, COMPILED, 1);
    expect(head, options, CACHED, 1);

    put("third/deep/inner.h", "#define VALUE 2");
    expect(head, options, COMPILED, 2);
    OK(mkdir("the second/deep", 0700));
    put("the second/deep/inner.h", "#define VALUE 3");
    expect(head, options, COMPILED, 3);
    OK(mkdir("first", 0700));
    put("first/other.h", "");
    expect(head, options, CACHED, 3);
    put("first/outer.h", "#define VALUE 4");
    expect(head, options, COMPILED, 4);

    expect("#include \"outer.h\"", options, COMPILED, 4);
    put("outer.h", "#define VALUE 5");
    expect("#include \"outer.h\"", options, COMPILED, 5);
}

CASE(a_header_that_answers_has_include_is_seen) {
    watch_clang();
    const char *questions[] = {"__has_include(<new.h>)", "__has_include(NAME)", "JOIN(__has_, include)(<new.h>)"};
    for (int i = 0; i < 3; i++) {
        char head[300];
        sprintf(head, "#define NAME <new.h>\n#define JOIN(a, b) a##b\n"
                      "#if %s\n#define VALUE 1\n#else\n#define VALUE 0\n#endif", questions[i]);
        expect(head, "-I.", COMPILED, 0);
        expect(head, "-I.", i == 0 ? CACHED : COMPILED, 0);
        put("new.h", "");
        expect(head, "-I.", COMPILED, 1);
        OK(remove("new.h"));
        expect(head, "-I.", COMPILED, 0);
    }
}

CASE(a_program_that_uses_the_clock_is_not_cached) {
    watch_clang();
    put("stamp.h", "#define VALUE sizeof __DATE__");
    for (int round = 0; round < 2; round++) {
        CHECK(!*build_log(expect("#include \"stamp.h\"", "", COMPILED, 12)));
        expect("#define JOIN(a, b) a##b\n#define VALUE sizeof JOIN(__TI, ME__)", "-w", COMPILED, 9);
        expect("", "-DVALUE=sizeof(__TIME__)", COMPILED, 9);
    }
}
