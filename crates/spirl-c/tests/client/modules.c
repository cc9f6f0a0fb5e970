// Loading, reflecting and translating.
#include "client.h"

#include <dlfcn.h>

CASE(a_module_describes_itself) {
    spirl_module *module = load("apply.spv"), *library = load("triple.spv");
    const spirl_entry_point *entry = spirl_module_entry_point(module, 0);
    EXPECT(!strcmp(entry->name, "apply") && !strcmp(entry->stage, "Kernel") && entry->argument_count == 1);
    const spirl_declaration *argument = spirl_module_argument(module, 0, 0);
    EXPECT(!strcmp(argument->name, "out") && !strcmp(argument->type_name, "global int*"));
    const spirl_spec_constant *bias = spirl_module_spec_constant(module, 0);
    EXPECT(bias->id == 7 && bias->bytes == 4 && !strcmp(bias->name, "bias") && !strcmp(bias->value, "5"));
    EXPECT(!strcmp(spirl_module_import(module, 1)->name, "tick"));
    EXPECT(!strcmp(spirl_module_export(library, 0)->name, "scale"));
    EXPECT(!spirl_module_entry_point(module, 1) && !spirl_module_argument(module, 0, 1));
    EXPECT(!spirl_module_spec_constant(module, 2) && !spirl_module_import(module, 2));
    EXPECT(spirl_abi_version() == SPIRL_ABI_VERSION && !strcmp(spirl_version(), VERSION));
}

CASE(each_failure_has_a_status_and_a_message) {
    spirl_module *module = load("apply.spv"), *other = module;
    FAILS(spirl_module_load("not a module at all.", 20, NULL, &other), SPIRL_INVALID, "SPIR-V");
    EXPECT(!other);
    FAILS(spirl_module_load(NULL, 20, NULL, &other), SPIRL_USAGE, "bytes is NULL");
    FAILS(try_load("apply.spv", NULL, NULL), SPIRL_USAGE, "NULL");
    spirl_load_options small = {.size = sizeof small, .max_module_bytes = 100};
    FAILS(try_load("apply.spv", &small, &other), SPIRL_LIMIT, "100");
    spirl_runtime *runtime;
    spirl_program *program;
    OK(spirl_runtime_create(NULL, &runtime));
    OK(try_load("table.spv", &(spirl_load_options){.size = sizeof small, .max_global_bytes = 999}, &other));
    FAILS(spirl_program_create(runtime, other, &program), SPIRL_LIMIT, "program-scope variables");
    FAILS(spirl_module_specialize(module, &(spirl_spec_value){9, 1}, 1, &other), SPIRL_USAGE, "constant 9");
    FAILS(spirl_module_link((const spirl_module *[]){module, NULL}, 2, &other), SPIRL_USAGE, "NULL");

    spirl_code *code;
    FAILS(spirl_module_translate(NULL, NULL, &code), SPIRL_USAGE, "module is NULL");
    struct {
        spirl_translate_options options;
        const char *words;
    } cases[] = {
        {{.dialect = 9}, "9 is no dialect"}, {{.form = SPIRL_OBJECT}, "no form"}, {{.flags = 64}, "flag"},
        {{.entry = "absent"}, "apply"},      {{.entry = "\xff"}, "UTF-8"},
    };
    for (size_t index = 0; index < sizeof cases / sizeof *cases; index++) {
        cases[index].options.size = sizeof(spirl_translate_options);
        FAILS(spirl_module_translate(module, &cases[index].options, &code), SPIRL_USAGE, cases[index].words);
    }
}

CASE(options_may_be_older_or_newer_than_the_library) {
    spirl_module *module;
    spirl_load_options older = {.size = offsetof(spirl_load_options, max_module_bytes), .max_module_bytes = 1};
    OK(try_load("apply.spv", &older, &module));
    struct {
        spirl_load_options known;
        uint64_t added;
    } newer = {.known.size = sizeof newer};
    OK(try_load("apply.spv", &newer.known, &module));
    newer.added = 1;
    FAILS(try_load("apply.spv", &newer.known, &module), SPIRL_UNSUPPORTED, "later version");
    FAILS(try_load("apply.spv", &(spirl_load_options){0}, &module), SPIRL_USAGE, "size");
}

CASE(an_allow_list_refuses_what_it_lacks) {
    const spirl_support *running = spirl_support_running();
    EXPECT(running->min_version == 0x10000 && running->max_version == 0x10600);
    EXPECT(running->capability_count < spirl_support_translating()->capability_count);
    spirl_support allowed = *running;
    allowed.size = sizeof allowed;
    spirl_load_options options = {.size = sizeof options, .allowed = &allowed};
    spirl_module *module;
    OK(try_load("apply.spv", &options, &module));
    OK(try_load(SAMPLE("resize"), &options, &module));
    OK(try_load(SAMPLE("life"), &options, &module));

    allowed.extension_count = 0;
    FAILS(try_load("apply.spv", &options, &module), SPIRL_UNSUPPORTED, "SPV_KHR_no_integer_wrap_decoration");
    allowed.capabilities = (uint32_t[]){4, 5, 6};
    allowed.capability_count = 3;
    FAILS(try_load("apply.spv", &options, &module), SPIRL_UNSUPPORTED, "the capability Int64");
    allowed.max_version = 0x10100;
    FAILS(try_load("apply.spv", &options, &module), SPIRL_UNSUPPORTED, "SPIR-V 1.2");
}

