//! Checks that the fields of a record array lie where the members of their names do.

use super::{Item, View};
use crate::runtime::Member;
use crate::{Error, ErrorKind, Result, Scalar};

/// Fails if a field has the name of one of the members, and another place or type. Where no names agree, a record
/// is only bytes.
pub(super) fn check_fields(view: &View, contents: Member<'_>) -> Result<()> {
    let Some(record) = find_struct(view.item, contents) else { return Ok(()) };
    let bytes = view.item.bytes();
    match record.stride {
        Some(stride) if stride != bytes && view.bytes.len() as u64 > bytes => Err(Error::usage(
            format_args!("a record has {bytes} bytes, and the elements lie {stride} apart"),
        )),
        _ => check(view.item, 0, record.member),
    }
}

/// The struct that a record stands for.
struct Record<'m> {
    member: Member<'m>,
    /// That of the array that it is the first element of.
    stride: Option<u64>,
}

/// Looks through a block that starts with a struct, or with an array of them.
fn find_struct<'m>(item: &Item, mut member: Member<'m>) -> Option<Record<'m>> {
    let Item::Record { fields, .. } = item else { return None };
    let mut stride = None;
    loop {
        let members = member.members();
        if members.iter().any(|(name, _)| fields.iter().any(|field| *name == Some(&field.name))) {
            return Some(Record { member, stride });
        }
        stride = member.stride().or(stride);
        member = members.first().map(|it| it.1).or_else(|| member.element(0))?;
    }
}

fn check(item: &Item, start: u64, member: Member<'_>) -> Result<()> {
    match item {
        Item::Record { fields, .. } => {
            let members = member.members();
            for field in fields {
                let (name, offset) = (&field.name, start + field.offset);
                let Some(&(_, own)) = members.iter().find(|it| it.0 == Some(name)) else {
                    continue;
                };
                if own.offset != offset {
                    return Err(Error::usage(format_args!(
                        "the field {name:?} is at byte {offset}, and the member at {}",
                        own.offset
                    )));
                }
                check(&field.item, offset, own)
                    .map_err(|error| error.restated(ErrorKind::Usage, &format!("in {name:?}")))?;
            }
            Ok(())
        }
        Item::Array(length, element) => match member.element(0).zip(member.stride()) {
            // A flat list of numbers may stand for a matrix, or for an array of vectors.
            Some((first, _)) if first.stride().is_some() && element.scalar().is_some() => Ok(()),
            Some((_, stride)) if *length > 1 && stride != element.bytes() => {
                Err(Error::usage(format_args!(
                    "its elements have {} bytes, and the member's lie {stride} apart",
                    element.bytes()
                )))
            }
            Some((first, _)) => check(element, start, first),
            None => Ok(()),
        },
        _ => match item.scalar().zip(member.scalar()) {
            // Bytes stand for any type.
            Some((given, wanted)) if given != Scalar::Unsigned(8) && !given.stands_for(wanted) => {
                Err(Error::usage(format_args!("it is {given}, and the member is {wanted}")))
            }
            _ => Ok(()),
        },
    }
}
