//! Declaring functions and entry points, their symbols, and calls of them.

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{FunctionParameterAttribute, LinkageType, Op};

use crate::llvm::{self, AttributePlace, Linkage, Opcode, Type, Value};
use crate::model::{EntryPoint, Function, Id, Instruction};
use crate::translate::{Translator, symbols};
use crate::{Error, Result};

impl<'m, 'c> Translator<'m, 'c> {
    /// Asks for every variable and function, used or not.
    pub fn declare_all(&mut self, entries: &[&EntryPoint]) -> Result<()> {
        let source = self.source;
        let entries: FxHashSet<_> = entries.iter().map(|entry| entry.function).collect();
        for id in symbols(source).filter(|id| !entries.contains(id)) {
            match source.variable(id) {
                Some(variable) if !source.is_kernel() => self.shader_global(variable)?,
                Some(variable)
                    if !self.has_memory(variable) || source.lists_constructors(variable) =>
                {
                    continue;
                }
                _ => self.value(id)?,
            };
        }
        Ok(())
    }

    /// The kernel of each entry point. LLVM lets nothing call a kernel, so a function that has
    /// callers or several entry points stays a function, which its kernels call.
    pub fn declare_entries(&mut self, entries: &[&EntryPoint]) -> Result<Vec<Value<'c>>> {
        let source = self.source;
        let mut users = FxHashMap::<Id, u32>::default();
        let callees = source.functions.iter().flat_map(|function| function.callees.iter().copied());
        // A plain function that is compiled by itself comes as an entry point of no module.
        let extra = entries
            .iter()
            .copied()
            .filter(|it| it.offset == source.function(it.function).words.start);
        for id in callees.chain(source.entry_points.iter().chain(extra).map(|entry| entry.function))
        {
            *users.entry(id).or_default() += 1;
        }
        let declare = |entry: &&EntryPoint| {
            let function = source.function(entry.function);
            let body = self.wrapped(entry, function).unwrap_or(function);
            let is_shared = [body.id, function.id].iter().any(|id| users.get(id) > Some(&1));
            self.declare_entry(entry, body, is_shared)
                .map_err(|error| source.blame(entry.offset, error))
        };
        entries.iter().map(declare).collect()
    }

    fn declare_entry(
        &mut self,
        entry: &EntryPoint,
        body: &Function,
        is_shared: bool,
    ) -> Result<Value<'c>> {
        let ty = self.ty(body.ty)?;
        let symbol = self.out.own_symbol(&entry.name);
        self.out.vacate(&symbol);
        let kernel = self.out.module.add_function(&symbol, ty);
        kernel.set_convention(self.out.target.kernel_convention);
        self.describe_function(kernel, body)?;
        // A wrapper may say more of the parameters than the function inside does.
        self.describe_parameters(kernel, self.source.function(entry.function));
        if is_shared {
            let callee = self.value(body.id)?;
            self.out.enter(self.out.context.append_block(kernel, ""));
            let result =
                self.call_function(body, callee, &kernel.parameters().collect::<Vec<_>>())?;
            self.out.builder.ret(Some(result).filter(|result| !result.ty().is_void()));
        } else {
            self.values[body.id.index()] = Some(kernel);
            self.pending.push_back(body.id);
        }
        Ok(kernel)
    }

    /// Khronos' translator writes a kernel as a function, and an entry point of the same name that
    /// only calls it. This finds that function.
    fn wrapped(&self, entry: &EntryPoint, wrapper: &Function) -> Option<&'m Function> {
        let source = self.source;
        let [block] = &wrapper.blocks[..] else { return None };
        let mut instructions =
            source.instructions(block).filter(|&one| !source.is_non_semantic(one));
        let (call, end) = (instructions.next()?, instructions.next()?);
        if (call.op, end.op) != (Op::FunctionCall, Op::Return) {
            return None;
        }
        let inner = source.function(call.id(0));
        let symbol = source.linkage(inner.id).map(|(symbol, _)| symbol);
        let is_namesake = symbol.as_deref().or(source.name(inner.id)) == Some(&entry.name);
        let by_value = |&id: &Id| source.has_attribute(id, FunctionParameterAttribute::ByVal);
        let forwards = call.ids(1).eq(wrapper.parameters.iter().copied())
            && wrapper.parameters.iter().map(by_value).eq(inner.parameters.iter().map(by_value));
        // LLVM allows no `sret` on a kernel.
        let returns = inner
            .parameters
            .iter()
            .any(|&id| source.has_attribute(id, FunctionParameterAttribute::Sret));
        (is_namesake && forwards && !returns && inner.ty == wrapper.ty && !inner.blocks.is_empty())
            .then_some(inner)
    }

    pub fn declare_function(&mut self, function: &Function) -> Result<Value<'c>> {
        let ty = self.ty(function.ty)?;
        let value = self.link(function.id, |module, symbol| module.add_function(symbol, ty))?;
        if !value.is_function() {
            return Err(Error::invalid("its symbol is imported twice, as different things"));
        }
        // An import may name what is declared already, and an intrinsic has attributes of its own.
        if value.attribute(AttributePlace::Function, "nounwind").is_none()
            && value.intrinsic_name().is_none()
        {
            value.set_convention(self.out.target.function_convention);
            self.describe_function(value, function)?;
        }
        if !function.blocks.is_empty() {
            self.pending.push_back(function.id);
        }
        Ok(value)
    }

    pub fn is_import(&self, id: Id) -> bool {
        matches!(self.source.linkage(id), Some((_, LinkageType::Import)))
    }

    /// Adds a function or a variable, under its symbol and with its linkage.
    pub fn link(
        &self,
        id: Id,
        add: impl FnOnce(&llvm::Module<'c>, &str) -> Value<'c>,
    ) -> Result<Value<'c>> {
        let (out, linkage) = (&self.out, self.source.linkage(id));
        // LLVM's `available_externally` comes as an import that has a body.
        let has_body = self.source.as_function(id).is_some_and(|it| !it.blocks.is_empty());
        let (symbol, linkage) = match linkage {
            Some((symbol, LinkageType::Import)) if !has_body => {
                return Ok(out.vacate(&symbol).unwrap_or_else(|| add(&out.module, &symbol)));
            }
            Some((symbol, _)) if out.is_native() => (symbol, Linkage::Internal),
            Some((symbol, LinkageType::Export | LinkageType::Import)) => {
                (symbol, Linkage::External)
            }
            Some((symbol, LinkageType::LinkOnceODR)) => (symbol, Linkage::LinkOnceODR),
            None => (self.source.name(id).unwrap_or_default().to_owned(), Linkage::Internal),
        };
        let symbol = out.own_symbol(&symbol);
        if linkage != Linkage::Internal {
            out.vacate(&symbol);
        }
        let value = add(&out.module, &symbol);
        value.set_linkage(linkage);
        Ok(value)
    }

    pub fn function_pointer(&mut self, function: Id, ty: Type<'c>) -> Result<Value<'c>> {
        if self.out.is_native() {
            return Err(Error::unsupported("running code with function pointers"));
        }
        let function = self.value(function)?;
        Ok(self.out.builder.cast(Opcode::AddrSpaceCast, function, ty))
    }

    pub fn function_call(&mut self, instruction: Instruction) -> Result<Value<'c>> {
        let function = self.source.function(instruction.id(0));
        if let Some(value) = self.call_host(instruction, function)? {
            return Ok(value);
        }
        if let Some(value) = self.call_known_import(instruction, function)? {
            return Ok(value);
        }
        let arguments = self.values_of(instruction.ids(1))?;
        let callee = self.value(function.id)?;
        let call = self.call_function(function, callee, &arguments)?;
        self.describe_aliasing(call, instruction.result_id())?;
        Ok(call)
    }

    fn call_function(
        &mut self,
        function: &Function,
        callee: Value<'c>,
        arguments: &[Value<'c>],
    ) -> Result<Value<'c>> {
        let ty = self.ty(function.ty)?;
        if callee.is_function() && callee.intrinsic_name().is_some() {
            return Ok(self.out.builder.call_pointer(ty, callee, arguments));
        }
        let call = self.out.call(ty, callee, arguments);
        self.describe_call(call, function)?;
        Ok(call)
    }

    pub fn indirect_call(&mut self, instruction: Instruction) -> Result<Value<'c>> {
        if self.out.is_native() {
            return Err(Error::unsupported("running code with function pointers"));
        }
        let (callee, arguments) =
            (self.value(instruction.id(0))?, self.values_of(instruction.ids(1))?);
        let parameters: Vec<_> = arguments.iter().map(|argument| argument.ty()).collect();
        let ty = self.ty(instruction.ty())?.function(&parameters, false);
        let call = self.out.call(ty, callee, &arguments);
        self.describe_indirect_call(call, instruction)?;
        Ok(call)
    }
}
