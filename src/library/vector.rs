//! Loading, storing, shuffling and selecting the components of vectors.

use spirv::FPRoundingMode;

use super::call::{Call, Outcome, Refusal, require};
use super::{Expr, convert};
use crate::llvm::Type;

/// The address of the vector at `index`. Only an `aligned` one of three components is padded.
fn address<'a>(ty: Type<'a>, aligned: bool, index: Expr<'a>, base: Expr<'a>) -> Outcome<'a> {
    require(ty.bits().is_some() && index.ty().is_int())?;
    let length = ty.lanes().unwrap_or(1);
    let stride = if aligned { length.next_power_of_two() } else { length };
    Ok(base.step(ty.scalar(), index.unsigned().to_int(64) * i64::from(stride)))
}

pub fn load(call: Call<'_>) -> Outcome<'_> {
    let [index, base] = call.take()?;
    Ok(address(call.result, false, index, base)?.load(call.result))
}

pub fn store(call: Call<'_>) -> Outcome<'_> {
    let [data, index, base] = call.take()?;
    address(data.ty(), false, index, base)?.store(data);
    Ok(call.nothing())
}

pub fn load_halves(call: Call<'_>, aligned: bool) -> Outcome<'_> {
    let [index, base] = call.take()?;
    let halves = call.body.context().float(16).shaped_like(call.result);
    call.gather(call.result, address(halves, aligned, index, base)?.load(halves).members())
}

pub fn store_halves(call: Call<'_>, aligned: bool) -> Outcome<'_> {
    let [data, index, base] = call.expect(true, 0..1)?.take()?;
    let mode = call.constant(0).map_or(Some(FPRoundingMode::RTE), FPRoundingMode::from_u32);
    let halves = convert::narrow(data, 16, mode.ok_or(Refusal::Types)?);
    address(halves.ty(), aligned, index, base)?.store(halves);
    Ok(call.nothing())
}

/// `shuffle` and `shuffle2`, as a tree of selects on the bits of each index.
pub fn shuffle<'a>(call: Call<'a>) -> Outcome<'a> {
    let (mask, sources) = call.operands.split_last().ok_or(Refusal::Types)?;
    let choices: Vec<_> = sources.iter().flat_map(|source| source.members()).collect();
    require(mask.ty().scalar().is_int() && choices.len().is_power_of_two())?;
    require(choices.iter().all(|choice| choice.ty() == call.result.scalar()))?;
    let pick = |index: Expr<'a>| {
        let halve = |left: Vec<Expr<'a>>, bit: u32| {
            let set = (index & (1_i64 << bit)).ne(0);
            left.chunks(2).map(|pair| set.select(pair[1], pair[0])).collect()
        };
        (0..choices.len().ilog2()).fold(choices.clone(), halve)[0]
    };
    Ok(call.body.vector(&mask.members().into_iter().map(pick).collect::<Vec<_>>()))
}

/// A vector chooses by the top bit of each component, and a scalar by all of its bits.
pub fn select(call: Call<'_>) -> Outcome<'_> {
    let by_top_bit = call.result.lanes().is_some();
    call.expect(false, 2..3)?.each(|[no, yes, choice]| {
        if by_top_bit { choice.lt(0) } else { choice.ne(0) }.select(yes, no)
    })
}

pub fn bitselect(operands: [Expr<'_>; 3]) -> Expr<'_> {
    let [no, yes, mask] = operands.map(Expr::bits);
    ((no & !mask) | (yes & mask)).bitcast(operands[0].ty())
}
