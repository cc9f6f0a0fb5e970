//! The frame of the steps that replace a type throughout the module.
//!
//! Each illegal scalar or vector has one *stand-in*: an `i64` for an `i33`, a `[5 x float]` for a
//! `<5 x float>`. So aggregates, phis, calls and signatures only change their types, which happens
//! here, and a step's [`Rules`] say how to compute with the stand-ins.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::{Legalizer, constants, replace};
use crate::llvm::{AttributePlace, Builder, Context, Opcode, Type, TypeKind, Value};
use crate::write::place::{blame, blame_symbol};
use crate::write::target::is_kernel;
use crate::{Error, Result};

pub(super) struct Rules {
    /// For a scalar or a vector that is to be replaced.
    pub stand_in: for<'c> fn(&'c Context, Type<'c>) -> Option<Type<'c>>,
    /// A constant of such a type that is neither zero nor undefined, at the type of its stand-in.
    pub constant: for<'c> fn(&Builder<'c>, Value<'c>, Type<'c>) -> Value<'c>,
    /// The stand-in of the result of an instruction that takes or gives such a type.
    pub instruction: for<'c> fn(&Retyper<'_, 'c>, Value<'c>) -> Result<Value<'c>>,
}

pub(super) struct Retyper<'a, 'c> {
    pub it: &'a Legalizer<'a, 'c>,
    rules: &'a Rules,
    types: RefCell<FxHashMap<Type<'c>, Type<'c>>>,
    values: RefCell<FxHashMap<Value<'c>, Value<'c>>>,
    /// What [`Retyper::assemble`] has made an array of, so that nothing needs to take it apart again.
    assembled: RefCell<FxHashMap<Value<'c>, Rc<[Value<'c>]>>>,
}

pub(super) fn retype(it: &Legalizer, rules: &Rules) -> Result<()> {
    let retyper = Retyper::new(it, rules);
    let mut old_functions = Vec::new();
    for function in it.module.functions().collect::<Vec<_>>() {
        let is_needed = function.is_used() || !function.is_declaration();
        if is_needed
            && function.intrinsic_name().is_none()
            && retyper.changes(function.value_type())
            && !retyper.keeps_signature(function)
        {
            retyper.redeclare(function).map_err(|error| blame_symbol(function, error))?;
            old_functions.push(function);
        }
    }
    for function in it.definitions() {
        if function.instructions().any(|instruction| retyper.touches(instruction)) {
            // Folding in an earlier step may have made expressions of the types that go.
            constants::expand_in(it, function)?;
            retyper.body(function)?;
        }
    }
    old_functions.into_iter().for_each(Value::erase_function);
    Ok(())
}

impl<'a, 'c> Retyper<'a, 'c> {
    pub fn new(it: &'a Legalizer<'a, 'c>, rules: &'a Rules) -> Self {
        let (types, values, assembled) = Default::default();
        Self { it, rules, types, values, assembled }
    }

