//! Refuses calls that nest too deeply, and recursion on a GPU, where everything is inlined.

use rustc_hash::FxHashMap;

use crate::model::{Id, Module};
use crate::translate::Mode;
use crate::{Error, Limits, Result};

/// How far the walk has come with a function.
#[derive(Clone, Copy)]
enum Visit {
    OnStack,
    /// With the depth to which its calls nest.
    Done(u64),
}

/// Walks the calls of `entry`, depth first.
pub fn check(source: &Module, mode: &Mode, entry: Id) -> Result<()> {
    let definition = |id| {
        let export = source.linkage(id).and_then(|(symbol, _)| source.export(&symbol));
        export.and_then(|export| source.as_function(export)).unwrap_or(source.function(id))
    };
    let callees = |id| definition(id).callees.iter().map(|&callee| definition(callee).id);
    let mut visits = FxHashMap::from_iter([(entry, Visit::OnStack)]);
    let mut stack = vec![(entry, callees(entry))];
    while let Some(&mut (caller, ref mut rest)) = stack.last_mut() {
        let Some(callee) = rest.next() else {
            let mut depth = 0;
            for callee in callees(caller) {
                if let Visit::Done(below) = visits[&callee] {
                    depth = depth.max(below + 1);
                }
            }
            Limits::check("the depth of calls", depth, source.limits.call_depth)?;
            visits.insert(caller, Visit::Done(depth));
            stack.pop();
            continue;
        };
        match visits.get(&callee) {
            None => {
                visits.insert(callee, Visit::OnStack);
                stack.push((callee, callees(callee)));
            }
            Some(Visit::OnStack) if mode.is_gpu() => {
                let callers = stack.iter().map(|&(function, _)| function);
                let cycle: Vec<_> = callers.skip_while(|&function| function != callee).collect();
                return Err(recursion(source, &cycle));
            }
            Some(_) => {}
        }
    }
    Ok(())
}

/// `cycle` lists functions that each call the next, and the last the first.
fn recursion(source: &Module, cycle: &[Id]) -> Error {
    const MOST_NAMED: usize = 16;
    let name = |&id: &Id| match (source.name(id), source.linkage(id)) {
        (None, Some((symbol, _))) => symbol,
        _ => source.label(id),
    };
    let mut names: Vec<_> = cycle.iter().take(MOST_NAMED).map(name).collect();
    if cycle.len() > MOST_NAMED {
        names.push("...".into());
    }
    names.push(name(&cycle[0]));
    let what = format!("recursion on a GPU, as in {},", names.join(" -> "));
    source.blame_id(cycle[0], Error::unsupported(what))
}
