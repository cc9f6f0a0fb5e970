//! Puts the fault of a checked launch into words.

use super::Kernel;
use crate::Error;
use crate::abi::{Fault, Offence};
use crate::model::Id;

pub(super) fn explain(kernel: &Kernel, dimensions: u32, fault: &Fault) -> Error {
    let Fault { amount, offset, size, .. } = *fault;
    let access = |verb| {
        let bytes = format!("{verb} {amount} byte{}", if amount == 1 { "" } else { "s" });
        let is_inside = u64::try_from(offset).is_ok_and(|at| at.saturating_add(amount) <= size);
        let (place, object) = (fault.object as u32, || object(kernel, fault));
        match place {
            Fault::NULL | Fault::STRAY if place == Fault::NULL || offset == 0 => {
                format!("{bytes} at offset {offset} of a null pointer")
            }
            Fault::STRAY => format!("{bytes} through a pointer into no argument or variable"),
            _ if is_inside => {
                format!("{bytes} at offset {offset} of {}, which is constant", object())
            }
            _ => format!("{bytes} at offset {offset} of {}, which has {size} bytes", object()),
        }
    };
    let deed = match fault.offence {
        Offence::Read => access("reads"),
        Offence::Write => access("writes"),
        Offence::Misaligned => format!(
            "makes a misaligned access at offset {offset} of {}, which needs a multiple of {amount} bytes",
            object(kernel, fault)
        ),
        Offence::Unreachable => "reaches code that is declared unreachable".into(),
        Offence::Steps => format!("goes round its loops more than the budget of {amount} steps"),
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