    pub fn ty(&self, ty: Type<'c>) -> Type<'c> {
        if let Some(&known) = self.types.borrow().get(&ty) {
            return known;
        }
        let new = match ty.kind() {
            TypeKind::Array { length } => self.ty(ty.element()).array(length),
            TypeKind::Struct if ty.members().any(|member| self.changes(member)) => {
                let members: Vec<_> = ty.members().map(|member| self.ty(member)).collect();
                self.it.context.structure(&members, ty.is_packed())
            }
            TypeKind::Function => {
                let parameters: Vec<_> =
                    ty.parameters().into_iter().map(|it| self.ty(it)).collect();
                self.ty(ty.result()).function(&parameters, ty.is_variadic())
            }
            _ => (self.rules.stand_in)(self.it.context, ty).unwrap_or(ty),
        };
        self.types.borrow_mut().insert(ty, new);
        new
    }

    pub fn changes(&self, ty: Type<'c>) -> bool {
        self.ty(ty) != ty
    }

    fn touches(&self, instruction: Value<'c>) -> bool {
        let changes = |operand: Value<'c>| self.changes(operand.ty());
        changes(instruction)
            || match instruction.called_function() {
                Some(_) => instruction.arguments().any(changes),
                None => instruction.operands().any(changes),
            }
    }

    /// A kernel's pointers are the host's to give and an instruction's are fixed, so they are only
    /// converted, as constants are.
    fn keeps_signature(&self, function: Value<'c>) -> bool {
        let ty = function.value_type();
        let converts = |ty: Type<'c>| ty.is_pointer() || !self.changes(ty);
        (is_kernel(function) || self.it.builtins.borrow().is_declared(function))
            && converts(ty.result())
            && ty.parameters().into_iter().all(converts)
    }

    pub fn calls_builtin(&self, instruction: Value<'c>) -> bool {
        self.it.builtins.borrow().of_call(instruction).is_some()
    }

    /// The stand-in of an operand, or the operand itself if its type stays.
    pub fn value(&self, old: Value<'c>) -> Value<'c> {
        let ty = self.ty(old.ty());
        if ty == old.ty() {
            return old;
        }
        if let Some(&known) = self.values.borrow().get(&old) {
            return known;
        }
        let new = if old.is_undefined() {
            ty.undef()
        } else if old.is_zero() {
            ty.zero()
        } else if old.ty().is_aggregate() {
            let member =
                |at| self.value(old.constant_member(at).expect("operands come before their users"));
            ty.const_composite(&(0..ty.member_count() as u32).map(member).collect::<Vec<_>>())
        } else {
            (self.rules.constant)(&self.it.builder, old, ty)
        };
        self.values.borrow_mut().insert(old, new);
        new
    }

    /// A member of the array that stands in for an operand, or a lane of a vector that stays.
    pub fn part(&self, old: Value<'c>, index: u32) -> Value<'c> {
        let whole = self.value(old);
        match self.assembled.borrow().get(&whole) {
            Some(parts) => parts[index as usize],
            None => self.it.builder.extract(whole, index),
        }
    }

    pub fn parts(&self, old: Value<'c>) -> Vec<Value<'c>> {
        (0..self.ty(old.ty()).member_count() as u32).map(|index| self.part(old, index)).collect()
    }

    /// The stand-in for a value of the type `old`, from its parts.
    pub fn assemble(&self, old: Type<'c>, parts: Vec<Value<'c>>) -> Value<'c> {
        let ty = self.ty(old);
        let whole = self.it.builder.compose(ty, parts.iter().copied());
        if ty != old {
            self.assembled.borrow_mut().insert(whole, parts.into());
        }
        whole
    }

    /// Moves a function's body and uses to a new one, whose parameters stand in for the old ones.
    fn redeclare(&self, old: Value<'c>) -> Result<()> {
        if self.it.builtins.borrow().is_declared(old) {
            return Err(Error::unsupported(format_args!(
                "this instruction as {:?}",
                old.value_type()
            )));
        }
        let new = self.it.module.add_function("", self.ty(old.value_type()));
        for (index, (from, to)) in (0..).zip(old.parameters().zip(new.parameters())) {
            let size = |it: Value<'c>| self.it.module.layout().size(it.ty());
            // A struct's members may move though its size stays.
            if is_kernel(old)
                && from.ty() != to.ty()
                && (from.ty().is_aggregate() || from.ty().is_pointer() || size(from) != size(to))
            {
                return Err(Error::unsupported(format_args!(
                    "a kernel's parameter of type {:?}",
                    from.ty()
                )));
            }
            to.set_name(&from.name());
            if from.ty() == to.ty() || to.ty().is_pointer() {
                new.copy_attributes(old, AttributePlace::Parameter(index));
            }
            if from.ty() == to.ty() {
                from.replace_uses(to);
            } else {
                self.values.borrow_mut().insert(from, to);
            }
        }
        new.succeed(old);
        new.set_convention(old.convention());
        new.copy_attributes(old, AttributePlace::Function);
        if !self.changes(old.value_type().result()) {
            new.copy_attributes(old, AttributePlace::Result);
        }
        new.take_body(old);
        old.replace_uses(new);
        Ok(())
    }

    fn body(&self, function: Value<'c>) -> Result<()> {
        let b = &self.it.builder;
        let (mut replaced, mut phis) = (Vec::new(), Vec::new());
        let touched: Vec<_> =
            function.instructions_in_order().filter(|&it| self.touches(it)).collect();
        b.at_start(function);
        function.parameters().for_each(|parameter| _ = self.value(parameter));
        for old in touched {
            b.in_place_of(old);
            let new = if old.is_phi() {
                phis.push(old);
                b.phi(self.ty(old.ty()), &[])
            } else {
                self.instruction(old).map_err(|error| blame(old, error))?
            };
            if self.changes(old.ty()) {
                self.values.borrow_mut().insert(old, new);
                replaced.push(old);
            } else {
                replace(old, new);
            }
        }
        for old in phis {
            old.incoming()
                .for_each(|(value, from)| self.value(old).add_incoming(self.value(value), from));
        }
        for old in replaced {
            self.values.borrow_mut().remove(&old);
            old.discard();
        }
        self.assembled.borrow_mut().clear();
        remove_unused_parts(function);
        Ok(())
    }

    fn instruction(&self, old: Value<'c>) -> Result<Value<'c>> {
        let (b, operand) = (&self.it.builder, |at| self.value(old.operand(at)));
        let is_intrinsic = old.called_function().is_some_and(|it| it.intrinsic_name().is_some());
        Ok(match old.opcode().expect("it is an instruction") {
            Opcode::Return => b.ret(Some(operand(0))),
            Opcode::Freeze => b.freeze(operand(0)),
            Opcode::Select
                if old.operand(0).ty().is_int()
                    && (old.ty().is_aggregate() || !self.ty(old.ty()).is_aggregate()) =>
            {
                b.select(operand(0), operand(1), operand(2))
            }
            Opcode::ExtractValue => b.extract_path(operand(0), &old.member_path()),
            Opcode::InsertValue => b.insert_path(operand(0), operand(1), &old.member_path()),
            Opcode::Call if !is_intrinsic && !self.calls_builtin(old) => {
                let arguments: Vec<_> = old.arguments().map(|it| self.value(it)).collect();
                let callee = old.called_function().unwrap_or_else(|| {
                    b.cast(Opcode::AddrSpaceCast, self.value(old.callee()), old.callee().ty())
                });
                b.call_pointer(self.ty(old.called_type()), callee, &arguments)
            }
            _ => return (self.rules.instruction)(self, old),
        })
    }
}

/// Most arrays that are assembled are never needed whole, and many of their parts not at all.
fn remove_unused_parts(function: Value<'_>) {
    use Opcode::*;
    for instruction in function.instructions_in_order().collect::<Vec<_>>().into_iter().rev() {
        let is_pure = matches!(
            instruction.opcode(),
            Some(
                InsertValue
                    | ExtractValue
                    | InsertElement
                    | ExtractElement
                    | Select
                    | ICmp
                    | Add
                    | Sub
                    | Mul
                    | And
                    | Or
                    | Xor
                    | Shl
                    | LShr
                    | AShr
                    | Trunc
                    | ZExt
                    | SExt
                    | BitCast
            )
        );
        if is_pure && !instruction.is_used() {
            instruction.erase();
        }
    }
}
