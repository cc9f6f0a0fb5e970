//! The two families that repeat LLVM's other operations with more arguments: `constrained` adds a
//! rounding mode and what to do on exceptions, and `vp` a mask and the number of lanes in use.

use spirv::Op;

use super::{Expansion, Intrinsic};
use crate::llvm::{FloatPredicate, IntPredicate, Opcode, Value};
use crate::{Error, Result};

#[rustfmt::skip]
const OPCODES: [(&str, Opcode); 29] = {
    use Opcode::*;
    [
        ("add", Add), ("sub", Sub), ("mul", Mul), ("udiv", UDiv), ("sdiv", SDiv), ("urem", URem),
        ("srem", SRem), ("shl", Shl), ("lshr", LShr), ("ashr", AShr), ("and", And), ("or", Or),
        ("xor", Xor), ("fadd", FAdd), ("fsub", FSub), ("fmul", FMul), ("fdiv", FDiv), ("frem", FRem),
        ("trunc", Trunc), ("zext", ZExt), ("sext", SExt), ("fptrunc", FPTrunc), ("fpext", FPExt),
        ("fptoui", FPToUI), ("fptosi", FPToSI), ("uitofp", UIToFP), ("sitofp", SIToFP),
        ("ptrtoint", PtrToInt), ("inttoptr", IntToPtr),
    ]
};

#[rustfmt::skip]
const INT_PREDICATES: [(&str, IntPredicate); 10] = {
    use IntPredicate::*;
    [("eq", EQ), ("ne", NE), ("ugt", UGT), ("uge", UGE), ("ult", ULT), ("ule", ULE), ("sgt", SGT),
        ("sge", SGE), ("slt", SLT), ("sle", SLE)]
};

#[rustfmt::skip]
const FLOAT_PREDICATES: [(&str, FloatPredicate); 14] = {
    use FloatPredicate::*;
    [("oeq", OEQ), ("ogt", OGT), ("oge", OGE), ("olt", OLT), ("ole", OLE), ("one", ONE), ("ord", ORD),
        ("ueq", UEQ), ("ugt", UGT), ("uge", UGE), ("ult", ULT), ("ule", ULE), ("une", UNE), ("uno", UNO)]
};

fn find<T: Copy>(table: &[(&str, T)], name: &str) -> Option<T> {
    table.iter().find(|row| row.0 == name).map(|row| row.1)
}

impl<'c> Intrinsic<'_, 'c> {
    pub(super) fn predicated(self, name: &str) -> Expansion<'c> {
        if let Some(name) = name.strip_prefix("experimental.constrained.") {
            return self.constrained(name).map(Some);
        }
        match (name.strip_prefix("vp."), self.arguments) {
            (Some(name), &[ref operands @ .., length]) => self.by_length(name, operands, length),
            _ => Ok(None),
        }
    }

    /// A device has no exceptions, and its rounding mode never changes.
    fn constrained(self, name: &str) -> Result<Value<'c>> {
        let says = |argument: &Value<'c>, prefix| {
            argument.as_text().is_some_and(|text| text.starts_with(prefix))
        };
        let is_usual = |mode: &Value<'c>| {
            matches!(mode.as_text().as_deref(), Some("round.tonearest" | "round.dynamic"))
        };
        let mode = self.arguments.iter().copied().find(|it| says(it, "round.") && !is_usual(it));
        let is_operand = |it: &Value<'c>| !says(it, "round.") && !says(it, "fpexcept.");
        let operands: Vec<_> = self.arguments.iter().copied().filter(is_operand).collect();
        match (name, mode) {
            // This one is the intrinsic, and no cast.
            ("trunc", None) => self.apply(name, &operands),
            (_, None) => self.operation(name, &operands),
            ("fptrunc", Some(mode)) => self.rounded_conversion(Op::FConvert, mode),
            ("sitofp", Some(mode)) => self.rounded_conversion(Op::ConvertSToF, mode),
            ("uitofp", Some(mode)) => self.rounded_conversion(Op::ConvertUToF, mode),
            _ => Err(Error::unsupported("arithmetic that does not round to the nearest even")),
        }
    }

    /// An instruction or an intrinsic, by its name. A comparison ends in the name of its predicate.
    fn operation(self, name: &str, operands: &[Value<'c>]) -> Result<Value<'c>> {
        let b = self.b;
        let predicate = operands.last().and_then(|it| it.as_text()).unwrap_or_default();
        Ok(self.flagged(match (name, operands) {
            ("fneg", &[x]) => b.fneg(x),
            ("roundtozero", _) => return self.apply("trunc", operands),
            ("icmp", &[x, y, _]) if let Some(predicate) = find(&INT_PREDICATES, &predicate) => {
                b.icmp(predicate, x, y)
            }
            ("fcmp" | "fcmps", &[x, y, _])
                if let Some(predicate) = find(&FLOAT_PREDICATES, &predicate) =>
            {
                b.fcmp(predicate, x, y)
            }
            (_, &[x]) if let Some(opcode) = find(&OPCODES, name) => b.cast(opcode, x, self.result),
            (_, &[x, y]) if let Some(opcode) = find(&OPCODES, name) => b.binary(opcode, x, y),
            _ => return self.other(name, operands, self.result),
        }))
    }

    /// A lane that is off gives poison. So the mask only matters where a lane could trap, or counts.
    fn by_length(self, name: &str, operands: &[Value<'c>], length: Value<'c>) -> Expansion<'c> {
        let b = self.b;
        let in_use = |mask: Value<'c>| {
            Ok::<_, Error>(b.and(
                mask,
                self.other("get.active.lane.mask", &[length.ty().zero(), length], mask.ty())?,
            ))
        };
        Ok(Some(match (name, operands) {
            ("select" | "merge", &[mask, yes, no]) => b.select(in_use(mask)?, yes, no),
            ("udiv" | "sdiv" | "urem" | "srem", &[x, y, mask]) => {
                self.operation(name, &[x, b.select(in_use(mask)?, y, y.ty().const_int(1))])?
            }
            ("load" | "gather", &[pointer, mask]) => {
                self.access(self.result.poison(), (pointer, 0), in_use(mask)?)?
            }
            ("store" | "scatter", &[data, pointer, mask]) => {
                self.access(data, (pointer, 1), in_use(mask)?)?
            }
            (_, &[mut so_far, vector, mask])
                if let Some(operation) = name.strip_prefix("reduce.") =>
            {
                for (lane, is_on) in self.lanes(vector)?.into_iter().zip(self.lanes(in_use(mask)?)?)
                {
                    so_far = b.select(is_on, self.fold(operation, vec![so_far, lane])?, so_far);
                }
                so_far
            }
            ("cttz.elts", _) => return Ok(None),
            (_, [operands @ .., _mask]) => self.operation(name, operands)?,
            _ => return Ok(None),
        }))
    }

    /// `pointer` comes with its place among the arguments.
    fn access(
        self,
        data: Value<'c>,
        (pointer, place): (Value<'c>, u32),
        mask: Value<'c>,
    ) -> Result<Value<'c>> {
        let alignment = self.call.map_or(1, |call| call.argument_alignment(place));
        self.access_lanes(
            data,
            self.places(data, pointer, alignment as u32, None)?,
            self.lanes(mask)?,
        )
    }
}
