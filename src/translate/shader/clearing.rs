//! The work-group memory that a shader asks to find cleared, in code that runs here.

use spirv::{BuiltIn, MemorySemantics, Op, Scope, StorageClass};

use crate::Result;
use crate::builtin::Operation;
use crate::llvm::{Linkage, Value};
use crate::model::EntryPoint;
use crate::translate::Translator;
use crate::translate::call::{Call, Operand};

impl<'c> Translator<'_, 'c> {
    /// The function to start in: `main`, or one that first has the whole group clear its variables.
    pub fn after_clearing(&self, entry: &EntryPoint, main: Value<'c>) -> Result<Value<'c>> {
        let shared = self.variables.iter().filter(|one| one.storage == StorageClass::Workgroup);
        let is_cleared = |global: &Value<'c>| global.initializer().is_some_and(Value::is_zero);
        let cleared: Vec<_> = shared.map(|one| one.global).filter(is_cleared).collect();
        if cleared.is_empty() || self.source.is_kernel() {
            return Ok(main);
        }
        let (out, b, context) = (&self.out, &self.out.builder, self.out.context);
        let start = out.module.add_function("spirl.start", main.value_type());
        main.set_linkage(Linkage::Internal);
        out.enter(context.append_block(start, ""));
        let (index, long) = (Operation::Variable(BuiltIn::LocalInvocationIndex), out.size_type());
        let index = out.call_builtin(&Call::new(index, Vec::new(), long))?;
        let size = self.source.group_size(entry).unwrap_or([1; 3]);
        let items = size.into_iter().fold(1, |all: u32, length| all.saturating_mul(length));
        for global in cleared {
            global.set_initializer(global.value_type().undef());
            let bytes = out.module.layout().size(global.value_type());
            let unit = if bytes % 4 == 0 && global.alignment() >= 4 { 4 } else { 1 };
            let (word, [count, step]) =
                (context.int(8 * unit), [bytes / u64::from(unit), items.into()]);
            b.repeat(index, long.const_int(count), long.const_int(step), |at| {
                b.store(word.zero(), b.gep(word, global, &[at]));
            });
        }
        let order = MemorySemantics::ACQUIRE_RELEASE | MemorySemantics::WORKGROUP_MEMORY;
        let words = [Scope::Workgroup as u32, Scope::Workgroup as u32, order.bits()];
        let operands = words.map(|word| Operand::literal(context, word)).into();
        out.call_builtin(&Call::new(
            Operation::Core(Op::ControlBarrier),
            operands,
            context.void(),
        ))?;
        b.call(main, &[]);
        b.ret(None);
        Ok(start)
    }
}
