//! Reads a value where it already lies, and not from a copy in a private variable.
//!
//! SPIR-V can index only a variable at run time. So to index a table of constants or an array that is passed
//! by value, a shader first stores all of it, often one element at a time:
//!
//! ```text
//! copy[0] = buffer.a[0]; copy[1] = buffer.a[1]; …; use(copy[i])   →   use(buffer.a[i])
//! ```

use std::cell::OnceCell;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::Result;
use crate::llvm::{AttributePlace, Block, Builder, Effect, Opcode, Value};
use crate::lower::analysis::contents::{
    IndexedOffset, Piece, PieceSource, VariableAccess, accesses, is_plain_transfer, rounds,
};
use crate::lower::{Job, Rule};
use crate::primitive::Primitive;
use crate::translate::UNSET;

/// How many copies of copies are followed.
const LONGEST_CHAIN: usize = 4;
/// A longer row of constant stores becomes one copy from a constant.
const LONGEST_ROW: usize = 64;
/// How many places may be compared for each piece of a variable, so that many reads cost linear time.
const COMPARISONS_PER_PIECE: u64 = 64;

pub fn read_in_place(job: &Job<'_, '_>) -> Result<()> {
    // A checked run must see that an index leaves the variable.
    if !job.uses(Rule::ReadInPlace) || job.checks.is_some() {
        return Ok(());
    }
    // What a variable was a copy of has new reads then, and may be a copy itself.
    for _ in 0..LONGEST_CHAIN {
        let mut has_changed = false;
        each_variable(job, |rewriter, variable| has_changed |= rewriter.forward(variable));
        if !has_changed {
            break;
        }
        job.run_passes("function(dce,sroa,dce)")?;
    }
    each_variable(job, Rewriter::merge_constant_stores);
    Ok(())
}

fn each_variable<'a, 'c, 'm>(
    job: &'a Job<'c, 'm>,
    mut work: impl FnMut(&Rewriter<'a, 'c, 'm>, Value<'c>),
) {
    for function in job.live_functions() {
        let rewriter = Rewriter { job, builder: job.builder(), function, flow: OnceCell::new() };
        let variables: Vec<_> = function.instructions().filter(|&it| is_variable(it)).collect();
        variables.into_iter().for_each(|variable| work(&rewriter, variable));
    }
}

fn is_variable(value: Value<'_>) -> bool {
    value.opcode() == Some(Opcode::Alloca)
}

struct Rewriter<'a, 'c, 'm> {
    job: &'a Job<'c, 'm>,
    builder: Builder<'c>,
    function: Value<'c>,
    flow: OnceCell<CodeOrder<'c>>,
}

/// The function as it was. Its blocks and its accesses keep their order.
struct CodeOrder<'c> {
    positions: FxHashMap<Value<'c>, usize>,
    predecessors: FxHashMap<Block<'c>, Vec<Block<'c>>>,
}

