//! Constants, and the variables outside functions.

use spirv::{Capability, Decoration, Op, StorageClass, Word};

use super::{Reach, Section, Writer};
use crate::llvm::{Opcode, Type, TypeKind, Value};
use crate::write::address::{Address, held_symbols};
use crate::write::referents::Referent;
use crate::write::target::{LOCAL, can_cast, is_kernel, storage_of};
use crate::{Error, Result};

impl<'c> Writer<'_, 'c> {
    /// The id of a function or a variable.
    pub(super) fn symbol(&mut self, symbol: Value<'c>) -> Word {
        *self.ids.entry(symbol).or_insert_with(|| self.out.id())
    }

    /// A constant `i32`.
    pub(super) fn word(&mut self, word: Word) -> Result<Word> {
        self.constant(self.context.i32(word as i32))
    }

    /// A constant that is no symbol, at the type that [`Writer::ty`] gives it.
    pub(super) fn constant(&mut self, constant: Value<'c>) -> Result<Word> {
        if let Some(&known) = self.ids.get(&constant) {
            return Ok(known);
        }
        let id = self.new_constant(constant)?;
        self.ids.insert(constant, id);
        Ok(id)
    }

    fn new_constant(&mut self, constant: Value<'c>) -> Result<Word> {
        if constant.expression_opcode().is_some() {
            return self.address(constant);
        }
        let bytes = Referent::Data(self.context.int(8));
        let ty = self.type_for(constant.ty(), || bytes)?;
        let (op, operands) = match constant.ty().kind() {
            _ if constant.is_undefined() => (Op::Undef, Vec::new()),
            TypeKind::Int { bits: 1 } if constant.is_zero() => (Op::ConstantFalse, Vec::new()),
            TypeKind::Int { bits: 1 } => (Op::ConstantTrue, Vec::new()),
            TypeKind::Int { .. } | TypeKind::Float { .. } => (Op::Constant, literal(constant)),
            _ if constant.is_zero() => (Op::ConstantNull, Vec::new()),
            _ => {
                let mut members = Vec::new();
                for index in 0..constant.ty().member_count() as u32 {
                    members.push(
                        self.member(constant.constant_member(index).expect("it is no expression"))?,
                    );
                }
                let holds_address = members.iter().any(|member| self.addresses.contains(member));
                if holds_address {
                    let id = self.declare(Op::SpecConstantComposite, Some(ty), &members)?;
                    self.addresses.insert(id);
                    return Ok(id);
                }
                (Op::ConstantComposite, members)
            }
        };
        self.declare(op, Some(ty), &operands)
    }

    /// A constant as part of another, or as an initialiser. Zero stands in for what is undefined.
    fn member(&mut self, member: Value<'c>) -> Result<Word> {
        match member {
            _ if member.is_symbol() => self.address(member),
            _ if member.is_undefined() && !member.ty().is_opaque() => {
                self.constant(member.ty().zero())
            }
            _ => self.constant(member),
        }
    }

    /// An address in an initialiser, as a pointer to bytes or as an integer.
    fn address(&mut self, constant: Value<'c>) -> Result<Word> {
        let (to, size_type) = (constant.ty(), self.target.size_type(self.context));
        let Some(Address { symbol, offset }) = Address::of(constant, self.source.layout()) else {
            return Err(Error::internal("a constant expression is left"));
        };
        let offset = size_type.const_int(offset as u64);
        let mut id = match symbol {
            Some(symbol) => self.byte_address(symbol)?,
            None => self.constant(offset)?,
        };
        let from = symbol.map_or(size_type, Value::ty);
        if symbol.is_some() && !offset.is_zero() {
            let offset = self.constant(offset)?;
            id = self.operation(Op::PtrAccessChain, from, &[id, offset])?;
        }
        if self.ty(from)? == self.ty(to)? {
            return Ok(id);
        }
        if from.is_pointer() && to.is_pointer() && can_cast(from, to) {
            return self.operation(Op::PtrCastToGeneric, to, &[id]);
        }
        if from.is_pointer() {
            id = self.operation(Op::ConvertPtrToU, size_type, &[id])?;
        }
        if to.is_pointer() { self.operation(Op::ConvertUToPtr, to, &[id]) } else { Ok(id) }
    }

    fn operation(&mut self, op: Op, ty: Type<'c>, operands: &[Word]) -> Result<Word> {
        let ty = self.ty(ty)?;
        let id = self.declare(Op::SpecConstantOp, Some(ty), &[&[op as Word], operands].concat())?;
        self.addresses.insert(id);
        Ok(id)
    }

    /// A symbol's address as a constant pointer to bytes.
    pub(super) fn byte_address(&mut self, symbol: Value<'c>) -> Result<Word> {
        if !symbol.is_function() {
            let variable = self.symbol(symbol);
            return self.operation(Op::Bitcast, symbol.ty(), &[variable]);
        }
        // A block's literal holds the address of its function, but OpenCL C calls that directly.
        if symbol.name().contains("_block_invoke") && !self.calls_indirectly() {
            return self.constant(symbol.ty().zero());
        }
        if is_kernel(symbol) {
            return Err(Error::unsupported("the address of a kernel"));
        }
        self.needs.capability(Capability::FunctionPointersINTEL)?;
        let (function, ty) = (self.symbol(symbol), self.function_type(symbol)?);
        let ty = self.pointer(StorageClass::Function, ty)?;
        let pointer = self.declare(Op::ConstantFunctionPointerINTEL, Some(ty), &[function])?;
        self.operation(Op::Bitcast, symbol.ty(), &[pointer])
    }

    fn calls_indirectly(&self) -> bool {
        let is_indirect =
            |it: Value<'_>| it.opcode() == Some(Opcode::Call) && !it.callee().is_function();
        *self
            .has_indirect_calls
            .get_or_init(|| self.source.functions().flat_map(Value::instructions).any(is_indirect))
    }

    pub(super) fn variable(&mut self, variable: Value<'c>) -> Result<()> {
        let (ty, storage) = (self.type_of(variable)?, storage_of(variable.ty())?);
        // A work-group's variables start with no value, which some producers spell as zeros.
        let has_value =
            variable.initializer().is_some_and(|it| !it.is_undefined() && !it.is_zero());
        if storage == StorageClass::Workgroup && has_value && !variable.is_read_only() {
            return Err(Error::unsupported("an initialiser of local memory"));
        }
        let is_needed =
            |it: &Value<'_>| !it.is_undefined() || storage == StorageClass::UniformConstant;
        let initializer =
            variable.initializer().filter(is_needed).map(|it| self.member(it)).transpose()?;
        let id = self.symbol(variable);
        let operands: Vec<_> = [ty, id, storage as Word].into_iter().chain(initializer).collect();
        self.write(Section::Globals, Op::Variable, &operands)?;
        self.describe_symbol(id, variable)?;
        if variable.is_read_only() {
            self.decorate(id, Decoration::Constant, &[])?;
        }
        if variable.alignment() != 0 {
            self.decorate(id, Decoration::Alignment, &[variable.alignment()])?;
        }
        let held = held_symbols(variable, self.source.layout()).unwrap_or_default();
        // Each work-group has its own, so there is no one address to hold.
        if held.iter().any(|symbol| symbol.ty().space() == Some(LOCAL)) {
            return Err(Error::unsupported("an initialiser with the address of local memory"));
        }
        let uses = held.iter().filter_map(|symbol| self.ids.get(symbol).copied()).collect();
        self.reaches.insert(id, Reach { uses, storage: Some(storage), is_exact: false });
        Ok(())
    }
}

/// The words of an integer or a float, the low one first.
pub(super) fn literal(number: Value<'_>) -> Vec<Word> {
    let bits = number.number_bits().expect("it is a constant of up to 64 bits");
    let words = [bits as Word, (bits >> 32) as Word];
    words[..if number.ty().bits() == Some(64) { 2 } else { 1 }].to_vec()
}
