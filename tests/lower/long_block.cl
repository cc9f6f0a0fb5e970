// A loop whose body is one very long block is cut into pieces for the code generator, and still adds up.
// input: in.npy u32 1 2 3 4
// test: run --global 4 --arg in.npy --width 4 --save 0=-
// line: 2696362401 663705995 3841744711 250031093
#define TEN(steps) steps steps steps steps steps steps steps steps steps steps
kernel void stir(global uint *data) {
    uint x = data[get_global_id(0)];
    for (uint rounds = 2 - x % 2; rounds > 0; rounds--) {
        TEN(TEN(TEN(x = x * 33 ^ x >> 7; x = x * 33 ^ x >> 7; x = x * 33 ^ x >> 7;)))
    }
    data[get_global_id(0)] = x;
}