CASE(a_module_translates_in_each_form_and_dialect) {
    spirl_module *module = load("apply.spv");
    spirl_code *code;
    OK(spirl_module_translate(module, NULL, &code));
    EXPECT(!memcmp(spirl_code_bytes(code), "BC\xc0\xde", 4) && !spirl_code_interface(code));

    char warnings[TEXT_BYTES] = {0};
    spirl_translate_options options = {.size = sizeof options, .form = SPIRL_TEXT, .warn = append, .warn_data = warnings};
    OK(spirl_module_translate(module, &options, &code));
    EXPECT(strstr(spirl_code_bytes(code), "@_Z13get_global_idj") && !*warnings);
    EXPECT(strlen(spirl_code_bytes(code)) == spirl_code_size(code));

    // The length of an array cannot wait for its value.
    options.dialect = SPIRL_DIALECT_SPIRV;
    options.flags = SPIRL_KEEP_SPEC;
    OK(spirl_module_translate(module, &options, &code));
    EXPECT(strstr(spirl_code_bytes(code), "__spirv_BuiltInGlobalInvocationId"));
    EXPECT(strstr(spirl_code_bytes(code), "__spirv_SpecConstant") && strchr(warnings, '8'));
}

CASE(a_kernel_lowers_for_another_cpu) {
    const char *imports[] = {"scale", "tick"};
    spirl_lower_options options = {.size = sizeof options, .triple = "aarch64-linux-gnu", .imports = imports};
    spirl_module *module = load("apply.spv");
    spirl_code *code;
    FAILS(spirl_module_lower(module, &options, &code), SPIRL_USAGE, "\"tick\" is imported");
    options.import_count = 2;
    OK(spirl_module_lower(module, &options, &code));
    EXPECT(!memcmp(spirl_code_bytes(code), "BC\xc0\xde", 4) && !spirl_code_function(code));
    EXPECT(spirl_code_parameter(code, 0)->kind == SPIRL_BUFFER && !spirl_code_parameter(code, 1));

    options.form = SPIRL_OBJECT;
    OK(spirl_module_lower(module, &options, &code));
    const char *object = spirl_code_bytes(code), *symbol = "spirl_import_scale";
    EXPECT(!memcmp(object, "\177ELF", 4) && (unsigned char)object[18] == 183);
    EXPECT(memmem(object, spirl_code_size(code), symbol, strlen(symbol)));
}

// Runs with another LLVM preloaded, whose symbols come before all of the library's.
CASE(another_llvm_works_beside_ours) {
    void *(*create)(const char *) = (void *(*)(const char *))dlsym(RTLD_DEFAULT, "LLVMModuleCreateWithName");
    char *(*print)(void *) = (char *(*)(void *))dlsym(RTLD_DEFAULT, "LLVMPrintModuleToString");
    EXPECT(create && print);
    void *theirs = create("theirs");
    CASE(a_kernel_runs_on_the_runtimes_threads);
    a_kernel_runs_on_the_runtimes_threads();
    a_module_translates_in_each_form_and_dialect();
    EXPECT(strstr(print(theirs), "ModuleID = 'theirs'"));
}

CASE(llvm_ir_is_written_as_a_module) {
    const char ir[] = "target triple = \"spir64\"\n"
                      "define linkonce_odr i24 @same(i24 %x) { ret i24 %x }\n"
                      "define spir_kernel void @k() !intel_reqd_sub_group_size !{i32 8} { ret void }\n";
    spirl_code *code;
    spirl_module *module;
    spirl_write_options options = {.size = sizeof options, .extensions = "+all"};
    OK(spirl_ir_write(ir, sizeof ir - 1, &options, &code));
    EXPECT(memmem(spirl_code_bytes(code), spirl_code_size(code), "SPV_KHR_linkonce_odr", 20));
    OK(spirl_module_load(spirl_code_bytes(code), spirl_code_size(code), NULL, &module));
    EXPECT(!strcmp(spirl_module_entry_point(module, 0)->name, "k"));
    OK(spirl_ir_write(ir, sizeof ir - 1, NULL, &code));
    EXPECT(!memmem(spirl_code_bytes(code), spirl_code_size(code), "SPV_", 4));

    options.max_version = 0x10000;
    FAILS(spirl_ir_write(ir, sizeof ir - 1, &options, &code), SPIRL_UNSUPPORTED, "needs SPIR-V 1.1");
    options.limits = &(spirl_load_options){.size = sizeof(spirl_load_options), .max_module_bytes = 9};
    FAILS(spirl_ir_write(ir, sizeof ir - 1, &options, &code), SPIRL_LIMIT, "size in bytes");
    FAILS(spirl_ir_write(ir, 40, NULL, &code), SPIRL_INVALID, "not valid LLVM IR");
}
