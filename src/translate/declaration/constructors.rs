//! A module's initialisers and finalisers, as LLVM's lists of constructors and destructors.

use rustc_hash::FxHashSet;
use spirv::{ExecutionMode, Op};

use crate::llvm::{Linkage, Value};
use crate::model::{CONSTRUCTOR_LISTS, ConstantValue, EntryPoint, Id, Module, Variable};
use crate::translate::Translator;
use crate::{Error, Result};

/// The priority of a constructor that states none.
const LAST: u32 = 65535;

/// In the order of [`CONSTRUCTOR_LISTS`].
const MODES: [ExecutionMode; 2] = [ExecutionMode::Initializer, ExecutionMode::Finalizer];

/// Lowered code calls none of them, so its kernels would find their variables unset.
pub fn refuse_constructors(source: &Module) -> Result<()> {
    let error =
        || Error::unsupported("running a module with program-scope constructors or destructors");
    let mut modes = source.entry_points.iter().flat_map(|entry| source.modes_of(entry.function));
    if let Some(mode) = modes.find(|mode| MODES.contains(&mode.kind)) {
        return Err(source.blame(mode.offset, error()));
    }
    // An optimiser that has evaluated them all leaves an empty list.
    let has_rows = |list: &&Variable| {
        let rows = list.initializer.and_then(|id| source.constant(id)).map(|it| &it.value);
        matches!(rows, Some(ConstantValue::Composite(rows)) if !rows.is_empty())
    };
    let mut lists = source.variables.iter().filter(|it| source.lists_constructors(it));
    lists.find(has_rows).map_or(Ok(()), |list| Err(source.blame_id(list.id, error())))
}

impl<'c> Translator<'_, 'c> {
    /// Lists the kernels that have a mode for it, and the functions in `lists`, which are the
    /// variables that a producer has passed on from LLVM.
    pub fn list_constructors(
        &mut self,
        entries: &[&EntryPoint],
        kernels: &[Value<'c>],
        lists: &[&Variable],
    ) -> Result<()> {
        let (source, context) = (self.source, self.out.context);
        for (name, mode) in CONSTRUCTOR_LISTS.into_iter().zip(MODES) {
            let mut rows = Vec::new();
            for list in lists.iter().filter(|list| source.label(list.id) == name) {
                let error = || Error::invalid(format_args!("{name} is not a list of functions"));
                let listed = self.listed(list).ok_or_else(|| source.blame_id(list.id, error()))?;
                for (priority, function) in listed {
                    rows.push((priority, self.value(function)?));
                }
            }
            let listed: FxHashSet<_> = rows.iter().map(|&(_, function)| function).collect();
            let marked = entries.iter().zip(kernels).filter(|(entry, kernel)| {
                source.mode(entry.function, mode).is_some() && !listed.contains(kernel)
            });
            rows.extend(marked.map(|(_, &kernel)| (LAST, kernel)));
            if rows.is_empty() {
                continue;
            }
            if self.out.module.symbol(name).is_some() {
                return Err(Error::unsupported(format_args!("importing {name}")));
            }
            let (int, pointer) = (context.int(32), context.pointer(0));
            let ty = context.structure(&[int, pointer, pointer], false);
            let row = |&(priority, function): &(u32, _)| {
                ty.const_composite(&[int.const_int(priority.into()), function, pointer.zero()])
            };
            let all = ty.array(rows.len() as u64);
            let global = self.out.module.add_global(name, all, 0);
            global.set_initializer(all.const_composite(&rows.iter().map(row).collect::<Vec<_>>()));
            global.set_linkage(Linkage::Appending);
        }
        Ok(())
    }

    /// The priority and the function of each row that has one.
    fn listed(&self, list: &Variable) -> Option<Vec<(u32, Id)>> {
        let source = self.source;
        let parts = |id| match source.constant(id)?.value {
            ConstantValue::Composite(ref parts) => Some(&parts[..]),
            ConstantValue::Null => Some(&[][..]),
            _ => None,
        };
        let row = |&row: &Id| {
            let &[priority, mut pointer, ..] = parts(row)? else { return None };
            while let Some(cast) = source.expression(pointer)
                && matches!(cast.op, Op::Bitcast | Op::PtrCastToGeneric)
            {
                pointer = cast.id(0);
            }
            match source.constant(pointer)?.value {
                ConstantValue::FunctionPointer(it) => {
                    Some(Some((source.constant_u32(priority)?, it)))
                }
                // LLVM's back end writes this where it may not use function pointers.
                ConstantValue::Null => Some(None),
                _ => None,
            }
        };
        let rows: Vec<_> = parts(list.initializer?)?.iter().map(row).collect::<Option<_>>()?;
        Some(rows.into_iter().flatten().collect())
    }
}
