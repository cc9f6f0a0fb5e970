// A copy keeps its values when its source changes, and a row of stores keeps its order with the others.
// input: in.npy u32 1 2 3 4
// test: run --groups 1 --bind 0.0=in.npy --bind 0.1=zeros:u32:5 --save 0.1=- --width {1|4}
// line: 1 3 7 9 7
#version 450
layout(binding = 0) buffer In { uint source[4]; };
layout(binding = 1) buffer Out { uint results[]; };

#define THREE(at) row[at] = 7u; row[at + 1] = 7u; row[at + 2] = 7u;
#define NINE(at) THREE(at) THREE(at + 3) THREE(at + 6)
#define MANY(at) NINE(at) NINE(at + 9) NINE(at + 18)

void main() {
    uint zero = results[0];
    uint copy[4] = source;
    source[zero] = 50u;
    results[0] = copy[zero];

    uint before[4] = source;
    for (uint k = zero; k < 2u + zero; k++) {
        results[1] = before[k + 1u];
        source[2] = 60u;
    }

    uint row[81];
    row[zero] = 8u;
    MANY(0) MANY(27) MANY(54)
    row[zero + 1u] = 9u;
    for (uint k = 0u; k < 3u; k++) results[2u + k] = row[zero + k];
}
