//! Marks accesses and sites, while the code is still as the module wrote it.

use rustc_hash::FxHashSet;
use spirv::OpenclStd100Op;

use super::disturb::Disturber;
use super::{Checker, Subject, distrust, report};
use crate::abi::{Content, Offence, Purpose};
use crate::builtin::{Builtin, Operation};
use crate::llvm::{AttributePlace, Builder, IntPredicate, Opcode, Value, gep_terms};
use crate::model::Module;
use crate::primitive::Primitive;
use crate::translate::{Declared, Origin};

/// A pointer is followed back through this many constant steps.
const MOST_STEPS: usize = 32;

impl<'c> Checker<'c> {
    /// To be called once the built-ins are defined, and before any pass has run.
    pub fn mark(&self, subject: &Subject<'c, '_>, source: &Module, builtins: &[Declared<'c>]) {
        let marker = Marker {
            subject,
            builder: Builder::new(subject.context),
            finds_races: self.checks.finds_races,
            finds_overflows: self.checks.purpose == Purpose::Disturbed,
            on_images: builtins
                .iter()
                .filter(|it| it.builtin.image.is_some())
                .map(|it| it.function)
                .collect(),
        };
        let disturber = (self.checks.purpose == Purpose::Disturbed)
            .then(|| Disturber::new(subject, source, builtins));
        for &function in &self.functions {
            marker.function(function);
            if self.checks.reports_coverage() {
                report::coverage(subject, source, function);
            }
            if self.checks.is_comparable() {
                marker.builder.clear_fast_math(function);
            }
            if let Some(disturber) = &disturber {
                disturber.function(function);
            }
            distrust::drop_promises(&marker.builder, function);
        }
        // Images check their own coordinates, for atomics too, and `printf` hands its pointers on with their bounds.
        let is_safe = |builtin: &Builtin| {
            builtin.image.is_some()
                || builtin.storage == Some(spirv::StorageClass::Image)
                || builtin.operation == Operation::OpenCl(OpenclStd100Op::printf)
        };
        for Declared { function, .. } in builtins.iter().filter(|it| !is_safe(&it.builtin)) {
            if function.parameters().any(|it| it.ty().is_pointer()) {
                marker.function(*function);
            }
        }
    }
}

/// Whether `[pointer, bytes, alignment]` is an aligned access at a fixed place in a private variable.
pub(super) fn is_inside_variable<'c>(subject: &Subject<'c, '_>, access: [Value<'c>; 3]) -> bool {
    let ([mut pointer, bytes, alignment], layout) = (access, subject.module.layout());
    let mut offset = 0u64;
    for _ in 0..MOST_STEPS {
        if pointer.opcode() != Some(Opcode::GetElementPtr) {
            break;
        }
        let step = gep_terms(pointer, layout);
        if !step.terms.is_empty() {
            return false;
        }
        (pointer, offset) = (pointer.operand(0), offset.wrapping_add(step.constant as u64));
    }
    let end = bytes.as_unsigned().and_then(|bytes| offset.checked_add(bytes));
    end.zip(variable_bytes(subject, pointer)).is_some_and(|(end, size)| end <= size)
        && alignment.as_unsigned().is_some_and(|it| offset.is_multiple_of(it))
}

struct Marker<'a, 'c, 'm> {
    subject: &'a Subject<'c, 'm>,
    builder: Builder<'c>,
    finds_races: bool,
    /// An integer that breaks a promise not to wrap is a fault. Such a run excuses any difference.
    finds_overflows: bool,
    /// The built-ins whose first operand is an image.
    on_images: FxHashSet<Value<'c>>,
}

