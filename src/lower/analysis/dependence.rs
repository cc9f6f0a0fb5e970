//! Dependences through memory within one work-item, which LLVM's loop vectoriser can overlook.
//!
//! In a loop that is marked as parallel it computes no dependences at all. It then joins neighbouring loads at the
//! first of them, and neighbouring stores at the last, past whatever lies between.

use rustc_hash::FxHashMap;

use super::{Graph, Roots};
use crate::llvm::Effect;

/// Whether a store may lie between two loads of what it writes, or any access between two such stores.
pub fn has_enclosed_dependence<'c>(graph: &Graph<'c>, roots: &Roots<'c>) -> bool {
    let accesses: Vec<_> = graph
        .instructions()
        .filter_map(|(_, it)| {
            Some((roots.distinct_object(it.accessed_pointer()?), it.effect() != Effect::Load))
        })
        .collect();
    let has_unknown_object = accesses.iter().any(|(object, _)| object.is_none());
    let mut by_object = FxHashMap::<_, Vec<bool>>::default();
    for (object, is_store) in accesses {
        by_object.entry(object.filter(|_| !has_unknown_object)).or_default().push(is_store);
    }
    by_object.values().any(|stores| {
        let between = |kind| {
            let (first, last) = (
                stores.iter().position(|&it| it == kind)?,
                stores.iter().rposition(|&it| it == kind)?,
            );
            stores.get(first + 1..last)
        };
        between(false).is_some_and(|it| it.contains(&true))
            || between(true).is_some_and(|it| !it.is_empty())
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lower::analysis::testing::analyse;

    #[test]
    fn only_an_access_between_two_of_its_object_counts() {
        for (accesses, expected) in [
            ("La Sa La", true),
            ("Sa La Sa", true),
            ("La Sc La", true),
            ("La Sb La", false),
            ("La La Sa Sa", false),
        ] {
            let line = |word: &str| match word.split_at(1) {
                ("L", object) => format!("load i32, ptr %{object}\n"),
                (_, object) => format!("store i32 0, ptr %{object}\n"),
            };
            analyse(&(accesses.split(' ').map(line).collect::<String>() + "ret void"), |it| {
                let roots = Roots::new(it.job, it.item, &it.graph);
                assert_eq!(has_enclosed_dependence(&it.graph, &roots), expected, "{accesses}");
            });
        }
    }
}
