//! A work-item's stack: a private array for the frames of recursive calls and for variable-length arrays.
//!
//! With it, all that follows sees only loops and one more variable, so such code has lanes, barriers and
//! checks like any other. Every allocation is tested, and one that does not fit ends the launch.

use super::recursion;
use crate::abi::{Offence, SCRATCH_ALIGNMENT};
use crate::llvm::{Builder, IntPredicate, Linkage, Opcode, Type, Value};
use crate::lower::Job;
use crate::lower::analysis::recursive_sets;
use crate::lower::kernel::ScalarKernel;
use crate::translate::Origin;
use crate::{Limits, Result};

/// The stack grows by multiples of this, which suits any number and most vectors.
pub(super) const STEP: u64 = 16;

pub(super) struct Stack<'a, 'c, 'm> {
    pub job: &'a Job<'c, 'm>,
    memory: Value<'c>,
    /// Holds the `i32` count of the bytes in use.
    top: Value<'c>,
}

/// Gives the kernel a stack if it needs one, and leaves no recursion and no variable-length array.
pub fn use_stack<'c>(job: &Job<'c, '_>, kernel: &mut ScalarKernel<'c>) -> Result<()> {
    let recursive = recursive_sets(kernel.entry);
    let is_dynamic = |it: Value<'c>| {
        is_dynamic_array(it)
            || matches!(it.called_intrinsic(), Some("llvm.stacksave" | "llvm.stackrestore"))
    };
    let is_recursive = |function| recursive.iter().any(|set| set.contains(&function));
    let users =
        job.live_functions().filter(|&it| is_recursive(it) || it.instructions().any(is_dynamic));
    let users: Vec<_> = users.collect();
    if users.is_empty() {
        return Ok(());
    }
    let stack = Stack::new(job)?;
    kernel.variables.extend([(stack.memory, None), (stack.top, None)]);
    for function in users {
        let is_recursive = is_recursive(function);
        if is_recursive {
            super::callee::copy_by_value_parameters(job, function);
        }
        stack.take_variables(function, is_recursive)?;
    }
    recursion::make_loops(&stack, &recursive)
}

/// Whether an instruction allocates what has no one size and place for the whole of its function.
fn is_dynamic_array(instruction: Value<'_>) -> bool {
    let is_in_first_block = || instruction.block() == instruction.block().function().entry_block();
    instruction.opcode() == Some(Opcode::Alloca)
        && (instruction.operand(0).as_unsigned().is_none() || !is_in_first_block())
}

impl<'a, 'c, 'm> Stack<'a, 'c, 'm> {
    fn new(job: &'a Job<'c, 'm>) -> Result<Self> {
        let bytes = job.limits.stack_bytes;
        Limits::check(
            "the private memory of a work-item in bytes",
            bytes,
            job.limits.private_bytes,
        )?;
        let memory = job.module.add_global("spirl.stack", job.context.int(8).array(bytes), 0);
        memory.set_alignment(SCRATCH_ALIGNMENT as u32);
        let top = job.module.add_global("spirl.stack_top", job.context.int(32), 0);
        top.set_initializer(job.context.i32(0));
        top.set_linkage(Linkage::Internal);
        Ok(Self { job, memory, top })
    }

    pub fn top(&self, builder: &Builder<'c>) -> Value<'c> {
        builder.load(self.job.context.int(32), self.top)
    }

    pub fn set_top(&self, builder: &Builder<'c>, top: Value<'c>) {
        builder.store(top, self.top);
    }

    pub fn address(&self, builder: &Builder<'c>, offset: Value<'c>) -> Value<'c> {
        builder.offset(self.memory, offset)
    }

    /// Takes room for `count` values, and gives its address. `cause` is the instruction that a fault names.
    pub fn allocate(
        &self,
        builder: &Builder<'c>,
        (ty, alignment): (Type<'c>, u64),
        count: Value<'c>,
        cause: Option<Value<'c>>,
    ) -> Value<'c> {
        let (job, long) = (self.job, self.job.context.int(64));
        let round_up = |value, to: u64| {
            builder.and(builder.add(value, long.const_int(to - 1)), long.const_int(!(to - 1)))
        };
        let mut start = builder.resize(self.top(builder), long, false);
        if alignment > STEP {
            start = round_up(start, alignment);
        }
        // The count and the element's size are clamped to the stack's size plus one: their product cannot
        // wrap, and still fails the test if either was too large.
        let too_many = job.limits.stack_bytes + 1;
        let count = builder
            .apply("llvm.umin", &[builder.resize(count, long, false), long.const_int(too_many)]);
        let bytes = builder.mul(count, long.const_int(job.module.layout().size(ty).min(too_many)));
        let end = builder.add(start, round_up(bytes, STEP));
        let fits = builder.icmp(IntPredicate::ULT, end, long.const_int(too_many));
        let site = cause.and_then(|it| Origin::of(job.context, it)).map_or(0, |it| it.offset);
        job.require(builder, Offence::Stack, fits, site);
        self.set_top(builder, builder.resize(end, job.context.int(32), false));
        self.address(builder, builder.resize(start, job.context.int(32), false))
    }

    /// Moves onto the stack a function's variable-length arrays, or all its variables, until it returns.
    fn take_variables(&self, function: Value<'c>, takes_all: bool) -> Result<()> {
        let (builder, context) = (self.job.builder(), self.job.context);
        let instructions: Vec<_> = function.instructions().collect();
        let mut top_at_entry = None;
        let mut remember_top = || {
            top_at_entry.get_or_insert_with(|| {
                builder.at_start(function);
                self.top(&builder)
            });
        };
        for &instruction in &instructions {
            let is_variable = instruction.opcode() == Some(Opcode::Alloca);
            builder.before(instruction);
            if is_variable && takes_all || is_dynamic_array(instruction) {
                let alignment = u64::from(instruction.alignment());
                Limits::check("the alignment of a private variable", alignment, SCRATCH_ALIGNMENT)?;
                let element = (instruction.allocated_type(), alignment);
                instruction.replace_by(self.allocate(
                    &builder,
                    element,
                    instruction.operand(0),
                    Some(instruction),
                ));
                remember_top();
            } else if instruction.called_intrinsic() == Some("llvm.stacksave") {
                let top = builder.resize(self.top(&builder), context.int(64), false);
                instruction.replace_by(builder.cast(Opcode::IntToPtr, top, instruction.ty()));
            } else if instruction.called_intrinsic() == Some("llvm.stackrestore") {
                let saved = builder.cast(Opcode::PtrToInt, instruction.operand(0), context.int(32));
                // Whatever the module passes, no later allocation may start outside the stack.
                let top = builder.apply("llvm.umin", &[saved, self.top(&builder)]);
                self.set_top(&builder, builder.and(top, context.i32(-(STEP as i32))));
                instruction.erase();
            }
        }
        let returns = function.instructions().filter(|it| it.opcode() == Some(Opcode::Return));
        for (exit, top) in returns.zip(top_at_entry.into_iter().cycle()) {
            builder.before(exit);
            self.set_top(&builder, top);
        }
        Ok(())
    }
}
