//! What is written to a private variable, and how that is read, where its address goes nowhere else.

use crate::llvm::{Block, Effect, IntPredicate, Layout, Opcode, TypeKind, Value, gep_terms};

/// A loop of more rounds is not followed, so that its length costs no time.
const MOST_ROUNDS: i64 = 1 << 12;

/// A place in a variable: `constant + Σ index * stride`.
#[derive(Clone, Default)]
pub struct IndexedOffset<'c> {
    pub constant: i64,
    pub subscripts: Vec<Subscript<'c>>,
}

#[derive(Clone, Copy)]
pub struct Subscript<'c> {
    pub index: Value<'c>,
    pub stride: i64,
    /// The length of the array that it indexes, unless it moves a pointer.
    pub count: Option<u64>,
}

/// A load, a store, a copy or a fill that touches the variable.
pub struct VariableAccess<'c> {
    pub instruction: Value<'c>,
    /// Which operand points into the variable.
    pub operand: u32,
    pub place: IndexedOffset<'c>,
    pub bytes: u64,
    pub is_write: bool,
}

/// Some bytes of a variable, with where they came from.
pub struct Piece<'c> {
    pub offset: i64,
    pub bytes: u64,
    pub source: PieceSource<'c>,
}

pub enum PieceSource<'c> {
    /// The bytes, which repeat to fill the piece.
    Constant(Vec<u8>),
    Memory {
        /// The load or the copy that read them.
        read: Value<'c>,
        base: Value<'c>,
        offset: i64,
        alignment: u32,
    },
}

impl Piece<'_> {
    pub fn end(&self) -> i64 {
        self.offset.saturating_add_unsigned(self.bytes)
    }
}

/// All the accesses to a variable, in no order. `None` if its address has any other use.
pub fn accesses<'c>(variable: Value<'c>, layout: Layout<'_>) -> Option<Vec<VariableAccess<'c>>> {
    let (mut found, mut pending) = (Vec::new(), vec![(variable, IndexedOffset::default())]);
    while let Some((pointer, place)) = pending.pop() {
        for user in pointer.users() {
            if user.gep_base() == Some(pointer) && user.ty().is_pointer() {
                pending.push((user, place.moved_by(user, layout)));
            } else if user.effect() != Effect::Hint {
                found.push(access(user, pointer, place.clone(), layout)?);
            }
        }
    }
    Some(found)
}

fn access<'c>(
    instruction: Value<'c>,
    pointer: Value<'c>,
    place: IndexedOffset<'c>,
    layout: Layout<'_>,
) -> Option<VariableAccess<'c>> {
    let mut uses = (0..).zip(instruction.operands()).filter(|it| it.1 == pointer);
    let operand = uses.next().filter(|_| uses.next().is_none())?.0;
    let (bytes, is_write) = match instruction.effect() {
        effect @ (Effect::Load | Effect::Store) => {
            let (_, ty) = instruction.accessed().filter(|it| it.0 == operand)?;
            (layout.stored_size(ty), effect == Effect::Store)
        }
        _ if is_plain_transfer(instruction) => {
            (instruction.operand(2).as_unsigned()?, operand == 0)
        }
        _ => return None,
    };
    Some(VariableAccess { instruction, operand, place, bytes, is_write })
}

/// Whether an instruction is a copy or a fill that is not volatile.
pub fn is_plain_transfer(instruction: Value<'_>) -> bool {
    matches!(instruction.called_intrinsic(), Some("llvm.memcpy" | "llvm.memset"))
        && instruction.operand(3).is_zero()
}

impl<'c> IndexedOffset<'c> {
    fn moved_by(&self, gep: Value<'c>, layout: Layout<'_>) -> Self {
        let mut moved = self.clone();
        moved.constant = moved.constant.wrapping_add(gep_terms(gep, layout).constant);
        let (mut ty, mut count) = (gep.source_type(), None);
        for (position, index) in gep.operands().skip(1).enumerate() {
            if position > 0 {
                let is_struct = ty.kind() == TypeKind::Struct;
                count = Some(ty.member_count());
                ty = ty.member(index.as_unsigned().filter(|_| is_struct).unwrap_or(0) as u32);
            }
            if index.as_signed().is_none() {
                moved.subscripts.push(Subscript { index, stride: layout.size(ty) as i64, count });
            }
        }
        moved
    }
}

