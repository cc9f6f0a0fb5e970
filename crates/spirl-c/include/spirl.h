// spirl translates SPIR-V to LLVM IR, and runs kernels on a CPU. `make header` generates this file.
//
// - A call that can fail returns NULL on success, and otherwise a spirl_error for you to free. A handle
//   that it was to give is then NULL. The library prints nothing.
// - You free each handle with its own function, in any order. Those take NULL too. A `const` pointer
//   that a handle gives you lives as long as the handle. The library copies what you pass, except
//   callbacks' data and the memory of buffers and images.
// - No handle changes once it is made, so any threads may use one at once.
// - A struct that begins with its `size` may grow in later versions. Set that to its sizeof, also in a
//   copy of one of the library's, and zero what you do not need. NULL in place of options means all zeros.
// - Any other struct that you fill keeps its layout, and so does spirl_environment. The rest, which the
//   library gives you, may grow at their ends. Each list of numbered values may get more.
// - Strings end in a zero, and are UTF-8.

#ifndef SPIRL_H
#define SPIRL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// The `bytes` of a buffer whose extent is not known, and that may overlap any other. It costs speed.
#define SPIRL_UNKNOWN_SIZE 9223372036854775807

// The version of the argument block, `spirl_launch` and `spirl_image`. Keep it with code that you store.
#define SPIRL_ABI_VERSION 1

// The alignment of the argument block and of scratch memory.
#define SPIRL_ALIGNMENT 128

// A translated module, or a work-group function as bytes or loaded into this process.
typedef struct spirl_code spirl_code;

// Compiled code with its range and arguments. It can run any number of times.
typedef struct spirl_dispatch spirl_dispatch;

// Why a call failed.
typedef struct spirl_error spirl_error;

// An entry point of a program, with the code that has been compiled for it.
typedef struct spirl_kernel spirl_kernel;

// A valid SPIR-V module, with values for its specialisation constants.
typedef struct spirl_module spirl_module;

// A module with one copy of its program-scope variables, which its kernels share.
typedef struct spirl_program spirl_program;

// Threads, and the options that programs are compiled with.
typedef struct spirl_runtime spirl_runtime;

// A form of code.
typedef uint32_t spirl_form;

// How translated IR spells a kernel's built-in operations.
typedef uint32_t spirl_dialect;

// Flags for translating.
typedef uint64_t spirl_translate_flags;

// Takes `length` bytes of text, which need not end in a zero and are gone when it returns.
typedef void (*spirl_text_callback)(void *data, const char *text, size_t length);

// What to translate, and how.
typedef struct {
    // `sizeof(spirl_translate_options)`.
    size_t size;
    // `SPIRL_BITCODE` or `SPIRL_TEXT`.
    spirl_form form;
    // A shader has one spelling, and ignores this.
    spirl_dialect dialect;
    // Any of the flags.
    spirl_translate_flags flags;
    // Keeps only this entry point and what it reaches. NULL keeps everything.
    const char *entry;
    // Takes each warning, on the calling thread.
    spirl_text_callback warn;
    // The first argument of `warn`.
    void *warn_data;
} spirl_translate_options;

// Versions, capabilities and extensions of SPIR-V.
typedef struct {
    // `sizeof(spirl_support)`.
    size_t size;
    // As in a module's header: 0x10000 is 1.0.
    uint32_t min_version;
    // Likewise.
    uint32_t max_version;
    // The specification's numbers.
    const uint32_t *capabilities;
    // How many there are.
    size_t capability_count;
    // Such as "SPV_KHR_linkonce_odr".
    const char *const *extensions;
    // How many there are.
    size_t extension_count;
} spirl_support;

// How to load a module. Each limit that is 0 keeps its default, and later stages obey them too.
typedef struct {
    // `sizeof(spirl_load_options)`.
    size_t size;
    // Refuses a module that declares what is not in here. NULL refuses nothing for being declared.
    const spirl_support *allowed;
    // The most bytes in the module.
    uint64_t max_module_bytes;
    // The largest id, plus one.
    uint64_t max_id_bound;
    // How deeply types and constants may nest.
    uint64_t max_nesting_depth;
    // How deeply calls may nest in code that is lowered.
    uint64_t max_call_depth;
    // The most instructions in an entry point once its calls are inlined.
    uint64_t max_inlined_instructions;
    // The widest integer in code that is lowered.
    uint64_t max_lowered_integer_bits;
    // The longest vector in code that is lowered.
    uint64_t max_lowered_components;
    // The most private memory of a work-item.
    uint64_t max_private_bytes;
    // The most local memory of a work-group.
    uint64_t max_local_bytes;
    // The most bytes of program-scope variables and constants.
    uint64_t max_global_bytes;
    // The size of the largest type.
    uint64_t max_type_bytes;
    // The most scalars and composites in one value.
    uint64_t max_value_parts;
    // The most parts that translation makes of large values.
    uint64_t max_expanded_parts;
    // The most decorations that decoration groups give to their targets.
    uint64_t max_group_decorations;
    // The stack of a work-item, for recursion and variable-length arrays.
    uint64_t max_stack_bytes;
} spirl_load_options;

