//! Random operations across a sub-group or a work-group.

use super::super::expression::*;
use super::super::statement::{Span, Statement};
use super::value::Level;
use super::{Generator, Scope};

const SPANS: [(&str, Span); 3] = [
    ("reduce", Span::All),
    ("scan_inclusive", Span::Inclusive),
    ("scan_exclusive", Span::Exclusive),
];

/// With their identities. A work-group has the first three.
const FOLDS: [(&str, Operator, u64); 6] = [
    ("add", ADD, 0),
    ("min", MIN, u32::MAX as u64),
    ("max", MAX, 0),
    ("mul", MULTIPLY, 1),
    ("xor", XOR, 0),
    ("and", AND, u32::MAX as u64),
];

impl Generator<'_> {
    pub(super) fn collective(&mut self, scope: Scope, in_sub_group: bool) -> Statement {
        let level = self.level();
        let (result, value) =
            (self.variable(level.max(Level::Uniform)), self.value(scope, level, 1).resize(32));
        let (prefix, folds) = match in_sub_group {
            true => ("sub_group_non_uniform", &FOLDS[..]),
            false => ("work_group", &FOLDS[..3]),
        };
        let operand = &value.text;
        match self.rng.u8(..7) {
            0 => {
                let call = format!("{prefix}_any({operand} & 1) != 0");
                result.assign_across(call, in_sub_group, &value, |all, _| {
                    all.iter().any(|it| it.1 & 1 != 0).into()
                })
            }
            1 => {
                let call = match in_sub_group {
                    true => format!("sub_group_broadcast_first({operand})"),
                    false => format!("work_group_broadcast({operand}, 0, 0, 0)"),
                };
                result.assign_across(call, in_sub_group, &value, |all, _| all[0].1)
            }
            2 if in_sub_group => {
                let call = format!("sub_group_ballot({operand} & 1).x");
                result.assign_across(call, true, &value, |all, _| {
                    all.iter().map(|(lane, vote)| (vote & 1) << lane).sum()
                })
            }
            _ => {
                let ((name, operator, identity), (kind, span)) =
                    (self.pick(folds), self.pick(&SPANS));
                let call = format!("{prefix}_{kind}_{name}({operand})");
                result.assign_across(call, in_sub_group, &value, move |all, own| {
                    span.fold(operator, identity, all, own)
                })
            }
        }
    }
}
