//! Checks that the fields of a record array lie where the members of their names do.

use anyhow::{Result, bail, ensure};
use npyz::DType;
use spirl::runtime::Member;

use super::Array;

impl Array {
    /// Fails if a field has the name of one of the members, and another place. Where no names agree, a record
    /// is only bytes.
    pub fn check_fields(&self, contents: Member<'_>) -> Result<()> {
        let Some(record) = find_struct(&self.dtype, contents) else { return Ok(()) };
        if let Some(stride) = record.stride.filter(|_| self.data.len() as u64 > self.item_bytes()) {
            let bytes = self.item_bytes();
            ensure!(
                stride == bytes,
                "a record has {bytes} bytes, and the elements lie {stride} apart"
            );
        }
        check(&self.dtype, 0, record.member)
    }
}

/// The struct that a record stands for.
struct Record<'m> {
    member: Member<'m>,
    /// That of the array that it is the first element of.
    stride: Option<u64>,
}

/// Looks through a block that starts with a struct, or with an array of them.
fn find_struct<'m>(dtype: &DType, mut member: Member<'m>) -> Option<Record<'m>> {
    let DType::Record(fields) = dtype else { return None };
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

fn check(dtype: &DType, mut offset: u64, member: Member<'_>) -> Result<()> {
    let size = |dtype: &DType| dtype.num_bytes().unwrap_or(0) as u64;
    match dtype {
        DType::Record(fields) => {
            let members = member.members();
            for field in fields {
                if let Some((_, own)) = members.iter().find(|it| it.0 == Some(&field.name)) {
                    let (name, wanted) = (&field.name, own.offset);
                    ensure!(
                        wanted == offset,
                        "the field {name:?} is at byte {offset}, and the member at {wanted}"
                    );
                    check(&field.dtype, offset, *own)
                        .map_err(|error| error.context(format!("in {name:?}")))?;
                }
                offset += size(&field.dtype);
            }
            Ok(())
        }
        // A flat list of numbers may stand for a matrix, or for an array of vectors.
        DType::Array(length, element) => match member.element(0).zip(member.stride()) {
            Some((first, _))
                if first.stride().is_some() && matches!(**element, DType::Plain(_)) =>
            {
                Ok(())
            }
            Some((_, stride)) if *length > 1 && stride != size(element) => {
                bail!(
                    "its elements have {} bytes, and the member's lie {stride} apart",
                    size(element)
                )
            }
            Some((first, _)) => check(element, offset, first),
            None => Ok(()),
        },
        DType::Plain(_) => Ok(()),
    }
}
