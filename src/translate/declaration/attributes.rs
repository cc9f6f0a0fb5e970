//! The attributes of functions, parameters and calls.

use rustc_hash::FxHashSet;
use spirv::{Decoration, FunctionControl, FunctionParameterAttribute as Kind};

use crate::Result;
use crate::llvm::{Attribute, AttributePlace, Value};
use crate::model::unlisted::ARGUMENT_ATTRIBUTE;
use crate::model::{Function, Id, Instruction, Type, validate};
use crate::translate::Translator;

impl<'c> Translator<'_, 'c> {
    pub fn describe_function(&mut self, value: Value<'c>, function: &Function) -> Result<()> {
        self.out.mark(value, "nounwind");
        self.describe_call(value, function)?;
        self.describe_parameters(value, function);
        if self.out.is_native() {
            return Ok(());
        }
        if self.source.is_kernel() {
            self.describe_result(function.id, value);
        }
        for (name, mode) in self.float_rules.denormal_attributes() {
            value.add_attribute(
                AttributePlace::Function,
                self.out.context.text_attribute(name, mode),
            );
        }
        // Any function may reach a barrier. LLVM drops this from those that do not.
        self.out.mark(value, "convergent");
        // `Pure` and `Const` are left out: functions that write to memory come with them.
        if function.control.contains(FunctionControl::OPT_NONE_EXT) {
            self.out.mark(value, "optnone");
        }
        if function.control.intersects(FunctionControl::DONT_INLINE | FunctionControl::OPT_NONE_EXT)
        {
            self.out.mark(value, "noinline");
        } else if function.control.contains(FunctionControl::INLINE) {
            self.out.mark(value, "alwaysinline");
        }
        Ok(())
    }

    /// Adds what a function and its calls must agree on.
    pub fn describe_call(&mut self, value: Value<'c>, function: &Function) -> Result<()> {
        let source = self.source;
        let result = source.ty(function.result);
        if let Some(extension) = self.extension(result, |it| source.has_attribute(function.id, it))
        {
            value.add_attribute(AttributePlace::Result, extension);
        }
        for (index, &id) in (0..).zip(&function.parameters) {
            self.describe_argument(value, (index, id), result, |it| source.has_attribute(id, it))?;
        }
        Ok(())
    }

    /// The same for a call through a pointer, which says it of its own arguments.
    pub fn describe_indirect_call(
        &mut self,
        call: Value<'c>,
        instruction: Instruction,
    ) -> Result<()> {
        let source = self.source;
        let all = source.unlisted_decorations(instruction.result_id());
        let stated: FxHashSet<_> = all
            .filter(|&(number, _)| number == ARGUMENT_ATTRIBUTE)
            .map(|(_, words)| words)
            .collect();
        for (index, id) in (0..).zip(instruction.ids(1)) {
            let has = |kind| stated.contains(&[index, kind as u32][..]);
            if has(Kind::ByVal) || has(Kind::Sret) {
                validate::passed_object(source, id)?;
            }
            self.describe_argument(call, (index, id), source.ty(instruction.ty()), has)?;
        }
        Ok(())
    }

    /// Says how a parameter or an argument is passed.
    fn describe_argument(
        &mut self,
        value: Value<'c>,
        (index, id): (u32, Id),
        result: &Type,
        has: impl Fn(Kind) -> bool,
    ) -> Result<()> {
        let add = |attribute| value.add_attribute(AttributePlace::Parameter(index), attribute);
        let (source, context) = (self.source, self.out.context);
        self.extension(source.value_type(id), &has).map(add);
        let Some(pointee) = source.pointee(source.type_of(id)) else { return Ok(()) };
        let returns_here = index == 0 && *result == Type::Void;
        if has(Kind::ByVal) {
            add(context.type_attribute("byval", self.memory_type(pointee)?));
            if let Some(bytes) = self.stated_alignment(id) {
                add(context.attribute("align", bytes.into()));
            }
        } else if returns_here && has(Kind::Sret) && !self.out.is_native() {
            add(context.type_attribute("sret", self.memory_type(pointee)?));
        }
        Ok(())
    }

    fn extension(&self, ty: &Type, has: impl Fn(Kind) -> bool) -> Option<Attribute<'c>> {
        if !matches!(ty, Type::Int { .. } | Type::Bool) {
            return None;
        }
        let names = [(Kind::Zext, "zeroext"), (Kind::Sext, "signext")];
        let (_, name) = names.into_iter().find(|&(kind, _)| has(kind))?;
        Some(self.out.context.attribute(name, 0))
    }

    /// Adds the names of the parameters, and what the module promises of the pointers among them.
    pub fn describe_parameters(&self, value: Value<'c>, function: &Function) {
        let (source, context) = (self.source, self.out.context);
        for (index, &id) in (0..).zip(&function.parameters) {
            let (place, parameter) = (AttributePlace::Parameter(index), value.parameter(index));
            source.name(id).inspect(|name| parameter.set_name(name));
            // Each promise is about one work-item, and lowering joins many.
            if self.out.is_native() || source.storage(source.type_of(id)).is_none() {
                continue;
            }
            let has = |kind| source.has_attribute(id, kind);
            let add = |name, number: u32| {
                value.add_attribute(place, context.attribute(name, number.into()))
            };
            if has(Kind::NoAlias) || source.has_decoration(id, Decoration::Restrict) {
                add("noalias", 0);
            }
            if has(Kind::NoCapture) {
                value.add_attribute(place, context.no_capture());
            }
            if has(Kind::NoReadWrite) {
                value.remove_attribute(place, "readonly");
                add("readnone", 0);
            } else if has(Kind::NoWrite) && value.attribute(place, "readnone").is_none() {
                add("readonly", 0);
            }
            self.stated_alignment(id).inspect(|&bytes| add("align", bytes));
            // `MaxByteOffset` is no `dereferenceable`: it bounds what is added, and promises no bytes.
        }
    }
}
