//! Writes one SPIR-V function: variables, loops, elements of arrays, and calls.

use spirv::{Decoration, FunctionParameterAttribute, Op, StorageClass, Word};

use super::Element;
use crate::link::Appender;
use crate::model::{Module, Type, TypeId};

/// What a parameter of the function being written carries.
#[derive(Clone, Copy)]
pub(super) enum Passed {
    Index,
    /// The address of elements of a type.
    Elements(TypeId),
    /// A parameter as an element kernel declares it.
    Declared(TypeId),
    Value(TypeId),
}

/// Element `index` of the row that starts `row_offset` bytes after `base`.
#[derive(Clone, Copy)]
pub(super) struct ElementAddress {
    pub base: Word,
    pub row_offset: Word,
    pub index: Word,
}

/// Instructions are held back until the end, since a function's variables must come first.
pub(super) struct FunctionWriter<'a, 'm> {
    pub module: &'a Module,
    pub out: &'a mut Appender<'m>,
    /// The 64-bit integer type.
    pub index: Word,
    parameters: Vec<(Word, Word)>,
    variables: Vec<(Word, Word)>,
    body: Vec<(Op, Vec<Word>)>,
}

pub(super) fn word(ty: TypeId) -> Word {
    crate::model::Id::from(ty).0
}

impl<'a, 'm> FunctionWriter<'a, 'm> {
    pub fn new(module: &'a Module, out: &'a mut Appender<'m>) -> Self {
        let index = out.declare(Op::TypeInt, None, &[64, 0]);
        Self { module, out, index, parameters: Vec::new(), variables: Vec::new(), body: Vec::new() }
    }

    fn byte(&mut self) -> Word {
        self.out.declare(Op::TypeInt, None, &[8, 0])
    }

    /// The type in which the components of an element are loaded and stored.
    fn component_type(&mut self, ty: TypeId) -> Word {
        if *self.module.ty(ty) == Type::Bool {
            self.byte()
        } else {
            word(self.module.components(ty).0)
        }
    }

    pub fn parameter(&mut self, kind: Passed, name: &str) -> Word {
        let id = self.out.id();
        let ty = match kind {
            Passed::Index => self.index,
            Passed::Elements(ty) => {
                let component_type = self.component_type(ty);
                self.out.pointer(StorageClass::CrossWorkgroup, component_type)
            }
            Passed::Declared(ty) => {
                let pointee = self
                    .module
                    .pointee(ty)
                    .map_or_else(|| self.out.declare(Op::TypeInt, None, &[8, 0]), word);
                self.out.pointer(StorageClass::CrossWorkgroup, pointee)
            }
            Passed::Value(ty)
                if matches!(self.module.ty(ty), Type::Struct { .. } | Type::Array { .. }) =>
            {
                self.out.decorate(
                    id,
                    Decoration::FuncParamAttr,
                    FunctionParameterAttribute::ByVal as Word,
                );
                let pointer = self.out.pointer(StorageClass::Function, word(ty));
                self.parameters.push((pointer, id));
                self.out.name(id, name);
                return self.value(Op::Load, word(ty), &[id]);
            }
            Passed::Value(ty) => word(ty),
        };
        self.parameters.push((ty, id));
        self.out.name(id, name);
        id
    }

    pub fn statement(&mut self, op: Op, operands: &[Word]) {
        self.body.push((op, operands.to_vec()));
    }

    pub fn value(&mut self, op: Op, ty: Word, operands: &[Word]) -> Word {
        let id = self.out.id();
        self.statement(op, &[&[ty, id], operands].concat());
        id
    }

    pub fn variable(&mut self, ty: Word) -> Word {
        let variable = (self.out.pointer(StorageClass::Function, ty), self.out.id());
        self.variables.push(variable);
        variable.1
    }

    pub fn number(&mut self, value: u64) -> Word {
        self.out.declare(Op::Constant, Some(self.index), &[value as Word, (value >> 32) as Word])
    }

    pub fn zero(&mut self, ty: TypeId) -> Word {
        self.out.declare(Op::ConstantNull, Some(word(ty)), &[])
    }

    /// A scalar or a vector with these bytes.
    pub fn constant(&mut self, ty: TypeId, bytes: &[u8]) -> Word {
        let (scalar, count) = self.module.components(ty);
        let component = |bytes: &[u8]| {
            let words: Vec<_> = bytes
                .chunks(4)
                .map(|it| it.iter().rev().fold(0, |word, &byte| word << 8 | Word::from(byte)))
                .collect();
            self.out.declare(Op::Constant, Some(word(scalar)), &words)
        };
        let components: Vec<_> =
            bytes.chunks(bytes.len() / count as usize).map(component).collect();
        if scalar == ty {
            components[0]
        } else {
            self.out.declare(Op::ConstantComposite, Some(word(ty)), &components)
        }
    }

    /// Arithmetic on indices.
    pub fn math(&mut self, op: Op, left: Word, right: Word) -> Word {
        self.value(op, self.index, &[left, right])
    }

    pub fn multiply_add(&mut self, factor: Word, by: Word, term: Word) -> Word {
        let product = self.math(Op::IMul, factor, by);
        self.math(Op::IAdd, product, term)
    }

    pub fn divide_up(&mut self, dividend: Word, divisor: Word) -> Word {
        let (sum, one) = (self.math(Op::IAdd, dividend, divisor), self.number(1));
        let rounded = self.math(Op::ISub, sum, one);
        self.math(Op::UDiv, rounded, divisor)
    }

