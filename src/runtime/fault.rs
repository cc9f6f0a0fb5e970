//! Puts the fault of a launch into words.

use super::Kernel;
use super::races::{Race, Racer};
use crate::Error;
use crate::abi::{Fault, Offence};
use crate::model::Id;

pub(super) fn explain(kernel: &Kernel, dimensions: u32, fault: &Fault) -> Error {
    let Fault { amount, offset, size, .. } = *fault;
    let deed = match fault.offence {
        Offence::Read => describe_access(kernel, fault, "reads"),
        Offence::Write => describe_access(kernel, fault, "writes"),
        Offence::Misaligned => format!(
            "makes a misaligned access at offset {offset} of {}, which needs a multiple of {amount} bytes",
            object(kernel, Id(fault.object as u32))
        ),
        Offence::Unreachable => "reaches code that is declared unreachable".into(),
        Offence::Steps => format!("goes round its loops more than the budget of {amount} steps"),
        Offence::Stack => {
            format!("overflows its stack of {} bytes", kernel.program.module().limits.stack_bytes)
        }
        Offence::Events => {
            let room = kernel.signature().stage.as_ref().map_or(0, |stage| stage.events);
            format!("has more vertices, rays, calls or hits than the {room} that there is room for")
        }
        Offence::Barrier => {
            format!("waits at a barrier that only {amount} of the {size} in its group reach")
        }
    };
    if !kernel.runtime().compiler().has_checks() {
        return Error::fault(format_args!("a work-item {deed}"));
    }
    let error = Error::fault(format_args!("{} {deed}", work_item(fault.item, dimensions)));
    at_site(kernel, fault.site as u32, error)
}

/// The error's place is the later access, and its text names the earlier.
pub(super) fn explain_race(kernel: &Kernel, dimensions: u32, race: &Race) -> Error {
    let [earlier, later] = race.racers.map(|Racer { item, writes, .. }| {
        format!("{} {}", work_item(item, dimensions), if writes { "writes" } else { "reads" })
    });
    let place = at_site(kernel, race.racers[0].site, Error::fault("")).place().map(|place| {
        let line = place.source.as_ref().map(|it| format!(", {}:{}", it.file, it.line));
        format!(" ({} at word {}{})", place.opcode, place.offset, line.unwrap_or_default())
    });
    let error = Error::fault(format_args!(
        "a data race: {later} offset {} of {}, which {earlier}{}, with no barrier between them",
        race.offset,
        object(kernel, race.object),
        place.unwrap_or_default()
    ));
    at_site(kernel, race.racers[1].site, error)
}

fn work_item(id: [u64; 3], dimensions: u32) -> String {
    let id: Vec<_> = id[..dimensions as usize].iter().map(u64::to_string).collect();
    format!("work-item ({})", id.join(", "))
}

fn at_site(kernel: &Kernel, site: u32, error: Error) -> Error {
    if site == 0 { error } else { kernel.program.module().blame(site, error) }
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
    let object = object(kernel, Id(fault.object as u32));
    // An access that stays inside its object can only have failed by writing to a constant.
    let is_inside = u64::try_from(offset).is_ok_and(|at| at.saturating_add(amount) <= size);
    if is_inside {
        format!("{access} at offset {offset} of {object}, which is constant")
    } else {
        format!("{access} at offset {offset} of {object}, which has {size} bytes")
    }
}

fn object(kernel: &Kernel, id: Id) -> String {
    let parameter = kernel.parameters().iter().enumerate().find(|it| it.1.id == id);
    match parameter {
        Some((_, it)) if let Some(binding) = it.binding => {
            format!("binding {binding} ({})", it.name)
        }
        Some((_, it)) if kernel.is_shader() && it.port.is_none() => "the push constants".into(),
        Some((index, it)) => format!("argument {index} ({})", it.name),
        None if id.0 == Fault::UNNAMED => "an unnamed variable".into(),
        None => format!("variable {}", kernel.program.module().label(id)),
    }
}