// What a module that is written may use. It gets the lowest version and the fewest extensions that serve.
typedef struct {
    // `sizeof(spirl_write_options)`.
    size_t size;
    // As in a module's header: 0x10400 is 1.4. 0 allows the latest.
    uint32_t max_version;
    // A list such as "+SPV_KHR_linkonce_odr" or "+all,-SPV_INTEL_optnone". NULL allows none.
    const char *extensions;
    // Only its limits count. NULL keeps the defaults.
    const spirl_load_options *limits;
} spirl_write_options;

// What to lower, and for which CPU.
typedef struct {
    // `sizeof(spirl_lower_options)`.
    size_t size;
    // Any of the forms.
    spirl_form form;
    // How many work-items run as SIMD lanes, or 0 for the compiler's choice.
    uint32_t width;
    // The entry point, or NULL for the only one.
    const char *entry;
    // Such as "aarch64-linux-gnu", or NULL for that of `cpu`.
    const char *triple;
    // Such as "x86-64-v3". NULL is the triple's baseline, or else this machine.
    const char *cpu;
    // The group size of every launch, or zeros for any.
    uint64_t group_size[3];
    // Functions that the module may import. The code calls each as `spirl_import_NAME`.
    const char *const *imports;
    // How many there are.
    size_t import_count;
} spirl_lower_options;

// The part of a launch record that `spirl_program_environment` gives. It may be all NULL for a kernel
// that has no program-scope variables and no `printf`.
typedef struct {
    // The block of program-scope variables.
    void *variables;
    // The function that formats a `printf`.
    const void *print;
    // Where that sends the text.
    void *sink;
} spirl_environment;

// The launch record. Past `dimensions`, offsets are 0, and sizes and counts are 1.
typedef struct {
    // `sizeof(spirl_launch)`.
    uint32_t size;
    // From 1 to 3.
    uint32_t dimensions;
    // The first global id.
    uint64_t global_offset[3];
    // The number of work-items.
    uint64_t global_size[3];
    // The size of a whole group, which has at most 65,536 work-items.
    uint64_t group_size[3];
    // `global_size` over `group_size`, rounded up.
    uint64_t group_count[3];
    // The program's variables and `printf`.
    spirl_environment environment;
    // NULL.
    void *reserved;
} spirl_launch;

// Runs the groups from `first_group` to before `end_group`, which must be larger, counted with x
// fastest. It returns 0, or 1 if a work-item has overflowed its stack. Each thread needs its own scratch,
// and must round to nearest and keep denormals.
typedef uint32_t (*spirl_group_function)(const void *arguments,
                                         const spirl_launch *launch,
                                         void *scratch,
                                         uint64_t first_group,
                                         uint64_t end_group);

// What a compiled kernel needs.
typedef struct {
    // How many work-items run at once, as SIMD lanes.
    uint32_t width;
    // The size of a whole sub-group, which is the same at every launch.
    uint32_t sub_group_size;
    // The group size to launch with, or zeros for any. It differs from the size that you asked for
    // only if the kernel cannot tell.
    uint64_t group_size[3];
    // The kernel's own local variables, which are part of its scratch memory.
    uint64_t local_bytes;
    // The private memory of one work-item.
    uint64_t private_bytes;
} spirl_interface;

// What a parameter is. Each comment gives its form in the argument block.
typedef uint32_t spirl_kind;

// Something that a launch must be given: a kernel's argument, or a resource that a shader uses.
typedef struct {
    // Its name in the module, or else its id.
    const char *name;
    // What it is.
    spirl_kind kind;
    // Whether it is in one of a shader's descriptor sets.
    bool is_bound;
    // If so, which.
    uint32_t set;
    // Its binding in that set.
    uint32_t binding;
    // Where it starts in the argument block.
    uint64_t offset;
    // How many bytes of the block it takes.
    uint64_t bytes;
} spirl_parameter;