impl<'c> VariableAccess<'c> {
    /// What a write puts there, in all rounds if its block is a [counted loop](rounds). `None` if any of
    /// that is computed.
    pub fn pieces(&self, layout: Layout<'_>) -> Option<Vec<Piece<'c>>> {
        let (write, offset, bytes) = (self.instruction, self.place.constant, self.bytes);
        let (counter, stride, rounds) = match self.place.subscripts[..] {
            [] => (None, 0, 1),
            [Subscript { index, stride, .. }] => {
                let (counter, rounds) = rounds(write.block()).filter(|it| it.0 == index)?;
                (Some(counter), stride, rounds)
            }
            _ => return None,
        };
        let mut tracer = Tracer { layout, counter, round: 0, pieces: Vec::new() };
        for round in 0..rounds {
            tracer.round = round;
            let offset = offset.checked_add(round.checked_mul(stride)?)?;
            let source = match write.called_intrinsic() {
                Some("llvm.memset") => {
                    PieceSource::Constant(vec![write.operand(1).as_unsigned()? as u8])
                }
                Some(_) => {
                    tracer.memory(write, write.operand(1), 0, write.argument_alignment(1) as u32)
                }
                None => {
                    tracer.take_apart(write.operand(0), Vec::new(), offset)?;
                    continue;
                }
            };
            tracer.pieces.push(Piece { offset, bytes, source });
        }
        Some(tracer.pieces)
    }
}

/// The counter and the rounds of a block that is a loop of the form `for (i = 0; i < constant; i++)`.
pub fn rounds(block: Block<'_>) -> Option<(Value<'_>, i64)> {
    let branch = block.terminator().filter(|it| it.opcode() == Some(Opcode::Br))?;
    let [again, exit] = branch.successors().collect::<Vec<_>>()[..] else { return None };
    let test = Some(branch.operand(0)).filter(|it| it.opcode() == Some(Opcode::ICmp))?;
    let next = Some(test.operand(0)).filter(|it| it.opcode() == Some(Opcode::Add))?;
    let counter = Some(next.operand(0)).filter(|it| it.is_phi() && it.block() == block)?;
    let is_counted = (again == block && exit != block)
        && test.int_predicate() == IntPredicate::ULT
        && next.operand(1).as_unsigned() == Some(1)
        && counter
            .incoming()
            .all(|(it, from)| if from == block { it == next } else { it.is_zero() });
    let rounds = test.operand(1).as_signed().filter(|it| (1..=MOST_ROUNDS).contains(it))?;
    is_counted.then_some((counter, rounds))
}

/// Follows stored values back to their sources.
struct Tracer<'a, 'c> {
    layout: Layout<'a>,
    /// That of the loop around the write, with the value that it is taken to have.
    counter: Option<Value<'c>>,
    round: i64,
    pieces: Vec<Piece<'c>>,
}

impl<'c> Tracer<'_, 'c> {
    /// Notes that the member of `whole` at `path` is stored at `offset`.
    fn take_apart(&mut self, whole: Value<'c>, path: Vec<u32>, offset: i64) -> Option<()> {
        let (value, path) = definition(whole, path)?;
        let (mut ty, mut within) = (value.ty(), 0);
        for &index in &path {
            (ty, within) = (ty.member(index), within + self.layout.member_offset(ty, index));
        }
        let source = match value.number_bits() {
            // A vector of bits is packed.
            _ if ty.lanes().is_some() && ty.bits().is_some_and(|bits| bits % 8 != 0) => {
                return None;
            }
            _ if value.is_zero() || value.is_undefined() => PieceSource::Constant(vec![0]),
            Some(bits) if !ty.is_composite() => PieceSource::Constant(bits.to_le_bytes().into()),
            _ if value.effect() == Effect::Load => {
                self.memory(value, value.operand(0), within, value.alignment())
            }
            _ if ty.is_aggregate() || ty.is_composite() && value.is_constant() => {
                return (0..ty.member_count() as u32).try_for_each(|index| {
                    let offset = offset.wrapping_add_unsigned(self.layout.member_offset(ty, index));
                    self.take_apart(value, [&path[..], &[index]].concat(), offset)
                });
            }
            _ => return None,
        };
        self.pieces.push(Piece { offset, bytes: self.layout.stored_size(ty), source });
        Some(())
    }

