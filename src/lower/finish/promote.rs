//! Computes bytes and shorts in whole words, where they come from words and end as words or floats.
//!
//! LLVM narrows the unpacking of quantised data, `(float)((word >> 8 & 15) - 8)`, to bytes. In vector code that
//! costs a shuffle on the way in and one on the way out, and saves nothing.

use rustc_hash::FxHashMap;

use crate::llvm::{Block, Builder, Opcode, Type, Value};
use crate::lower::Job;

/// How many operations lie between a word and its use, at most.
const DEPTH: u32 = 5;

pub(super) fn promote_narrow_lanes<'c>(job: &Job<'c, '_>, function: Value<'c>) {
    use Opcode::{SExt, SIToFP, UIToFP, ZExt};
    let words = job.widen(job.context.int(32));
    let mut promoter = Promoter { builder: job.builder(), words, done: FxHashMap::default() };
    for cast in function.instructions().collect::<Vec<_>>() {
        let Some(opcode @ (ZExt | SExt | UIToFP | SIToFP)) = cast.opcode() else { continue };
        let (narrow, is_signed) = (cast.operand(0), matches!(opcode, SExt | SIToFP));
        let is_narrow = matches!(narrow.ty().bits(), Some(8 | 16));
        if !is_narrow || cast.ty().bits() < Some(32) || !promoter.can_promote(narrow, DEPTH) {
            continue;
        }
        let exact = promoter.extended(narrow, is_signed, cast);
        cast.replace_by(match opcode {
            ZExt | SExt => promoter.builder.resize(exact, cast.ty(), is_signed),
            _ => promoter.builder.cast(SIToFP, exact, cast.ty()),
        });
    }
}

struct Promoter<'c> {
    builder: Builder<'c>,
    words: Type<'c>,
    done: FxHashMap<Value<'c>, Value<'c>>,
}

impl<'c> Promoter<'c> {
    fn can_promote(&self, value: Value<'c>, depth: u32) -> bool {
        use Opcode::*;
        match value.opcode() {
            None => value.is_constant() && depth < DEPTH,
            Some(Trunc) => self.is_cut_from_words(value),
            Some(Phi) => value.operands().any(|it| self.is_cut_from_words(it)),
            Some(And | Or | Xor | Add | Sub | Mul | Shl | LShr | AShr) => {
                depth > 0
                    && value.ty().lanes() == self.words.lanes()
                    && value.operands().any(|it| !it.is_constant())
                    && value.operands().all(|it| self.can_promote(it, depth - 1))
            }
            _ => false,
        }
    }

    fn is_cut_from_words(&self, value: Value<'c>) -> bool {
        value.opcode() == Some(Opcode::Trunc) && value.operand(0).ty() == self.words
    }

    /// Words whose low bits are those of the value. The others are garbage.
    fn promoted(&mut self, value: Value<'c>) -> Value<'c> {
        use Opcode::*;
        if let Some(&words) = self.done.get(&value) {
            return words;
        }
        let words = match value.opcode() {
            None => self.builder.resize_signed(value, self.words),
            Some(Trunc) => return value.operand(0),
            Some(Phi) => self.promoted_phi(value),
            Some(opcode) => {
                let [left, right] = [0, 1].map(|index| value.operand(index));
                let left = match opcode {
                    LShr | AShr => self.extended(left, opcode == AShr, value),
                    _ => self.promoted(left),
                };
                let right = match opcode {
                    Shl | LShr | AShr => self.extended(right, false, value),
                    _ => self.promoted(right),
                };
                self.builder.before(value);
                self.builder.binary(opcode, left, right)
            }
        };
        self.done.insert(value, words);
        words
    }

    fn promoted_phi(&self, phi: Value<'c>) -> Value<'c> {
        // Two edges from one block must bring the same value.
        let mut by_block = FxHashMap::default();
        let mut words_of = |value: Value<'c>, from: Block<'c>| {
            *by_block.entry(from).or_insert_with(|| {
                if self.is_cut_from_words(value) {
                    return value.operand(0);
                }
                self.builder.before(from.terminator().expect("a block has an end"));
                self.builder.resize_unsigned(value, self.words)
            })
        };
        let incoming: Vec<_> =
            phi.incoming().map(|(it, from)| (words_of(it, from), from)).collect();
        self.builder.before(phi);
        self.builder.phi(self.words, &incoming)
    }

    /// Words that equal the value, written before `user`. The back end drops the mask or the shifts where it
    /// knows that they change nothing.
    fn extended(&mut self, value: Value<'c>, is_signed: bool, user: Value<'c>) -> Value<'c> {
        let (words, b) = (self.promoted(value), &self.builder);
        let spare = 32 - value.ty().bits().unwrap_or(32);
        b.before(user);
        if is_signed {
            let spare = self.words.const_int(spare.into());
            b.binary(Opcode::AShr, b.shl(words, spare), spare)
        } else {
            b.and(words, self.words.const_int((u32::MAX >> spare).into()))
        }
    }
}
