//! Puts the fault of a launch into words.

use super::Kernel;
use crate::Error;
use crate::abi::{Fault, Offence};
use crate::model::Id;

pub(super) fn explain(kernel: &Kernel, dimensions: u32, fault: &Fault) -> Error {
    if !kernel.runtime().compiler().has_checks() {
        return Error::fault(format_args!("a work-item {}", overflow(kernel)));
    }
    let Fault { amount, offset, size, .. } = *fault;
    let deed = match fault.offence {
        Offence::Read => describe_access(kernel, fault, "reads"),
        Offence::Write => describe_access(kernel, fault, "writes"),
        Offence::Misaligned => format!(
            "makes a misaligned access at offset {offset} of {}, which needs a multiple of {amount} bytes",
            object(kernel, fault)
        ),
        Offence::Unreachable => "reaches code that is declared unreachable".into(),
        Offence::Steps => format!("goes round its loops more than the budget of {amount} steps"),
        Offence::Stack => overflow(kernel),
        Offence::Barrier => {
            format!("waits at a barrier that only {amount} of the {size} in its group reach")
        }
    };
    let item: Vec<_> = fault.item[..dimensions as usize].iter().map(u64::to_string).collect();
    let error = Error::fault(format_args!("work-item ({}) {deed}", item.join(", ")));
    match fault.site {
        0 => error,
        site => kernel.program.module().blame(site as u32, error),
    }
}

fn overflow(kernel: &Kernel) -> String {
    format!("overflows its stack of {} bytes", kernel.program.module().limits.stack_bytes)
}

fn describe_access(kernel: &Kernel, fault: &Fault, verb: &str) -> String {
    let Fault { amount, offset, size, .. } = *fault;
    let access = format!("{verb} {amount} byte{}", if amount == 1 { "" } else { "s" });
    let origin = fault.object as u32;
    if origin == Fault::NULL || (origin == Fault::STRAY && offset == 0) {
        return format!("{access} at offset {offset} of a null pointer");
    }
    if origin == Fault::STRAY {
        return format!("{access} through a pointer into no argument or variable");
    }
    let object = object(kernel, fault);
    // An access that stays inside its object can only have failed by writing to a constant.
    let is_inside = u64::try_from(offset).is_ok_and(|at| at.saturating_add(amount) <= size);
    if is_inside {
        format!("{access} at offset {offset} of {object}, which is constant")
    } else {
        format!("{access} at offset {offset} of {object}, which has {size} bytes")
    }
}

fn object(kernel: &Kernel, fault: &Fault) -> String {
    let id = Id(fault.object as u32);
    let parameter = kernel.parameters().iter().enumerate().find(|it| it.1.id == id);
    match parameter {
        Some((_, it)) if let Some(binding) = it.binding => {
            format!("binding {binding} ({})", it.name)
        }
        Some(_) if kernel.is_shader() => "the push constants".into(),
        Some((index, it)) => format!("argument {index} ({})", it.name),
        None if id.0 == Fault::UNNAMED => "an unnamed variable".into(),
        None => format!("variable {}", kernel.program.module().label(id)),
    }
}
