// OpenCL.DebugInfo.100 becomes units, subprograms, scopes, variables and types.
// build: -g -O0 --spirv-debug-info-version=ocl-100
// test: translate
// check: @total = {{.*}}, !dbg
// check: define spir_kernel void @walk({{.*}} !dbg
// check: #dbg_declare(ptr %sum,
// count: 1 !DICompileUnit(language: DW_LANG_OpenCL,
// count: 1 !DIFile(filename: "kernel.cl",
// count: 1 !DISubprogram(name: "walk", {{.*}}line: 26,
// count: 1 !DIGlobalVariable(name: "total", {{.*}}line: 24,
// count: 1 !DILocalVariable(name: "node", arg: 1, {{.*}}line: 26,
// count: 1 !DILocalVariable(name: "sum", {{.*}}line: 27,
// count: 1 !DICompositeType(tag: DW_TAG_structure_type, name: "Node", {{.*}}size: 256,
// count: 1 !DIDerivedType(tag: DW_TAG_member, name: "weights", {{.*}}size: 96, offset: 64,
// count: 1 !DISubrange(count: 3)
// count: 1 !DIEnumerator(name: "BLACK", value: 7)
// count: 2 !DILexicalBlock({{.*}}line: 28, column: 5)
// count: 1 !DILocation(line: 29, column: 11,
// not: !DISubrange(count: -1)

enum Colour { RED, BLACK = 7 };
typedef struct Node Node;
struct Node { global Node *next; float weights[3]; enum Colour colour; short4 tag; };
global float total;

kernel void walk(global Node *node) {
    float sum = 0;
    for (; node; node = node->next) sum += node->weights[2];
    total = sum;
}
