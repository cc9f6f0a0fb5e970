//! Moves data between the order of memory, lane after lane, and a vector for each field.

use crate::llvm::{Builder, Value};

fn length(vector: Value<'_>) -> u32 {
    vector.ty().lanes().unwrap_or(1)
}

fn pick<'c>(
    builder: &Builder<'c>,
    from: [Value<'c>; 2],
    count: u32,
    index: impl Fn(u32) -> u32,
) -> Value<'c> {
    builder.shuffle(from[0], from[1], &(0..count).map(index).collect::<Vec<_>>())
}

/// `count` elements of a vector; an index of `u32::MAX` gives poison.
pub(super) fn permute<'c>(
    builder: &Builder<'c>,
    vector: Value<'c>,
    count: u32,
    index: impl Fn(u32) -> u32,
) -> Value<'c> {
    pick(builder, [vector, vector.ty().poison()], count, index)
}

/// A vector whose elements each come from the source and the element that `origin` names, if any.
pub(super) fn route<'c>(
    builder: &Builder<'c>,
    sources: &[Value<'c>],
    origin: impl Fn(u32) -> Option<(usize, u32)>,
) -> Value<'c> {
    let count = length(sources[0]);
    let is_needed = |index: usize| (0..count).any(|at| origin(at).is_some_and(|it| it.0 == index));
    let needed = sources.iter().enumerate().filter(|&(index, _)| is_needed(index));
    needed.fold(sources[0].ty().poison(), |so_far, (index, &source)| {
        pick(builder, [so_far, source], count, |at| match origin(at) {
            Some((from, element)) if from == index => count + element,
            _ => at,
        })
    })
}

/// Vectors of one type end to end, and then poison up to a power of two of them.
pub(super) fn concatenate<'c>(builder: &Builder<'c>, vectors: &[Value<'c>]) -> Value<'c> {
    let join = |pair: &[Value<'c>]| {
        let second = pair.get(1).copied().unwrap_or(pair[0].ty().poison());
        pick(builder, [pair[0], second], 2 * length(pair[0]), |at| at)
    };
    match vectors {
        &[only] => only,
        _ => concatenate(builder, &vectors.chunks(2).map(join).collect::<Vec<_>>()),
    }
}

/// Splits `n` consecutive vectors of memory into one for each of `n` fields: `x0 y0 x1 y1` and
/// `x2 y2 x3 y3` give `x0 x1 x2 x3` and `y0 y1 y2 y3`. Splitting even from odd elements, repeatedly,
/// takes the fewest shuffles.
pub(super) fn deinterleave<'c>(builder: &Builder<'c>, chunks: &[Value<'c>]) -> Vec<Value<'c>> {
    let (fields, lanes) = (chunks.len() as u32, length(chunks[0]));
    if fields == 1 {
        return chunks.to_vec();
    }
    if fields % 2 == 1 {
        let all = concatenate(builder, chunks);
        return (0..fields)
            .map(|field| permute(builder, all, lanes, |lane| lane * fields + field))
            .collect();
    }
    let [even, odd] = [0, 1].map(|parity| {
        let halve =
            |pair: &[Value<'c>]| pick(builder, [pair[0], pair[1]], lanes, |at| 2 * at + parity);
        deinterleave(builder, &chunks.chunks(2).map(halve).collect::<Vec<_>>())
    });
    even.into_iter().zip(odd).flat_map(|(even, odd)| [even, odd]).collect()
}

/// The inverse of [`deinterleave`].
pub(super) fn interleave<'c>(builder: &Builder<'c>, fields: &[Value<'c>]) -> Vec<Value<'c>> {
    let (count, lanes) = (fields.len() as u32, length(fields[0]));
    if count == 1 {
        return fields.to_vec();
    }
    if count % 2 == 1 {
        let all = concatenate(builder, fields);
        let source = |at: u32| at % count * lanes + at / count;
        return (0..count)
            .map(|chunk| permute(builder, all, lanes, |at| source(chunk * lanes + at)))
            .collect();
    }
    let [even, odd] = [0, 1].map(|parity| {
        interleave(builder, &fields.iter().copied().skip(parity).step_by(2).collect::<Vec<_>>())
    });
    let zip = |(even, odd)| {
        [0, lanes / 2]
            .map(|start| pick(builder, [even, odd], lanes, |at| at % 2 * lanes + start + at / 2))
    };
    even.into_iter().zip(odd).flat_map(zip).collect()
}
