//! Robust buffers: an access that would leave its buffer is skipped, and what it reads is zero.

use rustc_hash::FxHashMap;

use super::Subject;
use super::bounds::{Bounds, Starts};
use crate::abi::ParameterKind;
use crate::llvm::{Builder, IntPredicate, Opcode, Value};
use crate::primitive::Item;
use crate::{Error, Result};

/// For an item into which everything is inlined. As in Vulkan, an access through a buffer's address as a number
/// has no guard.
pub(crate) fn guard_buffers<'c>(subject: &Subject<'c, '_>, item: &Item<'c>) -> Result<()> {
    if subject
        .parameters
        .iter()
        .any(|it| it.kind == ParameterKind::Buffer && it.array_index.is_some())
    {
        return Err(Error::unsupported("robust access to an array of buffers"));
    }
    subject.run_passes(&format!("function(sroa,{})", crate::llvm::DROP_UNREACHABLE))?;
    let builder = Builder::new(subject.context);
    let start = item.function.instructions().find(|it| it.opcode() != Some(Opcode::Alloca));
    builder.before(start.expect("a block ends in a terminator"));
    let blocks = builder.block().reverse_post_order(|_| true);
    let bounds = Bounds::new(
        subject,
        Starts::new(subject, &builder, item, &[], &FxHashMap::default()),
        &blocks,
    );

    for access in item.function.instructions().collect::<Vec<_>>() {
        builder.before(access);
        let guard = |(pointer, bytes): (Value<'c>, Value<'c>)| {
            // Only a buffer has a start.
            let place = bounds.known(pointer).filter(|place| !place.start.is_zero())?;
            let end = builder
                .apply("llvm.usub.sat", &[builder.add(place.size, subject.context.i64(1)), bytes]);
            Some(builder.icmp(IntPredicate::ULT, place.offset, end))
        };
        let guards: Vec<_> = reaches(subject, access).into_iter().filter_map(guard).collect();
        match guards[..] {
            [] => {}
            _ if access.opcode() == Some(Opcode::Call) => {
                return Err(Error::unsupported(
                    "robust access that copies a large part of a buffer at once",
                ));
            }
            _ => skip_unless(&builder, access, guards[0]),
        }
    }
    Ok(())
}

/// Each pointer that an instruction goes through, with the bytes that it reaches from there.
fn reaches<'c>(subject: &Subject<'c, '_>, instruction: Value<'c>) -> Vec<(Value<'c>, Value<'c>)> {
    if let Some((operand, ty)) = instruction.accessed() {
        let bytes = subject.module.layout().stored_size(ty);
        return vec![(instruction.operand(operand), subject.context.i64(bytes as i64))];
    }
    let moves = matches!(
        instruction.called_intrinsic(),
        Some("llvm.memcpy" | "llvm.memmove" | "llvm.memset")
    );
    let pointers =
        instruction.operands().take(if moves { 2 } else { 0 }).filter(|it| it.ty().is_pointer());
    pointers.map(|pointer| (pointer, subject.context.i64(1))).collect()
}

fn skip_unless<'c>(builder: &Builder<'c>, access: Value<'c>, is_inside: Value<'c>) {
    let (rest, has_result) = (access.block(), !access.ty().is_void());
    builder.split_before(access);
    let run = || {
        let copy = builder.copy_instruction(access, &access.operands().collect::<Vec<_>>());
        Vec::from_iter(has_result.then_some(copy))
    };
    let result =
        builder.either(is_inside, run, || Vec::from_iter(has_result.then(|| access.ty().zero())));
    builder.jump(rest);
    match result[..] {
        [value] => access.replace_by(value),
        _ => access.erase(),
    }
}
