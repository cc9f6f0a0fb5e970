//! Chooses what each of LLVM's pointers stands for in SPIR-V.
//!
//! Some pointers are *fixed* by their definition: a variable points at its type, an access chain at
//! the member that it selects, a kernel's parameter at what its metadata says. The others form
//! classes, joined by phis, selects, calls, returns and the variables that hold one pointer. A class
//! takes the first type that any of its members is given or is used as, and else points at bytes.
//!
//! That choice only saves casts, with one exception. Before LLVM 17, and in the translator's OpenCL
//! dialects, an image, a sampler or an event is a pointer too, and no cast makes one of those. So a
//! class that a built-in uses as such a *handle* is one.

mod argument;

use rustc_hash::FxHashMap;

use super::address;
use super::builtin_calls::{BuiltinCalls, OperandForm};
use super::check::POINTEE_ATTRIBUTES;
use super::legalize::MemoryTypes;
use super::target::is_kernel;
use crate::llvm::{AttributePlace, Module, Opcode, Type, Value};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Referent<'c> {
    /// A pointer to this type.
    Data(Type<'c>),
    /// A pointer to this variable, which holds a pointer.
    Slot(Value<'c>),
    /// No pointer, but an object of this `target(…)` type.
    Handle(Type<'c>),
}

/// What can be a member of a class.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Member<'c> {
    Value(Value<'c>),
    /// What a variable that holds a pointer holds.
    Contents(Value<'c>),
    /// What a function returns.
    Result(Value<'c>),
}

pub(super) struct Referents<'c> {
    bytes: Referent<'c>,
    fixed: FxHashMap<Value<'c>, Referent<'c>>,
    indices: FxHashMap<Member<'c>, usize>,
    /// A disjoint-set forest, by index.
    nodes: Vec<Node<'c>>,
}

#[derive(Clone, Copy)]
struct Node<'c> {
    parent: usize,
    size: usize,
    /// Only a root's counts.
    referent: Option<Referent<'c>>,
}

impl<'c> Referents<'c> {
    pub fn new(
        module: &Module<'c>,
        builtins: &BuiltinCalls<'c>,
        types: &MemoryTypes<'_, 'c>,
    ) -> Self {
        let mut this = Self {
            bytes: Referent::Data(module.context.int(8)),
            fixed: module.globals().map(|it| (it, Referent::Data(it.value_type()))).collect(),
            indices: FxHashMap::default(),
            nodes: Vec::new(),
        };
        for function in module.functions() {
            this.fix_parameters(module, function, types);
            for instruction in function.instructions_in_order().filter(|it| it.ty().is_pointer()) {
                let referent = this.by_definition(module, instruction, builtins);
                this.fixed.extend(referent.map(|referent| (instruction, referent)));
            }
        }
        for instruction in module.functions().flat_map(Value::instructions) {
            this.note(instruction, builtins);
        }
        this
    }

    /// What a value of pointer type stands for.
    pub fn of(&self, pointer: Value<'c>) -> Referent<'c> {
        self.fixed.get(&pointer).copied().unwrap_or_else(|| self.of_member(Member::Value(pointer)))
    }

    pub fn of_member(&self, member: Member<'c>) -> Referent<'c> {
        let root = self.indices.get(&member).map(|&index| self.root(index));
        root.and_then(|root| self.nodes[root].referent).unwrap_or(self.bytes)
    }

    fn fix_parameters(
        &mut self,
        module: &Module<'c>,
        function: Value<'c>,
        types: &MemoryTypes<'_, 'c>,
    ) {
        if function.intrinsic_name().is_some() {
            return;
        }
        let mut declared = match is_kernel(function) {
            true => argument::referents(module.context, function, types),
            false => Vec::new(),
        }
        .into_iter();
        for (index, parameter) in (0..).zip(function.parameters()) {
            let place = AttributePlace::Parameter(index);
            let stated = POINTEE_ATTRIBUTES.iter().find_map(|name| function.attribute(place, name));
            let stated = stated.map(|attribute| Referent::Data(types.stand_in(attribute.ty())));
            if let Some(referent) =
                stated.or(declared.next().flatten()).filter(|_| parameter.ty().is_pointer())
            {
                self.fixed.insert(parameter, referent);
            }
        }
    }

    fn by_definition(
        &self,
        module: &Module<'c>,
        pointer: Value<'c>,
        builtins: &BuiltinCalls<'c>,
    ) -> Option<Referent<'c>> {
        match pointer.opcode()? {
            Opcode::Alloca if is_slot(pointer) => Some(Referent::Slot(pointer)),
            Opcode::Alloca => Some(Referent::Data(pointer.allocated_type())),
            Opcode::GetElementPtr => {
                Some(Referent::Data(address::steps(pointer, module.layout()).1))
            }
            Opcode::AddrSpaceCast => self.fixed.get(&pointer.operand(0)).copied(),
            Opcode::ExtractValue => Some(self.bytes),
            Opcode::Call => {
                builtins.of_call(pointer).map(|meaning| meaning.result.unwrap_or(self.bytes))
            }
            _ => None,
        }
    }

    /// Takes in what an instruction shows of the pointers that it touches.
    fn note(&mut self, instruction: Value<'c>, builtins: &BuiltinCalls<'c>) {
        let (operand, own) = (|at| instruction.operand(at), Member::Value(instruction));
        let is_free = instruction.ty().is_pointer() && !self.fixed.contains_key(&instruction);
        match instruction.opcode().expect("it is an instruction") {
            Opcode::Phi | Opcode::Select | Opcode::AddrSpaceCast if is_free => {
                instruction.operands().for_each(|value| self.flow(value, own));
            }
            Opcode::Load if is_free && is_slot(operand(0)) => {
                self.join(own, Member::Contents(operand(0)));
            }
            Opcode::Load => self.used_as(operand(0), Referent::Data(instruction.ty())),
            Opcode::Store if is_slot(operand(1)) => {
                self.flow(operand(0), Member::Contents(operand(1)))
            }
            Opcode::Store => self.used_as(operand(1), Referent::Data(operand(0).ty())),
            Opcode::GetElementPtr => {
                self.used_as(operand(0), Referent::Data(instruction.source_type()))
            }
            Opcode::Return if instruction.operand_count() == 1 => {
                self.flow(operand(0), Member::Result(instruction.block().function()));
            }
            Opcode::Call => self.note_call(instruction, builtins),
            _ => {}
        }
    }

    fn note_call(&mut self, call: Value<'c>, builtins: &BuiltinCalls<'c>) {
        let Some(callee) = call.called_function().filter(|it| it.intrinsic_name().is_none()) else {
            return;
        };
        if let Some(meaning) = builtins.of_function(callee) {
            for (argument, form) in call.arguments().zip(&meaning.operands) {
                if let &OperandForm::Id(Some(referent)) = form {
                    self.used_as(argument, referent);
                }
            }
            return;
        }
        for (argument, parameter) in call.arguments().zip(callee.parameters()) {
            match self.fixed.get(&parameter) {
                Some(&referent) => self.used_as(argument, referent),
                None => self.flow(argument, Member::Value(parameter)),
            }
        }
        if call.ty().is_pointer() {
            self.join(Member::Value(call), Member::Result(callee));
        }
    }

    fn flow(&mut self, value: Value<'c>, into: Member<'c>) {
        match self.fixed.get(&value) {
            Some(&referent) => self.suggest(into, referent),
            None if value.ty().is_pointer() && !value.is_constant() => {
                self.join(Member::Value(value), into);
            }
            None => {}
        }
    }

    fn used_as(&mut self, pointer: Value<'c>, referent: Referent<'c>) {
        if !pointer.is_constant() && !self.fixed.contains_key(&pointer) {
            self.suggest(Member::Value(pointer), referent);
        }
    }

    fn suggest(&mut self, member: Member<'c>, referent: Referent<'c>) {
        // A variable may hold its own address, and no type can point at itself.
        if referent != self.bytes && !matches!(referent, Referent::Slot(_)) {
            let root = self.class(member);
            self.nodes[root].referent = better(self.nodes[root].referent, Some(referent));
        }
    }

    fn join(&mut self, first: Member<'c>, second: Member<'c>) {
        let (first, second) = (self.class(first), self.class(second));
        if first == second {
            return;
        }
        let (kept, joined) = if self.nodes[first].size >= self.nodes[second].size {
            (first, second)
        } else {
            (second, first)
        };
        self.nodes[kept].referent = better(self.nodes[kept].referent, self.nodes[joined].referent);
        self.nodes[kept].size += self.nodes[joined].size;
        self.nodes[joined].parent = kept;
    }

    fn class(&mut self, member: Member<'c>) -> usize {
        let index = *self.indices.entry(member).or_insert(self.nodes.len());
        if index == self.nodes.len() {
            self.nodes.push(Node { parent: index, size: 1, referent: None });
        }
        self.root(index)
    }

    fn root(&self, mut index: usize) -> usize {
        while self.nodes[index].parent != index {
            index = self.nodes[index].parent;
        }
        index
    }
}

fn is_slot(pointer: Value<'_>) -> bool {
    pointer.opcode() == Some(Opcode::Alloca) && pointer.allocated_type().is_pointer()
}

/// The first, unless only the second is a handle.
fn better<'c>(first: Option<Referent<'c>>, second: Option<Referent<'c>>) -> Option<Referent<'c>> {
    match (first, second) {
        (Some(Referent::Data(_)), Some(Referent::Handle(_))) => second,
        _ => first.or(second),
    }
}