// A range of work-items. Where it is no multiple of the group size, the last groups are smaller.
typedef struct {
    // `sizeof(spirl_grid)`.
    size_t size;
    // From 1 to 3. The numbers past it are ignored.
    uint32_t dimensions;
    // The number of work-items, which may be 0. With the offset, a shader's must fit in 32 bits.
    uint64_t global_size[3];
    // Zeros take the size that the module requires, or else a divisor of the range.
    uint64_t group_size[3];
    // The first global id.
    uint64_t global_offset[3];
} spirl_grid;

// What a launch gives for one parameter.
typedef struct {
    // The parameter's kind.
    spirl_kind kind;
    // The bits of OpenCL C's `CLK_` constants, for a sampler or a sampled image.
    uint32_t sampler;
    // A buffer, a value's bytes or a `spirl_image`. The last two are copied at once.
    const void *data;
    // The size of the buffer, the value, the image's texels or the local memory.
    uint64_t bytes;
} spirl_argument;

// Who can mend an error. Later versions may add values.
typedef uint32_t spirl_status;

// A value for a specialisation constant.
typedef struct {
    // Its `SpecId`.
    uint32_t id;
    // The bits of the value, zero-extended. Any but 0 make a bool true.
    uint64_t bits;
} spirl_spec_value;

// A kernel, or a stage of a shader.
typedef struct {
    // The name that selects it.
    const char *name;
    // Its execution model, such as "Kernel" or "GLCompute".
    const char *stage;
    // The group size that it requires, or zeros.
    uint32_t group_size[3];
    // The size of the local variables that it reaches.
    uint64_t local_bytes;
    // How many arguments a kernel has. For a shader's resources, see `spirl_kernel_parameter`.
    size_t argument_count;
} spirl_entry_point;

// An argument of a kernel, an import or an export.
typedef struct {
    // Empty if the module gives none.
    const char *name;
    // Such as "global float*". SPIR-V does not keep whether a kernel's integer is signed.
    const char *type_name;
} spirl_declaration;

// A specialisation constant.
typedef struct {
    // Its `SpecId`.
    uint32_t id;
    // Empty if the module gives none.
    const char *name;
    // "bool", or a letter and a width such as "i32".
    const char *type_name;
    // The size of its type.
    uint64_t bytes;
    // Its present value, as text.
    const char *value;
} spirl_spec_constant;

// A function of yours that modules may import. It takes and returns numbers of 32 or 64 bits and
// pointers to global, constant or local memory, as the module declares it. Any thread may call it.
typedef struct {
    // The name that the module imports.
    const char *name;
    // Cast from its own type.
    void (*function)(void);
} spirl_import;

// How a runtime works. By default it starts no thread, touches no file and drops what is printed.
typedef struct {
    // `sizeof(spirl_runtime_options)`.
    size_t size;
    // How many threads run a launch. The one that calls is one of them, and 0 means 1.
    uint32_t threads;
    // How many work-items run as SIMD lanes, or 0 for the compiler's choice.
    uint32_t width;
    // A CPU whose code this machine can run, such as "x86-64-v3", or NULL for its own.
    const char *cpu;
    // A folder that keeps compiled code between processes, or NULL.
    const char *cache_folder;
    // Takes the text of each `printf`, on whichever thread ran it. It must not launch a kernel.
    spirl_text_callback print;
    // The first argument of `print`.
    void *print_data;
    // All that a module can reach of this process.
    const spirl_import *imports;
    // How many there are.
    size_t import_count;
    // Unless 0, every access is checked, and a work-item may go round its loops this many times.
    // Checked code calls no imports.
    uint32_t checked_steps;
    // Unless 0, compiles for a launch's exact sizes and integers at once, and not after they repeat.
    uint32_t eager;
} spirl_runtime_options;

// An image with one mip level.
typedef struct {
    // `sizeof(spirl_image)`.
    uint32_t size;
    // SPIR-V's number for the channel order, plus 256 times its number for the channel type.
    uint32_t format;
    // The first texel. It and the pitches are multiples of 4, or of a smaller texel's size.
    void *texels;
    // Width, height and depth; those that the image lacks are 1.
    uint32_t extent[3];
    // At least 1. Each face of a cube is a layer.
    uint32_t layers;
    // The bytes from one row to the next.
    uint64_t row_pitch;
    // The bytes from one slice or layer to the next.
    uint64_t slice_pitch;
} spirl_image;

// LLVM bitcode.
#define SPIRL_BITCODE 0

// LLVM IR as text.
#define SPIRL_TEXT 1

