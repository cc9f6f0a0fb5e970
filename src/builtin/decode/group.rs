//! Work-group and sub-group functions, and copies by a group.

use spirv::{GroupOperation, Op, Scope};

use super::{Call, Decoded, Operand, require, takes_truth};
use crate::builtin::names::{overload, rows};
use crate::builtin::{Form, Operation};

/// The scope that a name starts with, and the rest of the name.
pub(super) fn split_scope(name: &str) -> Option<(Scope, &str)> {
    let scopes = [("work_group_", Scope::Workgroup), ("sub_group_", Scope::Subgroup)];
    scopes.into_iter().find_map(|(prefix, scope)| Some((scope, name.strip_prefix(prefix)?)))
}

/// For a name after its scope: the infix of its row, its group operation, and the name of its row.
fn split_operation(name: &str) -> (&'static str, Option<GroupOperation>, &str) {
    use GroupOperation::{ClusteredReduce, ExclusiveScan, InclusiveScan, Reduce};
    const NON_UNIFORM: &str = "non_uniform_";
    match name {
        "ballot_bit_count" => return ("", Some(Reduce), "bit_count"),
        "ballot_inclusive_scan" => return ("", Some(InclusiveScan), "bit_count"),
        "ballot_exclusive_scan" => return ("", Some(ExclusiveScan), "bit_count"),
        "clustered_rotate" => return ("", None, "rotate"),
        _ => {}
    }
    if let Some(rest) = name.strip_prefix("clustered_reduce_") {
        return (NON_UNIFORM, Some(ClusteredReduce), rest);
    }
    let (infix, rest) =
        name.strip_prefix(NON_UNIFORM).map_or(("", name), |rest| (NON_UNIFORM, rest));
    let folds = [
        ("reduce_", Reduce),
        ("scan_inclusive_", InclusiveScan),
        ("scan_exclusive_", ExclusiveScan),
    ];
    for (prefix, operation) in folds {
        if let Some(rest) = rest.strip_prefix(prefix) {
            return (infix, Some(operation), rest);
        }
    }
    ("", None, name)
}

impl<'c> Call<'_, 'c> {
    pub(super) fn group(&self, name: &str) -> Decoded<'c> {
        let work_group = self.word(Scope::Workgroup as u32);
        let mut operands = [vec![work_group], self.all_arguments()].concat();
        match (name, self.arguments) {
            ("async_work_group_copy", [_, _, count, _]) if count.ty().is_int() => {
                operands.insert(4, Operand::Value(count.ty().const_int(1)));
                self.core(Op::GroupAsyncCopy, operands)
            }
            ("async_work_group_strided_copy", [_, _, _, _, _]) => {
                self.core(Op::GroupAsyncCopy, operands)
            }
            ("wait_group_events", [_, _]) => self.core(Op::GroupWaitEvents, operands),
            _ if let Some(rest) = name.strip_prefix("intel_sub_group_") => self.block_access(rest),
            _ => split_scope(name).and_then(|(scope, name)| self.collective(scope, name)),
        }
    }

    fn collective(&self, scope: Scope, name: &str) -> Decoded<'c> {
        let (infix, operation, name) = split_operation(name);
        let candidates = rows(name).filter(|(_, row)| row.form == Form::Group(infix));
        let (Operation::Core(op), _) = overload(candidates, self.types.first())? else {
            return None;
        };
        let mut values = self.all_arguments();
        match *self.arguments {
            [predicate, ..] if takes_truth(op) => {
                require(predicate.ty().is_int())?;
                values[0] = self.truth(predicate);
            }
            // The local id of a broadcast is one argument for each dimension.
            [_, ref ids @ ..] if op == Op::GroupBroadcast && ids.len() > 1 => {
                let ty = ids[0].ty();
                require(ty.is_int() && ids.iter().all(|id| id.ty() == ty))?;
                let id = self.builder.compose(ty.vector(ids.len() as u32), ids.iter().copied());
                values.splice(1.., [Operand::Value(id)]);
            }
            _ => {}
        }
        let mut operands = vec![self.word(scope as u32)];
        operands.extend(operation.map(|operation| self.word(operation as u32)));
        operands.extend(values);
        self.core(op, operands)
    }

    /// `access` is such as `block_read_us4`. The types say all that its suffix does.
    fn block_access(&self, access: &str) -> Decoded<'c> {
        let is_image = self.types.first()?.pointee().is_none();
        let mut operands = self.all_arguments();
        let op = match access.split('_').collect::<Vec<_>>()[..] {
            ["block", kind, ..] => match (kind.trim_end_matches(char::is_numeric), is_image) {
                ("read", false) => Op::SubgroupBlockReadINTEL,
                ("write", false) => Op::SubgroupBlockWriteINTEL,
                ("read", true) => Op::SubgroupImageBlockReadINTEL,
                ("write", true) => Op::SubgroupImageBlockWriteINTEL,
                _ => return None,
            },
            ["media", "block", kind @ ("read" | "write"), ..] => {
                // The function takes the image last.
                operands.rotate_right(1);
                match kind {
                    "read" => Op::SubgroupImageMediaBlockReadINTEL,
                    _ => Op::SubgroupImageMediaBlockWriteINTEL,
                }
            }
            _ => return None,
        };
        self.core(op, operands)
    }
}
