// C99 gives an inline function no symbol, and programs expect it to have a body all the same.
// build: writer -DSTEP=4
// test: run --global 1 --arg zeros:i32:1 --save 0=-
// line: 12
inline int once(int x) { return x + STEP; }
inline int twice(int x) { return once(once(x)); }
extern inline int thrice(int x) { return once(twice(x)); }
kernel void count(global int *out) { *out = thrice(0); }