// A relocatable ELF object, of a lowered kernel only.
#define SPIRL_OBJECT 2

// Assembly language, of a lowered kernel only.
#define SPIRL_ASSEMBLY 3

// OpenCL C's functions, with the atomics and barriers of version 1.2.
#define SPIRL_DIALECT_OPENCL_1_2 0

// The same, with those of version 2.0.
#define SPIRL_DIALECT_OPENCL_2_0 1

// `__spirv_*` functions, and `target("spirv.*")` types.
#define SPIRL_DIALECT_SPIRV 2

// Runs LLVM's optimiser, without assuming a target.
#define SPIRL_OPTIMIZE 1

// Leaves specialisation constants that were given no value as calls of `__spirv_SpecConstant`.
#define SPIRL_KEEP_SPEC 2

// Makes built-in variables external globals, in `SPIRL_DIALECT_SPIRV`.
#define SPIRL_BUILTIN_GLOBALS 4

// No error.
#define SPIRL_OK 0

// The input is not a valid SPIR-V module.
#define SPIRL_INVALID 1

// The module uses what spirl does not implement, or what you do not allow.
#define SPIRL_UNSUPPORTED 2

// The module or the launch is past a limit.
#define SPIRL_LIMIT 3

// An argument is wrong, or does not fit the module.
#define SPIRL_USAGE 4

// A checked launch was about to do what is undefined, or ran out of steps.
#define SPIRL_FAULT 5

// The operating system refused something, such as a thread.
#define SPIRL_SYSTEM 6

// A fault of spirl itself.
#define SPIRL_INTERNAL 7

// An address, and then a size in bytes: 8 bytes each.
#define SPIRL_BUFFER 1

// An aligned offset into scratch memory, past the code's own part, and then a size: 8 bytes each.
#define SPIRL_LOCAL 2

// The bytes of a scalar, a vector, a struct or a block of push constants.
#define SPIRL_VALUE 3

// The address of a `spirl_image`.
#define SPIRL_IMAGE 4

// The bits of OpenCL C's `CLK_` constants for a sampler, in 8 bytes.
#define SPIRL_SAMPLER 5

// An image and then a sampler.
#define SPIRL_SAMPLED_IMAGE 6

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// The library's version, such as "0.1.0".
const char *spirl_version(void);

// The major version of the LLVM inside. No older one can read its bitcode.
uint32_t spirl_llvm_version(void);

// Translates a module to LLVM IR. The same module and options always give the same bytes.
spirl_error *spirl_module_translate(const spirl_module *module,
                                    const spirl_translate_options *options,
                                    spirl_code **out);

// Writes LLVM IR for spir or spirv, as bitcode or text, as a SPIR-V module: see `spirl_code_bytes`.
// Bitcode that is damaged within can make LLVM's reader end the process.
spirl_error *spirl_ir_write(const void *ir,
                            size_t size,
                            const spirl_write_options *options,
                            spirl_code **out);

// Expands an entry point into `spirl_run`, a `spirl_group_function`. An object needs libc and libm.
spirl_error *spirl_module_lower(const spirl_module *module,
                                const spirl_lower_options *options,
                                spirl_code **out);

// Compiles a kernel for `spirl_code_function`. `group_size` is three numbers, or NULL for any launch.
// This runs the program's constructors, if it has any and nothing has run them.
spirl_error *spirl_kernel_compile(const spirl_kernel *kernel, const uint64_t *group_size, spirl_code **out);

// The code, followed by a zero. It is NULL after `spirl_kernel_compile`.
const char *spirl_code_bytes(const spirl_code *code);

// How many bytes there are before that zero.
size_t spirl_code_size(const spirl_code *code);

// The function of `spirl_kernel_compile`, which lives as long as `code`. It is NULL for other code.
spirl_group_function spirl_code_function(const spirl_code *code);

// What a work-group function needs. It is NULL for a translation.
const spirl_interface *spirl_code_interface(const spirl_code *code);

// A parameter of a work-group function, or NULL past the last. The argument block ends with the last.
const spirl_parameter *spirl_code_parameter(const spirl_code *code, size_t index);

// The scratch memory that a thread needs for groups of this size, before any local arguments.
uint64_t spirl_code_scratch_bytes(const spirl_code *code, uint64_t x, uint64_t y, uint64_t z);

// Frees code, and unloads its function.
void spirl_code_free(spirl_code *code);

// Checks a launch, with an argument for each parameter, and compiles for it if need be.
spirl_error *spirl_dispatch_create(const spirl_kernel *kernel,
                                   const spirl_grid *grid,
                                   const spirl_argument *arguments,
                                   size_t count,
                                   spirl_dispatch **out);