    fn memory(
        &self,
        read: Value<'c>,
        mut base: Value<'c>,
        within: u64,
        alignment: u32,
    ) -> PieceSource<'c> {
        let alignment = 1 << (within | u64::from(alignment)).trailing_zeros();
        let mut offset = within as i64;
        while base.is_gep()
            && let step = gep_terms(base, self.layout)
            && step.terms.iter().all(|it| Some(it.0) == self.counter)
        {
            let moved = step.terms.first().map_or(0, |it| it.1.wrapping_mul(self.round));
            (base, offset) =
                (base.operand(0), offset.wrapping_add(step.constant).wrapping_add(moved));
        }
        PieceSource::Memory { read, base, offset, alignment }
    }
}

/// The earliest value that holds the member of `value` at `path`, with that member's path there.
fn definition(mut value: Value<'_>, mut path: Vec<u32>) -> Option<(Value<'_>, Vec<u32>)> {
    loop {
        match value.opcode() {
            Some(Opcode::ExtractValue) => {
                path.splice(..0, value.member_path());
                value = value.operand(0);
            }
            Some(Opcode::InsertValue) => match value.member_path() {
                inserted if path.starts_with(&inserted) => {
                    path.drain(..inserted.len());
                    value = value.operand(1);
                }
                // Only a part of the member is inserted here.
                inserted if inserted.starts_with(&path) => return Some((value, path)),
                _ => value = value.operand(0),
            },
            None if value.is_constant() && !path.is_empty() => {
                value = value.constant_member(path.remove(0))?
            }
            _ => return Some((value, path)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lower::analysis::testing::analyse;

    /// Each write to an array of four words as `OFFSET+BYTES=SOURCE`, if all are known.
    fn writes(body: &str) -> Option<Vec<String>> {
        let mut found = None;
        analyse(&format!("entry: %v = alloca [4 x i32]\n{body}\nret void"), |it| {
            let layout = it.job.module.layout();
            let spell = |Piece { offset, bytes, source }| match source {
                PieceSource::Constant(value) => format!("{offset}+{bytes}={}", value[0]),
                PieceSource::Memory { offset: from, .. } => format!("{offset}+{bytes}=@{from}"),
            };
            found = accesses(it.value("v"), layout).and_then(|all| {
                let written = all.iter().filter(|it| it.is_write).map(|it| it.pieces(layout));
                Some(
                    written.collect::<Option<Vec<_>>>()?.into_iter().flatten().map(spell).collect(),
                )
            });
        });
        found
    }

    #[test]
    fn an_aggregate_is_traced_to_its_constants_and_loads() {
        let body = "%p = getelementptr i32, ptr %a, i32 5
            %loaded = load i32, ptr %p
            %pair = insertvalue [2 x i32] [i32 7, i32 0], i32 %loaded, 1
            %half = getelementptr i32, ptr %v, i32 2
            store [2 x i32] %pair, ptr %half";
        assert_eq!(writes(body).unwrap(), ["8+4=7", "12+4=@20"]);
    }

    #[test]
    fn a_counted_loop_is_followed_round_by_round() {
        let body = "br label %loop
            loop: %i = phi i64 [0, %entry], [%next, %loop]
            %from = getelementptr i64, ptr %a, i64 %i
            %loaded = load i32, ptr %from
            %to = getelementptr i32, ptr %v, i64 %i
            store i32 %loaded, ptr %to
            %next = add i64 %i, 1
            %more = icmp ult i64 %next, 3
            br i1 %more, label %loop, label %exit
            exit:";
        assert_eq!(writes(body).unwrap(), ["0+4=@0", "4+4=@8", "8+4=@16"]);
    }

    #[test]
    fn nothing_is_known_of_a_computed_value_or_an_address_that_escapes() {
        assert_eq!(writes("store i32 %n, ptr %v"), None);
        assert_eq!(writes("store i32 1, ptr %v\nstore ptr %v, ptr %a"), None);
    }
}
