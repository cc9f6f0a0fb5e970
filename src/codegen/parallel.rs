//! Generates the machine code of a large kernel's functions side by side.

use std::cmp::Reverse;
use std::thread;

use crate::llvm::{Context, Linkage, Machine, Module, StandardFloatMode, Value};
use crate::{Error, Result};

/// A thread reads the whole module before it starts, so it must have this many instructions to gain by.
const LEAST_SHARE: usize = 3000;

/// The module's code, as objects that are to be linked together.
pub(super) fn objects(
    module: &Module<'_>,
    machine: &Machine,
    threads: usize,
) -> Result<Vec<Vec<u8>>> {
    let shares = divide(&sizes(module), threads);
    if shares.len() < 2 {
        return Ok(vec![machine.object(module).map_err(Error::internal)?]);
    }
    export_all(module);
    let bitcode = module.bitcode();
    let generate_copy = |share, machine: &Machine| {
        let (_mode, context) = (StandardFloatMode::enter(), Context::new());
        let copy = context.parse(&bitcode)?;
        import_variables(&copy);
        keep_functions(&copy, share);
        machine.object(&copy)
    };
    thread::scope(|scope| {
        let spawn = |share| {
            let own = machine.another();
            thread::Builder::new().spawn_scoped(scope, move || generate_copy(share, &own?))
        };
        let others: Vec<_> = shares[1..].iter().map(|share| (share, spawn(share))).collect();
        keep_functions(module, &shares[0]);
        let mut objects = vec![machine.object(module)];
        for (share, thread) in others {
            objects.push(match thread {
                Ok(thread) => thread.join().unwrap_or_else(|it| std::panic::resume_unwind(it)),
                Err(_) => generate_copy(share, machine),
            });
        }
        objects.into_iter().collect::<Result<_, _>>().map_err(Error::internal)
    })
}

fn definitions<'c>(module: &Module<'c>) -> Vec<Value<'c>> {
    module.functions().filter(|it| !it.is_declaration()).collect()
}

fn sizes(module: &Module<'_>) -> Vec<usize> {
    definitions(module).into_iter().map(|it| it.instructions().count()).collect()
}

/// The numbers of each thread's functions: the largest goes first, to whoever has least so far.
fn divide(sizes: &[usize], threads: usize) -> Vec<Vec<usize>> {
    let beside_largest = sizes.iter().sum::<usize>() - sizes.iter().max().unwrap_or(&0);
    let count = threads.min(sizes.len()).min(1 + beside_largest / LEAST_SHARE);
    let mut shares = vec![(0, Vec::new()); count];
    let mut order: Vec<_> = (0..sizes.len()).collect();
    order.sort_by_key(|&number| Reverse(sizes[number]));
    for number in order {
        if let Some((total, share)) = shares.iter_mut().min_by_key(|it| it.0) {
            *total += sizes[number];
            share.push(number);
        }
    }
    shares.into_iter().map(|it| it.1).collect()
}

/// Gives each private function and variable a name by which the other objects can reach it.
fn export_all(module: &Module<'_>) {
    let is_private = |it: &Value<'_>| matches!(it.linkage(), Linkage::Internal | Linkage::Private);
    for (number, value) in module.functions().chain(module.globals()).filter(is_private).enumerate()
    {
        value.set_name(&format!("spirl.shared.{number}"));
        value.set_linkage(Linkage::External);
    }
}

/// LLVM generates no code for a body that is marked as available elsewhere.
fn keep_functions(module: &Module<'_>, share: &[usize]) {
    let functions = definitions(module);
    functions.iter().for_each(|it| it.set_linkage(Linkage::AvailableExternally));
    share.iter().for_each(|&number| functions[number].set_linkage(Linkage::External));
}

/// A variable must have one address, so only the first object defines it. The others declare it anew: one that
/// has been private is taken to lie within 2 GiB of the code.
fn import_variables(module: &Module<'_>) {
    for variable in module.globals().filter(|it| !it.is_declaration()).collect::<Vec<_>>() {
        let (name, space) = (variable.name(), variable.ty().space().unwrap_or(0));
        variable.set_name("");
        let declaration = module.add_global(&name, variable.value_type(), space);
        declaration.set_alignment(variable.alignment());
        variable.replace_uses(declaration);
        variable.erase_global();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn threads_get_even_shares_and_only_if_that_gains() {
        assert_eq!(divide(&[2000, 5000, 2000, 1500], 2), [vec![1], vec![0, 2, 3]]);
        assert_eq!(divide(&[4000; 4], 8).len(), 4);
        assert_eq!(divide(&[4000; 4], 1).len(), 1);
        assert_eq!(divide(&[90_000, 1000, 1000], 8).len(), 1);
    }
}
