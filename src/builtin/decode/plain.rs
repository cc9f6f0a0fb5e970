//! Functions that take their instruction's operands nearly as they are.

use spirv::{Op, OpenclStd100Op, Scope, StorageClass};

use super::{Call, Decoded, Operand, require};
use crate::abi::Sampler;
use crate::builtin::names::{overload, rows};
use crate::builtin::{CType, Form, Operation, Row};
use crate::llvm::{FloatPredicate, IntPredicate, Type, Value};

/// The relational functions that are one comparison.
const COMPARISONS: [(&str, FloatPredicate); 9] = [
    ("isequal", FloatPredicate::OEQ),
    ("isnotequal", FloatPredicate::UNE),
    ("isgreater", FloatPredicate::OGT),
    ("isgreaterequal", FloatPredicate::OGE),
    ("isless", FloatPredicate::OLT),
    ("islessequal", FloatPredicate::OLE),
    ("islessgreater", FloatPredicate::ONE),
    ("isordered", FloatPredicate::ORD),
    ("isunordered", FloatPredicate::UNO),
];

const CASTS: [(&str, StorageClass); 3] = [
    ("__to_global", StorageClass::CrossWorkgroup),
    ("__to_local", StorageClass::Workgroup),
    ("__to_private", StorageClass::Function),
];

