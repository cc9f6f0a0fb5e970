//! Turns any text into a C identifier that is safe to declare.

use rustc_hash::FxHashSet;

/// Keywords of C and C++, what the header's includes define, and what generated code calls.
const TAKEN: &str = "alignas alignof and and_eq asm auto bitand bitor bool break case catch char class \
    co_await co_return co_yield compl concept const const_cast consteval constexpr constinit continue \
    decltype default delete do double dynamic_cast else enum explicit export extern false float for \
    friend goto if inline int linux long main mutable namespace new noexcept not not_eq nullptr \
    offsetof operator or or_eq private protected public register reinterpret_cast requires restrict \
    return short signed sizeof static static_assert static_cast struct switch template this \
    thread_local throw true try typedef typeid typename typeof typeof_unqual union unix unsigned using \
    virtual void volatile while xor xor_eq aligned_alloc calloc free malloc memcpy memmove memset realloc";

/// Words that the C library uses too. A function of such a name would replace the library's in the whole
/// program, and a macro would replace the name.
const LIBRARY: &str = "EOF I NULL abort abs accept access alarm assert atexit bind bsearch clock close \
    complex connect div dup errno exit fork getchar index kill labs ldiv link listen memchr memcmp mmap \
    open pause perror pipe poll printf putchar puts qsort raise rand random read recv remove rename \
    rewind scanf select send signal sleep socket srand stat stderr stdin stdout strcat strchr strcmp \
    strcpy strlen sync system time truncate wait write";

/// The start of `stdint.h`'s macros, and of the header's own names.
const TAKEN_PREFIXES: [&str; 9] =
    ["spirl_", "SPIRL_", "INT", "UINT", "SIZE_", "PTRDIFF_", "SIG_", "WCHAR_", "WINT_"];

/// The identifiers of one scope.
#[derive(Default)]
pub(super) struct Names(FxHashSet<String>);

impl Names {
    /// An identifier near `wanted` that is free, alone and with each of the suffixes.
    pub fn claim(&mut self, wanted: &str, suffixes: &[&str]) -> String {
        let mut stem: String =
            wanted.chars().map(|it| if it.is_ascii_alphanumeric() { it } else { '_' }).collect();
        if is_reserved(&stem) {
            stem = format!("spv_{}", stem.trim_start_matches('_'));
        }
        let family = |name: &str| {
            suffixes.iter().chain(&[""]).map(|suffix| format!("{name}{suffix}")).collect::<Vec<_>>()
        };
        let mut candidates =
            [stem.clone()].into_iter().chain((2..).map(|number| format!("{stem}_{number}")));
        let name = candidates
            .find(|name| family(name).iter().all(|it| !self.0.contains(it)))
            .unwrap_or_default();
        self.0.extend(family(&name));
        name
    }
}

fn is_reserved(name: &str) -> bool {
    // Rounding and square roots become calls on CPUs that lack the instruction, and the rest are in libm.
    const MATHS: &str = "ceil floor fmax fmin ldexp nearbyint rint round roundeven sqrt trunc \
        acos asin atan atan2 cbrt cos cosh erf exp exp2 fabs fma fmod gamma hypot log log10 log2 pow sin \
        sinh tan tanh";
    !name.starts_with(|first: char| first.is_ascii_alphabetic())
        || name.ends_with("_t") && !name.starts_with("spv_")
        || TAKEN.split(' ').chain(LIBRARY.split(' ')).any(|taken| taken == name)
        || TAKEN_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
        || MATHS
            .split(' ')
            .any(|it| name.strip_prefix(it).is_some_and(|rest| matches!(rest, "" | "f")))
        || crate::lower::symbols().iter().any(|symbol| symbol.0 == name)
}
