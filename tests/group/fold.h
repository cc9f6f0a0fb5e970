// Checks a reduction and both scans against a loop over the work-items `first..end` that are `active`.
// `a` and `b` are the operands in `combined`.
#define FOLDS(prefix, name, type, identity, combined, operand)                                      \
    {                                                                                               \
        type a = identity, before, through;                                                         \
        for (uint other = first; other < end; other++) {                                            \
            type b = operand(other);                                                                \
            if (other == item) before = a;                                                          \
            if (ACTIVE(other)) a = combined;                                                        \
            if (other == item) through = a;                                                         \
        }                                                                                           \
        type own = operand(item);                                                                   \
        CHECK((prefix##_reduce_##name(own) == a) & (prefix##_scan_inclusive_##name(own) == through) \
              & (prefix##_scan_exclusive_##name(own) == before));                                   \
    }

// Sums and products of floats are exact in any order.
#define WIDE(item) ((long)value_of(item) << 33)
#define FACTOR(item) (item % 5 == 0 ? 2.0f : -1.0f)
#define VOTE(item) (value_of(item) & 1)
