//! Turns any text into a C identifier that is safe to declare.

use rustc_hash::{FxHashMap, FxHashSet};

/// Keywords of C and C++, and the macros of their standard headers that look like ordinary names.
const KEYWORDS: &str = "alignas alignof and and_eq asm auto bitand bitor bool break case catch char \
    class co_await co_return co_yield compl concept const const_cast consteval constexpr constinit \
    continue contract_assert decltype default delete do double dynamic_cast else enum explicit export \
    extern false float for friend goto if inline int long mutable namespace new noexcept not not_eq \
    nullptr operator or or_eq private protected public register reinterpret_cast requires restrict \
    return short signed sizeof static static_assert static_cast struct switch template this \
    thread_local throw true try typedef typeid typename typeof typeof_unqual union unsigned using \
    virtual void volatile while xor xor_eq \
    EOF I INFINITY NAN NULL complex errno imaginary linux noreturn stderr stdin stdout unix";

/// What the C library and its maths export, from `nm -D` on glibc's. A function of such a name would
/// replace the library's in the whole program.
const LIBRARY: &str = include_str!("c_library.txt");

/// What else a function cannot be called: types, macros with parameters, and C++'s namespace.
const FILE_SCOPE: &str = "FILE assert fpclassify isfinite isgreater isgreaterequal isless islessequal \
    islessgreater isnormal isunordered jmp_buf main offsetof signbit std uint ulong unreachable ushort \
    va_arg va_copy va_end va_list va_start";

/// The start of `stdint.h`'s macros, of the header's own names, and of whole families of functions.
const PREFIXES: &str = "INT PTRDIFF_ SIG_ SIZE_ SPIRL_ UINT WCHAR_ WINT_ posix_ pthread_ spirl_";

/// The identifiers of one scope.
pub(super) struct Names {
    reserved: FxHashSet<&'static str>,
    taken: FxHashSet<String>,
    /// How many names have been tried for each stem.
    tried: FxHashMap<String, u32>,
}

impl Names {
    pub fn of_functions() -> Self {
        Self::without(&[KEYWORDS, LIBRARY, FILE_SCOPE])
    }

    pub fn of_parameters() -> Self {
        Self::without(&[KEYWORDS])
    }

    fn without(lists: &[&'static str]) -> Self {
        let reserved = lists.iter().flat_map(|list| list.split_ascii_whitespace()).collect();
        Self { reserved, taken: FxHashSet::default(), tried: FxHashMap::default() }
    }

    /// An identifier near `wanted` that is free, alone and with each of the suffixes.
    pub fn claim(&mut self, wanted: &str, suffixes: &[&str]) -> String {
        let family = |name: &str| {
            suffixes.iter().chain(&[""]).map(|suffix| format!("{name}{suffix}")).collect::<Vec<_>>()
        };
        let mut stem = wanted.replace(|it: char| !it.is_ascii_alphanumeric(), "_");
        // The stem of a numbered name ends in an underscore, which may complete a prefix.
        if family(&stem).iter().chain([&format!("{stem}_")]).any(|it| self.is_reserved(it)) {
            stem = format!("spv_{}", stem.trim_start_matches('_'));
        }
        let tried = self.tried.entry(stem.clone()).or_default();
        loop {
            *tried += 1;
            let name = if *tried == 1 { stem.clone() } else { format!("{stem}_{tried}") };
            if family(&name).iter().all(|it| !self.taken.contains(it)) {
                self.taken.extend(family(&name));
                return name;
            }
        }
    }

    fn is_reserved(&self, name: &str) -> bool {
        !name.starts_with(|first: char| first.is_ascii_alphabetic())
            || name.ends_with("_t") && !name.starts_with("spv_")
            || self.reserved.contains(name)
            || PREFIXES.split(' ').any(|prefix| name.starts_with(prefix))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_function_replaces_one_that_generated_code_calls() {
        let called = crate::library::symbols().into_iter().map(|symbol| symbol.0);
        for name in called.chain(["aligned_alloc", "free", "memcpy", "memmove", "memset"]) {
            assert_eq!(Names::of_functions().claim(name, &[]), format!("spv_{name}"));
        }
    }

    #[test]
    fn a_suffix_cannot_complete_a_name_of_the_library() {
        assert_eq!(Names::of_functions().claim("sem", &["_init"]), "spv_sem");
    }

    #[test]
    fn a_parameter_may_have_the_name_of_a_function() {
        let mut names = Names::of_parameters();
        let claimed = ["index", "index_2", "index", "new"].map(|it| names.claim(it, &[]));
        assert_eq!(claimed, ["index", "index_2", "index_3", "spv_new"]);
    }
}
