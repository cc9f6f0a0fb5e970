//! What `llvm-spirv` can be asked for besides: `NonSemantic.AuxData`, the source's types of
//! arguments, and built-ins as variables.

use spirv::{BuiltIn, Op};

use crate::llvm::{AttributePlace, Metadata, Value};
use crate::model::{EntryPoint, Id, Instruction, Variable};
use crate::translate::Translator;
use crate::{Error, Result};

const FUNCTION_METADATA: u32 = 0;
const FUNCTION_ATTRIBUTE: u32 = 1;
const VARIABLE_METADATA: u32 = 2;

/// LLVM's own attributes of functions that take no value. Any other name is a string attribute.
const PLAIN_ATTRIBUTES: &str = "alwaysinline cold convergent hot inlinehint minsize mustprogress \
    nobuiltin nocallback noduplicate nofree noinline nomerge norecurse noreturn nosync nounwind \
    optnone optsize speculatable strictfp willreturn";

/// The items of a list that has a comma after each. Those in a template's arguments end none.
fn items(list: &str) -> Vec<&str> {
    let mut depth = 0;
    let ends_item = |letter| {
        depth += i32::from(letter == '<') - i32::from(letter == '>');
        letter == ',' && depth == 0
    };
    list.split_terminator(ends_item).collect()
}

impl<'c> Translator<'_, 'c> {
    /// Puts back the attributes and metadata that the producer had no other place for, and says
    /// whether there were any.
    pub fn restore_auxiliary_data(&mut self) -> Result<bool> {
        let (source, mut has_any) = (self.source, false);
        for &offset in &source.global_extended {
            let instruction = source.instruction_at(offset);
            if source.name(instruction.id(0)) == Some("NonSemantic.AuxData") {
                self.restore(instruction).map_err(|error| source.blame(offset, error))?;
                has_any = true;
            }
        }
        Ok(has_any)
    }

    fn restore(&mut self, instruction: Instruction) -> Result<()> {
        let (source, context) = (self.source, self.out.context);
        let &[_, kind @ ..=VARIABLE_METADATA, target, name, ref rest @ ..] = instruction.operands
        else {
            return Ok(());
        };
        let text = |id| source.string(Id(id)).ok_or_else(|| source.unexpected(Id(id), "a string"));
        let large = self.large_values.get(&Id(target)).map(|&(value, _)| value);
        let (name, target) =
            (text(name)?, self.values.get(target as usize).copied().flatten().or(large));
        match (kind, target) {
            (FUNCTION_ATTRIBUTE, Some(function)) if function.is_function() => {
                let attribute = match rest.first() {
                    None if PLAIN_ATTRIBUTES.split(' ').any(|it| it == name) => {
                        context.attribute(name, 0)
                    }
                    value => context.text_attribute(name, value.map_or(Ok(""), |&id| text(id))?),
                };
                function.add_attribute(AttributePlace::Function, attribute);
            }
            // Debug information has instructions of its own.
            (FUNCTION_METADATA | VARIABLE_METADATA, Some(global))
                if name != "dbg" && (global.is_function() || global.is_global_variable()) =>
            {
                let operands = rest.iter().map(|&id| self.auxiliary_operand(Id(id)));
                context.attach(global, name, context.node(&operands.collect::<Result<Vec<_>>>()?));
            }
            _ => {}
        }
        Ok(())
    }

    fn auxiliary_operand(&mut self, id: Id) -> Result<Metadata<'c>> {
        let (source, context) = (self.source, self.out.context);
        match (source.string(id), source.constant(id)) {
            (Some(text), _) => Ok(context.text(text)),
            (_, Some(constant)) if constant.value.is_plain() => Ok(self.value(id)?.as_metadata()),
            _ => Err(source.unexpected(id, "a string or a number")),
        }
    }

    /// Puts back the metadata that a producer has kept in strings such as `kernel_arg_type.NAME.int,T*,`.
    pub fn restore_argument_types(&self, entries: &[&EntryPoint], kernels: &[Value<'c>]) {
        let (source, context) = (self.source, self.out.context);
        let strings = source.all_instructions().filter(|it| it.op == Op::String);
        let mut strings: Vec<_> = strings.filter_map(|it| source.string(it.result?)).collect();
        strings.sort_unstable();
        for (entry, &kernel) in entries.iter().zip(kernels) {
            for kind in ["kernel_arg_type", "kernel_arg_type_qual"] {
                let prefix = format!("{kind}.{}.", entry.name);
                let first = strings.get(strings.partition_point(|&it| it < prefix.as_str()));
                let items = first.and_then(|it| it.strip_prefix(&prefix)).map(items);
                if let Some(items) = items.filter(|it| it.len() == kernel.parameters().count()) {
                    let texts: Vec<_> = items.iter().map(|item| context.text(item)).collect();
                    context.attach(kernel, kind, context.node(&texts));
                }
            }
        }
    }

    /// A built-in variable as an external global, which the client defines.
    pub fn builtin_global(&mut self, variable: &Variable, of: BuiltIn) -> Result<Value<'c>> {
        let ty =
            variable.contents.ok_or_else(|| Error::unsupported("a variable without a type"))?;
        let (ty, space) = (self.ty(ty)?, self.out.space(variable.storage)?);
        let symbol = format!("__spirv_BuiltIn{of:?}");
        let global = self
            .out
            .vacate(&symbol)
            .unwrap_or_else(|| self.out.module.add_global(&symbol, ty, space));
        if !global.is_global_variable() || global.ty().space() != Some(space) {
            return Err(Error::invalid("its symbol is imported twice, as different things"));
        }
        global.set_read_only(true);
        Ok(global)
    }
}