    fn compare(&mut self, op: Op, left: Word, right: Word) -> Word {
        let boolean = self.out.declare(Op::TypeBool, None, &[]);
        self.value(op, boolean, &[left, right])
    }

    pub fn least(&mut self, left: Word, right: Word) -> Word {
        let is_less = self.compare(Op::ULessThan, left, right);
        self.value(Op::Select, self.index, &[is_less, left, right])
    }

    /// `if (index < end)`.
    pub fn if_below(&mut self, index: Word, end: Word, body: impl FnOnce(&mut Self)) {
        let [taken, after] = [(); 2].map(|()| self.out.id());
        let is_below = self.compare(Op::ULessThan, index, end);
        self.statement(Op::BranchConditional, &[is_below, taken, after]);
        self.statement(Op::Label, &[taken]);
        body(self);
        self.statement(Op::Branch, &[after]);
        self.statement(Op::Label, &[after]);
    }

    /// `for (i = start; i < end; i += step)`.
    pub fn repeat(&mut self, [start, end, step]: [Word; 3], body: impl FnOnce(&mut Self, Word)) {
        let (counter, [test, round, after]) =
            (self.variable(self.index), [(); 3].map(|()| self.out.id()));
        self.statement(Op::Store, &[counter, start]);
        self.statement(Op::Branch, &[test]);
        self.statement(Op::Label, &[test]);
        let index = self.value(Op::Load, self.index, &[counter]);
        let goes_on = self.compare(Op::ULessThan, index, end);
        self.statement(Op::BranchConditional, &[goes_on, round, after]);
        self.statement(Op::Label, &[round]);
        body(self, index);
        let next = self.math(Op::IAdd, index, step);
        self.statement(Op::Store, &[counter, next]);
        self.statement(Op::Branch, &[test]);
        self.statement(Op::Label, &[after]);
    }

    /// Element `index` of an array of one row.
    pub fn element(&mut self, base: Word, index: Word) -> ElementAddress {
        ElementAddress { base, row_offset: self.number(0), index }
    }

    /// The element that `base` points at.
    pub fn first_element(&mut self, base: Word) -> ElementAddress {
        let zero = self.number(0);
        self.element(base, zero)
    }

    /// A pointer as another pointer type, in any storage class: a CPU has one kind of memory.
    pub fn cast(&mut self, pointer: Word, to: Word) -> Word {
        self.value(Op::Bitcast, to, &[pointer])
    }

    /// The address of each component of an element.
    fn components(&mut self, ty: TypeId, place: ElementAddress) -> Vec<Word> {
        let ElementAddress { base, row_offset, index } = place;
        let (byte, component_type, count) =
            (self.byte(), self.component_type(ty), self.module.components(ty).1);
        let [bytes, components] =
            [byte, component_type].map(|it| self.out.pointer(StorageClass::CrossWorkgroup, it));
        let (size, base) =
            (self.number(Element::of(self.module, ty).bytes), self.cast(base, bytes));
        let offset = self.multiply_add(index, size, row_offset);
        let start = self.value(Op::PtrAccessChain, bytes, &[base, offset]);
        let start = self.cast(start, components);
        let component = |at: u32| {
            let at = self.number(at.into());
            self.value(Op::PtrAccessChain, components, &[start, at])
        };
        (0..count).map(component).collect()
    }

    pub fn load_element(&mut self, ty: TypeId, place: ElementAddress) -> Word {
        let component_type = self.component_type(ty);
        let loads: Vec<_> = self
            .components(ty, place)
            .iter()
            .map(|&it| self.value(Op::Load, component_type, &[it]))
            .collect();
        match self.module.ty(ty) {
            Type::Vector { .. } => self.value(Op::CompositeConstruct, word(ty), &loads),
            Type::Bool => {
                let zero = self.out.declare(Op::Constant, Some(component_type), &[0]);
                self.compare(Op::INotEqual, loads[0], zero)
            }
            _ => loads[0],
        }
    }

    pub fn store_element(&mut self, ty: TypeId, place: ElementAddress, value: Word) {
        let component_type = self.component_type(ty);
        for (at, address) in (0..).zip(self.components(ty, place)) {
            let stored = match self.module.ty(ty) {
                Type::Vector { .. } => {
                    self.value(Op::CompositeExtract, component_type, &[value, at])
                }
                Type::Bool => {
                    let [yes, no] = [1, 0]
                        .map(|it| self.out.declare(Op::Constant, Some(component_type), &[it]));
                    self.value(Op::Select, component_type, &[value, yes, no])
                }
                _ => value,
            };
            self.statement(Op::Store, &[address, stored]);
        }
    }

    /// Writes the function, which returns nothing, and gives its id.
    pub fn finish(self) -> Word {
        let Self { out, parameters, variables, body, .. } = self;
        let void = out.declare(Op::TypeVoid, None, &[]);
        let types: Vec<_> = [void].into_iter().chain(parameters.iter().map(|it| it.0)).collect();
        let ty = out.declare(Op::TypeFunction, None, &types);
        let (function, entry) = (out.value(Op::Function, void, &[0, ty]), out.id());
        for (ty, id) in parameters {
            out.statement(Op::FunctionParameter, &[ty, id]);
        }
        out.statement(Op::Label, &[entry]);
        for (ty, id) in variables {
            out.statement(Op::Variable, &[ty, id, StorageClass::Function as Word]);
        }
        for (op, operands) in body {
            out.statement(op, &operands);
        }
        out.statement(Op::Return, &[]);
        out.statement(Op::FunctionEnd, &[]);
        function
    }
}
