// Vectors of 64-bit integers are divided by way of doubles. A quotient is right if its remainder is
// below the divisor and gives back the dividend without an overflow. `wrong` counts those that are not.
// test: run --entry {divide|shared_divisor} --global 65536 --local 64 --arg zeros:u32:1 --arg u64:0 --save 0=- --cpu {cpus}
// line: 0
ulong scramble(ulong x) { x = (x ^ x >> 31) * 0x9e3779b97f4a7c15; return x ^ x >> 29; }

bool divides(ulong above, ulong below, ulong quotient, ulong rest) {
  return rest < below && mul_hi(quotient, below) == 0 && rest <= above && quotient * below == above - rest;
}

bool divides_signed(long above, long below, long quotient, long rest) {
  bool has_signs = (quotient == 0 || quotient < 0 == (above ^ below) < 0) && (rest == 0 || rest < 0 == above < 0);
  return has_signs && divides(abs(above), abs(below), abs(quotient), abs(rest));
}

// Adding `zero` keeps the producer from deriving one result from the other.
kernel void divide(global uint *wrong, ulong zero) {
  ulong id = get_global_id(0), random = scramble(id + 1);
  ulong below = max(id & 1 ? random >> (id >> 1 & 63) : ~0ul >> (id >> 1 & 63), 1ul);
  // Multiples of the divisor and their neighbours, and the largest numbers.
  ulong above = id & 128 ? (scramble(random) >> (64 - clz(below) & 63)) * below + id % 3 - 1 : ~(id >> 8);
  bool is_right = divides(above, below, above / below, (above + zero) % below);
  is_right &= divides(above, 10007, above / 10007, (above + zero) % 10007);
  long a = above, b = below;
  if (a != LONG_MIN || b != -1) is_right &= divides_signed(a, b, a / b, (a + (long)zero) % b);
  is_right &= divides_signed(a, -7, a / -7, (a + (long)zero) % -7);
  atomic_add(wrong, !is_right);
}

// A divisor that the lanes share is inverted once, which must give whole quotients exactly.
kernel void shared_divisor(global uint *wrong, ulong zero) {
  ulong id = get_global_id(0), group = get_group_id(0);
  ulong below = max(scramble(group + 1) >> (16 + group % 48), 1ul);
  ulong above = (scramble(id) >> (16 + (group >> 6))) / (below + zero) * below + id % 3;
  above -= above != 0;
  bool is_right = divides(above, below, above / below, (above + zero) % below);
  int a = above, b = max((int)below >> group % 32 & INT_MAX, 1);
  a = a / (b + (int)zero) * b + (a < 0 ? 1 : -1) * (int)(id & 1);
  is_right &= divides_signed(a, b, a / b, (a + (int)zero) % b);
  int negative = group % 5 == 0 ? INT_MIN : -b;
  if (a != INT_MIN) is_right &= divides_signed(a, negative, a / negative, (a + (int)zero) % negative);
  is_right &= divides((uint)a, b, (uint)a / b, ((uint)a + (uint)zero) % b);
  atomic_add(wrong, !is_right);
}
