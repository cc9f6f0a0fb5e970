// Lanes that skipped a loop still wait beyond it when the last of the others leaves from its middle.
// The first half of the loop is too long for LLVM to rotate.
// build: -O0
// input: n.npy u32 1 2 3 0 1 2 3 1
// test: run --global 8 --arg zeros:u32:8 --arg n.npy --width {4|8} --save 1=-
// line: 1 2 3 77 1 2 3 1
#define STIR noise = noise * noise + rounds
kernel void count(global uint *marks, global uint *n) {
    uint id = get_global_id(0), rounds = n[id], value = 77, noise = id;
    if (rounds != 0) {
        for (value = 1;; value++) {
            STIR; STIR; STIR; STIR; STIR; STIR; STIR; STIR; STIR; STIR;
            marks[id] = noise;
            if (value >= rounds) break;
            marks[id] = 0;
        }
    }
    n[id] = value;
}
