// build: writer
// test: run --global 3 --arg zeros:i8:3 --save 0=-
// line: 97 99 102
// test: spirv-dis
// not: Initializer
constant char *constant words[3] = {"a", "bc", "def"};
kernel void last_letters(global char *out) {
  size_t i = get_global_id(0);
  out[i] = words[i][i];
}