impl<'c> Marker<'_, 'c, '_> {
    fn function(&self, function: Value<'c>) {
        let context = self.subject.context;
        let mut origin = None;
        // Backwards, since of the instructions that one of SPIR-V became, only the last has its origin
        // attached.
        for instruction in function.instructions().collect::<Vec<_>>().into_iter().rev() {
            origin = Origin::of(context, instruction).or(origin);
            self.builder.before(instruction);
            let mut accesses = self.accesses(instruction);
            accesses.retain(|&(_, access)| !is_inside_variable(self.subject, access));
            let is_impure_call = instruction.opcode() == Some(Opcode::Call)
                && !instruction.callee().is_pure_function();
            let is_site = !accesses.is_empty() || is_impure_call || instruction.next().is_none();

            if let Some(origin) = origin.filter(|_| is_site) {
                self.call(Primitive::Site, &[context.i32(origin.offset as i32)]);
            }
            for (offence, [pointer, bytes, alignment]) in accesses {
                let bytes = self.builder.resize(bytes, context.int(64), false);
                let content = match self.finds_races {
                    true => report::content(&self.builder, instruction),
                    false => context.i64(Content::UNKNOWN as i64),
                };
                self.call(Primitive::Access(offence), &[pointer, bytes, alignment, content]);
            }
        }
    }

    fn call(&self, primitive: Primitive, operands: &[Value<'c>]) {
        self.subject.primitives.call(
            &self.builder,
            primitive,
            self.subject.context.void(),
            operands,
        );
    }

    /// Each is `[pointer, bytes, alignment]`.
    fn accesses(&self, instruction: Value<'c>) -> Vec<(Offence, [Value<'c>; 3])> {
        let layout = self.subject.module.layout();
        let number = |number: u64| self.subject.context.i64(number as i64);
        if let Some((operand, ty)) = instruction.accessed() {
            let is_load = instruction.opcode() == Some(Opcode::Load);
            let [bytes, alignment] =
                [layout.stored_size(ty), instruction.alignment().into()].map(number);
            let offence = if is_load { Offence::Read } else { Offence::Write };
            return vec![(offence, [instruction.operand(operand), bytes, alignment])];
        }
        // Reading a byte at null fails, and reading none does not.
        let fault_if = |fails| {
            vec![(Offence::Read, [self.subject.context.pointer(0).zero(), fails, number(1)])]
        };
        if self.finds_overflows
            && let Some(overflows) = distrust::overflows(&self.builder, instruction)
        {
            return fault_if(overflows);
        }
        if instruction.opcode() != Some(Opcode::Call) || !instruction.callee().is_function() {
            return Vec::new();
        }
        // An undefined image is null, and reading its descriptor is then a fault.
        if self.on_images.contains(&instruction.callee()) {
            let (b, mut image) = (&self.builder, instruction.operand(0));
            while image.ty().is_aggregate() {
                image = b.extract(image, 0);
            }
            return fault_if(b.icmp(IntPredicate::EQ, image, image.ty().zero()));
        }
        let through = |offence, index, bytes| {
            let alignment = number(instruction.argument_alignment(index));
            (offence, [instruction.operand(index), bytes, alignment])
        };
        let block = |offence, index| through(offence, index, instruction.operand(2));
        let copied = |index| {
            let copy = instruction.callee().attribute(AttributePlace::Parameter(index), "byval")?;
            Some(through(Offence::Read, index, number(layout.size(copy.ty()))))
        };
        match instruction.called_intrinsic() {
            Some("llvm.memcpy" | "llvm.memmove") => {
                vec![block(Offence::Read, 1), block(Offence::Write, 0)]
            }
            Some("llvm.memset") => vec![block(Offence::Write, 0)],
            _ => (0..instruction.arguments().count() as u32).filter_map(copied).collect(),
        }
    }
}

/// The size of the private variable that a pointer is the start of.
pub(super) fn variable_bytes<'c>(subject: &Subject<'c, '_>, pointer: Value<'c>) -> Option<u64> {
    let variable = Some(pointer).filter(|it| it.opcode() == Some(Opcode::Alloca))?;
    let count = variable.operand(0).as_unsigned()?;
    subject.module.layout().size(variable.allocated_type()).checked_mul(count)
}