// Runs every group on the runtime's threads, and returns when all are done. Unless the runtime is
// checked, this runs the module as native code that can touch any memory.
spirl_error *spirl_dispatch_run(const spirl_dispatch *dispatch);

// Runs the groups from `first` to before `end` on this thread. `scratch` is this thread's own, of
// `spirl_dispatch_scratch_bytes` and aligned to `SPIRL_ALIGNMENT`.
spirl_error *spirl_dispatch_run_groups(const spirl_dispatch *dispatch,
                                       uint64_t first,
                                       uint64_t end,
                                       void *scratch,
                                       size_t scratch_bytes);

// How many groups there are. A kernel that cannot tell may have other groups than you asked for.
uint64_t spirl_dispatch_groups(const spirl_dispatch *dispatch);

// The scratch memory that each thread needs, local arguments included.
size_t spirl_dispatch_scratch_bytes(const spirl_dispatch *dispatch);

// The sub-group size and the needs of the code that it runs.
const spirl_interface *spirl_dispatch_interface(const spirl_dispatch *dispatch);

// Frees a dispatch.
void spirl_dispatch_free(spirl_dispatch *dispatch);

// The class of an error, which is `SPIRL_OK` for NULL.
spirl_status spirl_error_status(const spirl_error *error);

// The cause and its place in the module, in one or more lines. It is empty for NULL.
const char *spirl_error_message(const spirl_error *error);

// Frees an error.
void spirl_error_free(spirl_error *error);

// The `SPIRL_ABI_VERSION` of the code that this library makes.
uint32_t spirl_abi_version(void);

// Reads and validates a module, in either byte order and at any alignment.
spirl_error *spirl_module_load(const void *bytes,
                               size_t size,
                               const spirl_load_options *options,
                               spirl_module **out);

// Makes a module with these values. Constants that are left out take their defaults again.
spirl_error *spirl_module_specialize(const spirl_module *module,
                                     const spirl_spec_value *values,
                                     size_t count,
                                     spirl_module **out);

// Links modules by their imports and exports. An import that none exports stays an import.
spirl_error *spirl_module_link(const spirl_module *const *modules, size_t count, spirl_module **out);

// Frees a module.
void spirl_module_free(spirl_module *module);

// An entry point, or NULL past the last.
const spirl_entry_point *spirl_module_entry_point(const spirl_module *module, size_t index);

// An argument of the entry point with the index `entry`, or NULL past the last.
const spirl_declaration *spirl_module_argument(const spirl_module *module, size_t entry, size_t index);

// A specialisation constant, or NULL past the last.
const spirl_spec_constant *spirl_module_spec_constant(const spirl_module *module, size_t index);

// Something that another module or the host must define, or NULL past the last.
const spirl_declaration *spirl_module_import(const spirl_module *module, size_t index);

// Something that it defines for other modules, or NULL past the last.
const spirl_declaration *spirl_module_export(const spirl_module *module, size_t index);

// Makes a runtime, and starts its threads.
spirl_error *spirl_runtime_create(const spirl_runtime_options *options, spirl_runtime **out);

// Frees a runtime. Its threads end once its programs, kernels and dispatches are freed too.
void spirl_runtime_free(spirl_runtime *runtime);

// Makes a program, and gives its variables their first values.
spirl_error *spirl_program_create(const spirl_runtime *runtime,
                                  const spirl_module *module,
                                  spirl_program **out);

// What to copy into a `spirl_launch`, for any work-group function that was made from the same module.
const spirl_environment *spirl_program_environment(const spirl_program *program);

// Frees a program.
void spirl_program_free(spirl_program *program);

// Finds the entry point of that name, or with NULL the only one. It compiles nothing yet.
spirl_error *spirl_kernel_create(const spirl_program *program, const char *name, spirl_kernel **out);

// Finds what translating the kernel would, such as an import that nothing defines, and compiles nothing.
spirl_error *spirl_kernel_check(const spirl_kernel *kernel);

// A parameter, or NULL past the last. A shader's are in the order of their bindings, push constants last.
const spirl_parameter *spirl_kernel_parameter(const spirl_kernel *kernel, size_t index);

// Frees a kernel.
void spirl_kernel_free(spirl_kernel *kernel);

// What translates to LLVM IR. It lives as long as the process.
const spirl_support *spirl_support_translating(void);

// What also runs on a CPU. It lives as long as the process.
const spirl_support *spirl_support_running(void);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* SPIRL_H */
