// What the cases share. Each runs in its own process, in a folder that holds the assembled modules.
#define _GNU_SOURCE
#include <spirl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// The client finds a case by its name.
#define CASE(name) void name(void)
#define SAMPLE(name) SAMPLES name ".spv"

#define EXPECT(condition) expect(condition, __FILE__, __LINE__, #condition)
#define FAILS(call, status, words) expect_error(call, status, words, __FILE__, __LINE__)
#define OK(call) FAILS(call, SPIRL_OK, "")

void expect(bool holds, const char *file, int line, const char *text);
void expect_error(spirl_error *error, spirl_status status, const char *words, const char *file, int line);

spirl_error *try_load(const char *path, const spirl_load_options *options, spirl_module **out);
spirl_module *load(const char *path);
// The only kernel. All that it was made from is freed, the module too.
spirl_kernel *kernel_of(spirl_module *module, const spirl_runtime_options *options);
spirl_error *try_run(const spirl_kernel *kernel, uint64_t items, const spirl_argument *arguments, size_t count);

// A `spirl_text_callback`, whose data is a zeroed array of `TEXT_BYTES`.
enum { TEXT_BYTES = 1024 };
void append(void *data, const char *text, size_t length);