impl<'c> Rewriter<'_, 'c, '_> {
    fn flow(&self) -> &CodeOrder<'c> {
        self.flow.get_or_init(|| {
            let mut predecessors = FxHashMap::<_, Vec<_>>::default();
            for block in self.function.blocks() {
                for next in block.terminator().into_iter().flat_map(Value::successors) {
                    predecessors.entry(next).or_default().push(block);
                }
            }
            CodeOrder { positions: self.function.instructions().zip(0..).collect(), predecessors }
        })
    }

    /// In the order of the code; none if the variable's address escapes.
    fn accesses(&self, variable: Value<'c>) -> Vec<VariableAccess<'c>> {
        let mut all = accesses(variable, self.job.module.layout()).unwrap_or_default();
        all.sort_by_key(|it| self.flow().positions[&it.instruction]);
        all
    }

    /// Points every read at what the variable is a copy of, and drops the writes. Says whether it could.
    fn forward(&self, variable: Value<'c>) -> bool {
        let all = self.accesses(variable);
        let is_done = self.redirect_reads(variable, &all).is_some();
        all.iter().filter(|it| is_done && it.is_write).for_each(|it| it.instruction.erase());
        is_done
    }

    fn redirect_reads(&self, variable: Value<'c>, all: &[VariableAccess<'c>]) -> Option<()> {
        let is_unset = |it: &VariableAccess<'c>| {
            super::unset::is_hidden_fill(self.job, it.instruction)
                || self.job.context.attached_numbers::<0>(it.instruction, UNSET).is_some()
        };
        let (writes, reads): (Vec<_>, Vec<_>) = all.iter().partition(|it| it.is_write);
        let writes: Vec<_> = writes.into_iter().skip_while(|it| is_unset(it)).collect();
        let (first, last) = (writes.first()?.instruction, writes.last()?.instruction);
        let size = self.job.module.layout().size(variable.allocated_type());
        // A loop has written everything only once it has ended.
        let (block, is_loop) = (last.block(), rounds(last.block()).is_some());
        let is_in_loop = |it: Value<'c>| is_loop && it.opcode().is_some() && it.block() == block;
        if first.block() != block
            || reads.is_empty()
            || reads.iter().any(|it| is_in_loop(it.instruction))
        {
            return None;
        }
        let pieces = self.pieces(&writes).filter(|all| is_within(all, size))?;

        if let Some(bytes) = constant_bytes(&pieces, 0, size) {
            self.is_unchanged_at(&reads, last, |_| false).then_some(())?;
            let table = self.constant(&bytes, variable.alignment());
            reads.iter().for_each(|read| self.redirect(read, table, &read.place));
            return Some(());
        }

        let copy = Original::new(&pieces).filter(|it| !is_in_loop(it.base))?;
        // Where each work-item has its own source, a loop would gather from it in every round.
        let is_gathered = copy.base.opcode().is_some() && !is_variable(copy.base);
        let is_clobbered = |it| self.may_write(it, copy.base, variable);
        if !self.is_unchanged_at(&reads, last, |it| {
            is_clobbered(it) || is_gathered && self.jumps_back(it)
        }) || is_loop && block.instructions().any(is_clobbered)
            || !self.is_unchanged_since(&copy.reads, last, is_clobbered)
        {
            return None;
        }
        let mut budget = COMPARISONS_PER_PIECE * pieces.len() as u64;
        let in_source = |read: &&VariableAccess<'c>| match copy.shift(size) {
            Some(by) => Some(IndexedOffset {
                constant: read.place.constant.wrapping_add(by),
                ..read.place.clone()
            }),
            None if self.job.is_shader => copy.place_of(read, &mut budget),
            None => None,
        };
        let places: Vec<_> = reads.iter().map(in_source).collect::<Option<_>>()?;
        for (read, place) in reads.iter().zip(&places) {
            self.redirect(read, copy.base, place);
            self.limit_alignment(read, copy.alignment);
        }
        Some(())
    }

    /// What some writes leave, by offset. `None` if any is computed, or if they overlap.
    fn pieces(&self, writes: &[&VariableAccess<'c>]) -> Option<Vec<Piece<'c>>> {
        let mut pieces = Vec::new();
        for write in writes {
            pieces.extend(write.pieces(self.job.module.layout())?);
        }
        pieces.sort_by_key(|it| it.offset);
        pieces.windows(2).all(|pair| pair[0].end() <= pair[1].offset).then_some(pieces)
    }

    fn constant(&self, bytes: &[u8], alignment: u32) -> Value<'c> {
        let table = self.job.module.add_constant("spirl.table", self.job.context.bytes(bytes), 0);
        table.set_alignment(alignment);
        table
    }

    fn redirect(&self, read: &VariableAccess<'c>, base: Value<'c>, place: &IndexedOffset<'c>) {
        let (builder, context) = (&self.builder, self.job.context);
        builder.before(read.instruction);
        let mut pointer = builder.offset(base, context.i64(place.constant));
        for subscript in &place.subscripts {
            let element = context.int(8).array(subscript.stride.cast_unsigned());
            pointer = match subscript.count {
                Some(count) => {
                    builder.gep(element.array(count), pointer, &[context.i64(0), subscript.index])
                }
                None => builder.gep(element, pointer, &[subscript.index]),
            };
        }
        read.instruction.set_operand(read.operand, pointer);
    }

    fn limit_alignment(
        &self,
        &VariableAccess { instruction, operand, .. }: &VariableAccess<'c>,
        most: u32,
    ) {
        if instruction.accessed().is_some() {
            return instruction.set_alignment(instruction.alignment().min(most));
        }
        let alignment = instruction.argument_alignment(operand).min(most.into());
        let attribute = self.job.context.attribute("align", alignment);
        instruction.add_attribute(AttributePlace::Parameter(operand), attribute);
    }

    fn jumps_back(&self, instruction: Value<'c>) -> bool {
        let position = |it| self.flow().positions.get(&it);
        instruction.next().is_none()
            && instruction
                .successors()
                .filter_map(Block::terminator)
                .any(|it| position(it) <= position(instruction))
    }

    /// Whether an instruction can change the memory at `source`, which is being copied to `variable`.
    fn may_write(&self, instruction: Value<'c>, source: Value<'c>, variable: Value<'c>) -> bool {
        let source = source.without_offsets();
        let target = match instruction.effect() {
            _ if source.is_global_variable() && source.is_read_only() => return false,
            _ if self.job.primitives.of(instruction) == Some(Primitive::Unset) => return false,
            Effect::Hint
                if let Some(last) =
                    instruction.arguments().last().filter(|it| is_variable(*it)) =>
            {
                last
            }
            Effect::Pure | Effect::Hint | Effect::Load => return false,
            Effect::Store => instruction.operand(1).without_offsets(),
            _ if is_plain_transfer(instruction) => instruction.operand(0).without_offsets(),
            _ => return true,
        };
        // A pointer of unknown origin can be to a variable, but no parameter or constant is.
        let is_known = |it: Value<'c>| is_variable(it) || it.opcode().is_none();
        let is_apart =
            is_variable(target) && is_known(source) || is_variable(source) && is_known(target);
        target == source || !(is_apart || target == variable)
    }

    /// Whether every way to the reads comes from `write`, and passes no clobber after that.
    fn is_unchanged_at(
        &self,
        reads: &[&VariableAccess<'c>],
        write: Value<'c>,
        is_clobber: impl Fn(Value<'c>) -> bool,
    ) -> bool {
        let mut pending: Vec<_> = reads.iter().map(|it| it.instruction).collect();
        let mut seen = FxHashSet::default();
        // A copy that reads the variable can itself write to the source.
        if pending.iter().any(|&it| is_clobber(it)) {
            return false;
        }
        while let Some(instruction) = pending.pop() {
            if instruction == write || !seen.insert(instruction) {
                continue;
            }
            let before = match instruction.previous() {
                Some(previous) => vec![previous],
                None => match self.flow().predecessors.get(&instruction.block()) {
                    Some(blocks) => blocks.iter().filter_map(|it| it.terminator()).collect(),
                    None => return false,
                },
            };
            if before.iter().any(|&it| is_clobber(it)) {
                return false;
            }
            pending.extend(before);
        }
        true
    }

    /// Whether all of `reads` come before `write` in its block, with no clobber in between.
    fn is_unchanged_since(
        &self,
        reads: &FxHashSet<Value<'c>>,
        write: Value<'c>,
        is_clobber: impl Fn(Value<'c>) -> bool,
    ) -> bool {
        let earlier = std::iter::successors(Some(write), |it| it.previous());
        let found = earlier.take_while(|&it| !is_clobber(it)).filter(|it| reads.contains(it));
        found.take(reads.len()).count() == reads.len()
    }

    /// For a variable that is changed later.
    fn merge_constant_stores(&self, variable: Value<'c>) {
        let all = self.accesses(variable);
        let is_constant_store = |it: &VariableAccess<'c>| {
            it.instruction.effect() == Effect::Store
                && it.instruction.operand(0).is_constant()
                && it.place.subscripts.is_empty()
        };
        let rows = all.chunk_by(|first, second| {
            is_constant_store(first)
                && is_constant_store(second)
                && first.instruction.block() == second.instruction.block()
        });
        for row in rows.filter(|row| row.len() > LONGEST_ROW) {
            let Some(pieces) = self.pieces(&row.iter().collect::<Vec<_>>()) else { continue };
            let (Some(start), size) =
                (pieces.first().map(|it| it.offset), pieces.iter().map(|it| it.bytes).sum())
            else {
                continue;
            };
            let has_no_gap = pieces.windows(2).all(|pair| pair[0].end() == pair[1].offset);
            let Some(bytes) = has_no_gap.then(|| constant_bytes(&pieces, start, size)).flatten()
            else {
                continue;
            };
            let (builder, context) = (&self.builder, self.job.context);
            let alignment = 1 << (start | i64::from(variable.alignment())).trailing_zeros();
            builder.before(row[0].instruction);
            let to = builder.offset(variable, context.i64(start));
            builder.copy(to, self.constant(&bytes, alignment), context.i64(size as i64), alignment);
            row.iter().for_each(|it| it.instruction.erase());
        }
    }
}

fn is_within(pieces: &[Piece<'_>], size: u64) -> bool {
    pieces.iter().all(|it| it.offset >= 0 && it.end().cast_unsigned() <= size)
}

/// The bytes from `start` on, if all pieces are constant. Gaps are zeros, as unset memory is.
fn constant_bytes(pieces: &[Piece<'_>], start: i64, size: u64) -> Option<Vec<u8>> {
    let pattern = |piece: &'_ Piece<'_>| match &piece.source {
        PieceSource::Constant(bytes) => Some(bytes.clone()),
        PieceSource::Memory { .. } => None,
    };
    let patterns: Vec<_> = pieces.iter().map(pattern).collect::<Option<_>>()?;
    let mut all = vec![0; size as usize];
    for (piece, pattern) in pieces.iter().zip(patterns) {
        let place = &mut all[(piece.offset - start) as usize..][..piece.bytes as usize];
        place.iter_mut().zip(pattern.iter().cycle()).for_each(|(to, &from)| *to = from);
    }
    Some(all)
}

/// What a variable is a copy of, where its pieces all came from constant distances past one pointer.
struct Original<'c> {
    base: Value<'c>,
    /// In order and as long as can be: a range of the variable, and how much further it lies in the source.
    spans: Vec<(std::ops::Range<i64>, i64)>,
    /// The instructions that read the source.
    reads: FxHashSet<Value<'c>>,
    /// A place in the source is aligned as the same place in the variable is, up to this.
    alignment: u32,
}

impl<'c> Original<'c> {
    fn new(pieces: &[Piece<'c>]) -> Option<Self> {
        let PieceSource::Memory { base, alignment, .. } = pieces.first()?.source else {
            return None;
        };
        let mut copy = Self { base, spans: Vec::new(), reads: FxHashSet::default(), alignment };
        for piece in pieces {
            let PieceSource::Memory { read, base, offset, alignment } = piece.source else {
                return None;
            };
            if base != copy.base {
                return None;
            }
            let shift = offset.wrapping_sub(piece.offset);
            match copy.spans.last_mut() {
                Some((last, by)) if last.end == piece.offset && *by == shift => {
                    last.end = piece.end()
                }
                _ => copy.spans.push((piece.offset..piece.end(), shift)),
            }
            copy.reads.insert(read);
            copy.alignment =
                1 << (piece.offset | i64::from(alignment | copy.alignment)).trailing_zeros();
        }
        Some(copy)
    }

    /// How much further all of the variable lies in the source, if the two have one layout.
    fn shift(&self, size: u64) -> Option<i64> {
        let [(span, shift)] = &self.spans[..] else { return None };
        (*span == (0..size as i64)).then_some(*shift)
    }

    fn source_offset(&self, offset: i64, bytes: u64) -> Option<i64> {
        let (span, shift) = self.spans.get(self.spans.partition_point(|it| it.0.end <= offset))?;
        let is_inside = span.start <= offset && offset.saturating_add_unsigned(bytes) <= span.end;
        is_inside.then(|| offset.wrapping_add(*shift))
    }

    /// The same subscripts with the source's strides, if those serve for every index. Only in a shader
    /// must an index stay within its own array.
    fn place_of(&self, read: &VariableAccess<'c>, budget: &mut u64) -> Option<IndexedOffset<'c>> {
        let (start, mut place) = (read.place.constant, read.place.clone());
        place.constant = self.source_offset(start, read.bytes)?;
        let mut pairs = vec![(start, place.constant)];
        for subscript in &mut place.subscripts {
            let (own, count) = (subscript.stride, subscript.count?);
            if count > 1 {
                subscript.stride = self.source_offset(start + own, read.bytes)? - place.constant;
            }
            let other = Some(subscript.stride).filter(|&it| it >= 0)?;
            *budget = budget.checked_sub((pairs.len() as u64).checked_mul(count)?)?;
            let steps = |(here, there)| {
                (0..count as i64).map(move |it| (here + it * own, there + it * other))
            };
            pairs = pairs.into_iter().flat_map(steps).collect();
        }
        let agrees =
            |&(here, there): &(i64, i64)| self.source_offset(here, read.bytes) == Some(there);
        pairs.iter().all(agrees).then_some(place)
    }
}