impl<'c> Call<'_, 'c> {
    pub(super) fn plain(&self, name: &str) -> Decoded<'c> {
        if let Some(&(_, predicate)) = COMPARISONS.iter().find(|row| row.0 == name) {
            return self.comparison(predicate);
        }
        if let ("bit_reverse", &[value]) = (name, self.arguments) {
            require(value.ty() == self.result && self.result.scalar().is_int())?;
            return Some(Ok(self.builder.apply("llvm.bitreverse", &[value])));
        }
        if let Some(scope) = name.strip_prefix("clock_read_") {
            return self.clock(scope.trim_start_matches("hilo_"));
        }
        if let Some((name, signs)) = name.split_once("_4x8packed_") {
            return self.packed_dot(name, signs);
        }
        // `FmaKHR`, `BitCount` and the untyped prefetch repeat what OpenCL.std has.
        let is_extended = rows(name).any(|(it, _)| matches!(it, Operation::OpenCl(_)));
        let candidates = rows(name).filter(|&(operation, row)| {
            !matches!(row.form, Form::Atomic(_) | Form::Group(_))
                && is_extended == matches!(operation, Operation::OpenCl(_))
        });
        match overload(candidates, self.types.first())? {
            // `max` and `min` are undefined for a NaN. Other compilers ignore it, and programs rely on that.
            (Operation::OpenCl(OpenclStd100Op::fmax_common), _) => {
                self.extended(OpenclStd100Op::fmax)
            }
            (Operation::OpenCl(OpenclStd100Op::fmin_common), _) => {
                self.extended(OpenclStd100Op::fmin)
            }
            (Operation::OpenCl(op), Row { form: Form::Plain, .. }) => self.extended(op),
            (variable @ Operation::Variable(_), _) => self.variable(variable),
            (Operation::Core(op), row) => self.plain_core(op, row, name),
            _ => None,
        }
    }

    fn plain_core(&self, op: Op, row: Row, name: &str) -> Decoded<'c> {
        match (op, row.form, self.arguments) {
            (Op::Dot, _, &[left, right]) if left.ty().is_float() && left.ty() == right.ty() => {
                (left.ty() == self.result).then(|| Ok(self.builder.fmul(left, right)))
            }
            (Op::Any | Op::All, _, &[value]) => self.test_signs(op, value),
            (Op::GenericPtrMemSemantics, _, [_]) => self.fence_flags_of(),
            (Op::CaptureEventProfilingInfo, ..) => self.core(op, self.all_arguments()),
            (_, Form::IntegerDot, _) => self.vector_dot(name),
            (_, Form::Relational, [value]) => {
                require(
                    value.ty().scalar().is_float() && value.ty().lanes() == self.result.lanes(),
                )?;
                self.core(op, self.all_arguments())
            }
            (_, Form::Plain, _) => {
                require(Operation::Core(op).operands().len() == self.arguments.len())?;
                self.core(op, self.all_arguments())
            }
            _ => None,
        }
    }

    /// Functions such as `clamp` also take scalars beside a vector, and their instructions do not.
    fn extended(&self, op: OpenclStd100Op) -> Decoded<'c> {
        require(Operation::OpenCl(op).operands().len() == self.arguments.len())?;
        if op == OpenclStd100Op::popcount && self.arguments[0].ty() != self.result {
            return self.core(Op::BitCount, self.all_arguments());
        }
        require(self.has_types_of(op))?;
        let operand = |(index, &argument): (usize, &Value<'c>)| match self.result.lanes() {
            Some(length) if argument.ty().is_int() || argument.ty().is_float() => {
                Operand::Value(self.builder.splat(argument, length))
            }
            _ => Operand::Argument(index),
        };
        let operands = self.arguments.iter().enumerate().map(operand).collect();
        Some(self.write(Operation::OpenCl(op), operands, self.result))
    }

    /// Whether the call is an overload that OpenCL C has, as far as its instruction depends on that.
    fn has_types_of(&self, op: OpenclStd100Op) -> bool {
        use OpenclStd100Op::*;
        let types: Vec<_> = self.arguments.iter().map(|argument| argument.ty()).collect();
        let (result, first, last) = (self.result, types[0], types[types.len() - 1]);
        let is_like = |ty: &Type<'c>| *ty == result || *ty == result.scalar();
        let all_but_last = |fits| types[..types.len() - 1].iter().all(|&ty| ty == result) && fits;
        let ints =
            |bits: Option<u32>, shape| self.context.int(bits.unwrap_or(1)).shaped_like(shape);
        match op {
            fract | modf | sincos | frexp | lgamma_r | remquo => all_but_last(last.is_pointer()),
            ldexp | pown | rootn => {
                all_but_last([result, result.scalar()].iter().any(|&it| last == ints(Some(32), it)))
            }
            select => all_but_last(last == ints(result.bits(), result)),
            ilogb => result == ints(Some(32), first),
            nan => result.scalar().is_float() && first == ints(result.bits(), result),
            length | fast_length | distance | fast_distance => {
                first == last && result == first.scalar()
            }
            s_upsample | u_upsample => {
                first == last && result == ints(first.bits().map(|it| 2 * it), first)
            }
            shuffle | shuffle2 => {
                first.lanes().is_some()
                    && result.lanes().is_some()
                    && result.scalar() == first.scalar()
                    && last == ints(result.bits(), result)
                    && (op == shuffle || first == types[1])
            }
            prefetch => first.is_pointer() && last.is_int() && result.is_void(),
            cross => matches!(result.lanes(), Some(3 | 4)) && first == result && last == result,
            _ => result.bits().is_some() && types.iter().all(is_like),
        }
    }

    /// A function such as `get_global_id`, which takes the axis if its variable is a vector of three.
    pub(super) fn variable(&self, variable: Operation) -> Decoded<'c> {
        let fits = match self.arguments {
            [] => !variable.has_axes(),
            [axis] => variable.has_axes() && axis.ty() == self.context.int(32),
            _ => false,
        };
        require(fits && self.result.scalar().is_int())?;
        Some(self.write(variable, self.all_arguments(), self.result))
    }

    fn comparison(&self, predicate: FloatPredicate) -> Decoded<'c> {
        let &[left, right] = self.arguments else { return None };
        require(left.ty() == right.ty() && left.ty().scalar().is_float())?;
        require(self.result.scalar().is_int() && self.result.lanes() == left.ty().lanes())?;
        Some(Ok(self.truth_as_result(self.builder.fcmp(predicate, left, right))))
    }

    /// `any` and `all` look at the highest bit of each component.
    fn test_signs(&self, op: Op, value: Value<'c>) -> Decoded<'c> {
        require(value.ty().scalar().is_int() && self.result.is_int())?;
        let signs = self.builder.icmp(IntPredicate::SLT, value, value.ty().zero());
        match value.ty().lanes() {
            Some(_) => self.core(op, vec![Operand::Value(signs)]),
            None => Some(Ok(self.truth_as_result(signs))),
        }
    }

    /// `get_fence`. The semantics for local and global memory are the fence flags, eight bits up.
    fn fence_flags_of(&self) -> Decoded<'c> {
        require(self.result == self.context.int(32))?;
        let semantics = self.core(Op::GenericPtrMemSemantics, self.all_arguments())?;
        Some(semantics.map(|semantics| self.builder.lshr(semantics, self.context.i32(8))))
    }

    fn clock(&self, scope: &str) -> Decoded<'c> {
        let scopes = [
            ("device", Scope::Device),
            ("work_group", Scope::Workgroup),
            ("sub_group", Scope::Subgroup),
        ];
        let &(_, scope) = scopes.iter().find(|row| row.0 == scope)?;
        require(self.arguments.is_empty())?;
        self.core(Op::ReadClockKHR, vec![self.word(scope as u32)])
    }

    fn vector_dot(&self, name: &str) -> Decoded<'c> {
        let is_signed = |at: usize| match self.types.get(at)? {
            CType::Vector(element, _) if let CType::Int { signed, .. } = **element => Some(signed),
            _ => None,
        };
        self.integer_dot(name, [is_signed(0)?, is_signed(1)?], None)
    }

    /// `dot_4x8packed_su_int` and its kin.
    fn packed_dot(&self, name: &str, signs: &str) -> Decoded<'c> {
        let &[left @ (b's' | b'u'), right @ (b's' | b'u'), b'_', ..] = signs.as_bytes() else {
            return None;
        };
        let format = spirv::PackedVectorFormat::PackedVectorFormat4x8Bit;
        self.integer_dot(name, [left == b's', right == b's'], Some(self.word(format as u32)))
    }

    fn integer_dot(
        &self,
        name: &str,
        signs: [bool; 2],
        format: Option<Operand<'c>>,
    ) -> Decoded<'c> {
        require(self.arguments.len() == if name == "dot" { 2 } else { 3 })?;
        let mut operands = self.all_arguments();
        // The instruction for mixed signs has the signed factor first.
        if signs == [false, true] {
            operands.swap(0, 1);
        }
        operands.extend(format);
        let wanted = [signs[0] || signs[1], signs[0] && signs[1]];
        let (operation, _) = rows(name).find(|(_, row)| {
            row.form == Form::IntegerDot
                && [0, 1].map(|at| row.opencl_signs.at(at).signed) == wanted
        })?;
        Some(self.write(operation, operands, self.result))
    }

    /// The functions that clang calls under their plain names.
    pub(super) fn unmangled(&self, name: &str) -> Decoded<'c> {
        match (name, self.arguments) {
            ("printf", [format, ..]) if format.ty().is_pointer() => {
                let printf = Operation::OpenCl(OpenclStd100Op::printf);
                Some(self.write(printf, self.all_arguments(), self.result))
            }
            ("__translate_sampler_initializer", &[bits]) => self.constant_sampler(bits),
            (_, [pointer]) if let Some(&(_, storage)) = CASTS.iter().find(|row| row.0 == name) => {
                require(pointer.ty().is_pointer() && self.result.is_pointer())?;
                let operands = vec![Operand::Argument(0), self.word(storage as u32)];
                self.core(Op::GenericCastToPtrExplicit, operands)
            }
            _ => self.pipe(name).or_else(|| self.enqueue(name)),
        }
    }

    fn constant_sampler(&self, bits: Value<'c>) -> Decoded<'c> {
        let Some(bits) = bits.as_unsigned() else {
            return Some(Err(crate::Error::unsupported("a sampler whose bits are no constant")));
        };
        let bits = bits as u32;
        let addressing = (bits & Sampler::ADDRESSING) >> 1;
        let literals =
            [addressing, bits & Sampler::NORMALIZED, (bits & Sampler::LINEAR != 0).into()];
        self.core(Op::ConstantSampler, literals.map(|word| self.word(word)).into())
    }
}
