//! Calls of built-ins, by any of their names, become calls that each stand for one instruction.

use rspirv::grammar::{OperandKind, OperandQuantifier};
use spirv::{AccessQualifier, Op, OpenclStd100Op};

use super::{Legalizer, atomics, builtin_variables};
use crate::builtin::decode::{Host, Instruction, Operand, Symbol};
use crate::builtin::{Form, Handle, Operation};
use crate::llvm::{AttributePlace, Builder, Opcode, Type, TypeKind, Value};
use crate::write::builtin_calls::{Meaning, OperandForm};
use crate::write::referents::Referent;
use crate::write::target::is_legal_leaf;
use crate::{Error, Result};

pub(super) fn decode(it: &Legalizer) -> Result<()> {
    let is_wanted = |opcode, call: Value<'_>| opcode == Opcode::Call && !is_spelled_out(it, call);
    it.rewrite(is_wanted, |call| match decode_call(it, call)? {
        Some(value) => Ok(value),
        None => check_plain_call(call).map(|()| call),
    })
}

fn decode_call<'c>(it: &Legalizer<'_, 'c>, call: Value<'c>) -> Result<Option<Value<'c>>> {
    let Some(callee) = call.called_function().filter(|callee| callee.is_declaration()) else {
        return Ok(None);
    };
    let (name, mut arguments) = (callee.name(), call.arguments().collect::<Vec<_>>());
    let symbol = Symbol::new(&name);
    // C++ returns a struct, such as a sum with its carry, through a first argument.
    let returned = callee.attribute(AttributePlace::Parameter(0), "sret");
    let returned = returned.filter(|_| symbol.is_spirv_name() && !name.contains("NDRange"));
    let place = returned.map(|_| arguments.remove(0));
    let result = returned.map_or(call.ty(), |attribute| attribute.ty());

    if symbol.is_spirv_name() {
        unwrap_numbers(it, callee, place.is_some().into(), &mut arguments);
    }
    let result = wrapped_number(result).filter(|_| place.is_some()).unwrap_or(result);

    let site =
        Site { it, builder: &it.builder, symbol: &symbol, arguments: &arguments, call: Some(call) };
    let Some(value) = symbol.decode(&site, &arguments, result).transpose()? else {
        return Ok(None);
    };
    if !result.is_void() && value.ty() != result {
        return Err(Error::invalid(format_args!("this built-in gives {:?}", value.ty())));
    }
    Ok(Some(place.map_or(value, |place| it.builder.store(value, place))))
}

/// The number in a struct that has nothing else, such as SYCL's `half`.
fn wrapped_number(ty: Type<'_>) -> Option<Type<'_>> {
    let is_wrapper = ty.kind() == TypeKind::Struct && ty.member_count() == 1;
    is_wrapper.then(|| ty.member(0)).filter(|member| member.bits().is_some())
}

/// Loads each such number that is passed as a copy. The arguments are those from the parameter `first` on.
fn unwrap_numbers<'c>(
    it: &Legalizer<'_, 'c>,
    callee: Value<'c>,
    first: u32,
    arguments: &mut [Value<'c>],
) {
    for (index, argument) in (first..).zip(arguments).filter(|(_, it)| it.ty().is_pointer()) {
        let copied = callee.attribute(AttributePlace::Parameter(index), "byval");
        if let Some(number) = copied.and_then(|attribute| wrapped_number(attribute.ty())) {
            *argument = it.builder.load(number, *argument);
        }
    }
}

fn is_spelled_out(it: &Legalizer, call: Value<'_>) -> bool {
    let callee = call.callee();
    callee.is_function()
        && (callee.intrinsic_name().is_some() || it.builtins.borrow().is_declared(callee))
}

fn check_plain_call(call: Value<'_>) -> Result<()> {
    let callee = call.callee();
    if call.called_type().is_variadic() {
        Err(Error::unsupported("calling a variadic function"))
    } else if callee.is_function() && callee.value_type() != call.called_type() {
        Err(Error::unsupported("calling a function as one of another type"))
    } else if callee.is_function() && callee.name().starts_with("llvm.") {
        Err(Error::unsupported(format_args!("the intrinsic {}", callee.name())))
    } else if callee.is_function() && callee.is_declaration() && callee.name() == "__cxa_atexit" {
        let what = "a destructor at program scope, which -fno-c++-static-destructors leaves out,";
        Err(Error::unsupported(what))
    } else {
        Ok(())
    }
}

/// Writes an instruction that no call of the user's stands for.
pub(super) fn call<'c>(
    it: &Legalizer<'_, 'c>,
    builder: &Builder<'c>,
    operation: Operation,
    operands: &[Value<'c>],
    result: Type<'c>,
) -> Result<Value<'c>> {
    let operands = operands.iter().copied().map(Operand::Value).collect();
    write(it, builder, Instruction { operation, operands, result, rounding: None, saturate: false })
}

pub(super) fn write<'c>(
    it: &Legalizer<'_, 'c>,
    builder: &Builder<'c>,
    instruction: Instruction<'c>,
) -> Result<Value<'c>> {
    Site { it, builder, symbol: &Symbol::new(""), arguments: &[], call: None }
        .spell_out(&instruction)
}

/// A call that is being decoded.
struct Site<'a, 'c> {
    it: &'a Legalizer<'a, 'c>,
    builder: &'a Builder<'c>,
    symbol: &'a Symbol<'a>,
    arguments: &'a [Value<'c>],
    call: Option<Value<'c>>,
}

impl<'c> Host<'c> for Site<'_, 'c> {
    fn builder(&self) -> &Builder<'c> {
        self.builder
    }

    fn write(&self, instruction: Instruction<'c>) -> Result<Value<'c>> {
        let values =
            || instruction.operands.iter().map(|&it| self.value(it)).collect::<Result<Vec<_>>>();
        match instruction.operation {
            Operation::Variable(variable) => {
                builtin_variables::query(self.it, variable, values()?.pop(), instruction.result)
            }
            Operation::Core(op @ (Op::AtomicFAddEXT | Op::AtomicFMinEXT | Op::AtomicFMaxEXT))
                if let &[pointer, scope, semantics, value] = &values()?[..]
                    && pointer.ty().is_pointer()
                    && value.ty().is_float() =>
            {
                atomics::update_float(self.it, op, [pointer, scope, semantics, value])
            }
            _ => self.spell_out(&instruction),
        }
    }

    fn store_if(&self, condition: Value<'c>, value: Value<'c>, pointer: Value<'c>) -> Result<()> {
        self.it.store_if(condition, value, pointer, self.it.module.layout().alignment(value.ty()))
    }
}

impl<'c> Site<'_, 'c> {
    fn value(&self, operand: Operand<'c>) -> Result<Value<'c>> {
        match operand {
            Operand::Argument(index) => Ok(self.arguments[index]),
            Operand::Value(value) => Ok(value),
            Operand::SampledImage => self.spell_out(&Instruction {
                operation: Operation::Core(Op::SampledImage),
                operands: vec![Operand::Argument(0), Operand::Argument(1)],
                result: self.sampled_image_type()?,
                rounding: None,
                saturate: false,
            }),
        }
    }

    /// Of the image that is the first argument.
    fn sampled_image_type(&self) -> Result<Type<'c>> {
        let declared =
            || Some(Handle::of_parameter(self.symbol.parameter(0)?)?.ty(self.it.context));
        let image =
            self.arguments.first().map(|it| it.ty()).filter(|ty| ty.is_opaque()).or_else(declared);
        let image = image.and_then(Type::as_target_type);
        let image = image.ok_or_else(|| Error::invalid("the first argument is no image"))?;
        let name = image.name.replace("Image", "SampledImage");
        Ok(self.it.context.target_type(&name, &image.types, &image.integers))
    }

    fn spell_out(&self, instruction: &Instruction<'c>) -> Result<Value<'c>> {
        let &Instruction { operation, result, rounding, saturate, .. } = instruction;
        let values: Vec<_> =
            instruction.operands.iter().map(|&it| self.value(it)).collect::<Result<_>>()?;
        let types: Vec<_> = values.iter().map(|value| value.ty()).collect();
        if let Some(ty) =
            types.iter().chain([&result]).find(|ty| !ty.is_aggregate() && !is_legal_leaf(**ty))
        {
            return Err(Error::unsupported(format_args!("{operation} on {ty:?}")));
        }
        let is_brain_float = |ty: &Type<'_>| ty.scalar().is_brain_float();
        if matches!(operation, Operation::OpenCl(_))
            && types.iter().chain([&result]).any(is_brain_float)
        {
            return Err(Error::unsupported("computing with bfloat"));
        }
        let mut operands = Vec::new();
        for (index, kind) in operand_kinds(operation, values.len())?.into_iter().enumerate() {
            operands.push(match kind {
                OperandKind::IdRef if types[index].is_pointer() => {
                    let referent = self.referent(instruction, &types, index);
                    if referent.is_none() && counts_in_pointees(operation) {
                        return Err(Error::unsupported(format_args!(
                            "{operation} on an unknown type"
                        )));
                    }
                    OperandForm::Id(referent)
                }
                OperandKind::IdRef | OperandKind::IdScope | OperandKind::IdMemorySemantics => {
                    OperandForm::Id(None)
                }
                _ if values[index].as_unsigned().is_some() => OperandForm::Literal(kind),
                _ => {
                    return Err(Error::unsupported(format_args!("a {kind:?} that is no constant")));
                }
            });
        }
        let referent = if result.is_pointer() { self.result_referent(operation)? } else { None };
        let meaning = Meaning { operation, operands, result: referent, rounding, saturate };
        let ty = result.function(&types, false);
        let function = self.it.builtins.borrow_mut().declare(self.it.module, meaning, ty);
        let value = self.builder.call(function, &values);
        self.call.inspect(|call| value.add_fast_math(call.fast_math()));
        Ok(value)
    }

    /// What the pointer that is operand `index` must stand for, by the instruction or else by the symbol.
    fn referent(
        &self,
        instruction: &Instruction<'c>,
        types: &[Type<'c>],
        index: usize,
    ) -> Option<Referent<'c>> {
        let context = self.it.context;
        let declared = match instruction.operands[index] {
            Operand::Argument(at) => self.symbol.parameter(at),
            _ => None,
        };
        let handle = declared
            .and_then(Handle::of_parameter)
            .or(implied_handle(instruction.operation, index));
        if let Some(handle) = handle {
            return Some(Referent::Handle(handle.ty(context)));
        }
        let implied = self.implied_pointee(instruction, types, index);
        implied.or_else(|| declared?.pointee()?.number_type(context)).map(Referent::Data)
    }

    fn implied_pointee(
        &self,
        instruction: &Instruction<'c>,
        types: &[Type<'c>],
        index: usize,
    ) -> Option<Type<'c>> {
        use OpenclStd100Op::*;
        let (context, result) = (self.it.context, instruction.result);
        let form = instruction.operation.row().map(|row| row.form);
        Some(match instruction.operation {
            Operation::OpenCl(fract | modf | sincos) => result,
            Operation::OpenCl(frexp | lgamma_r | remquo) => context.int(32).shaped_like(result),
            Operation::OpenCl(vloadn) | Operation::Core(Op::SubgroupBlockReadINTEL) => {
                result.scalar()
            }
            Operation::OpenCl(vstoren) => types[0].scalar(),
            Operation::Core(Op::SubgroupBlockWriteINTEL) => types.get(1)?.scalar(),
            _ if form == Some(Form::VectorData) => context.float(16),
            Operation::Core(Op::AtomicFlagTestAndSet | Op::AtomicFlagClear) => context.int(32),
            Operation::Core(Op::AtomicStore) if index == 0 => *types.last()?,
            _ if matches!(form, Some(Form::Atomic(_))) && index == 0 => result,
            Operation::Core(Op::GroupWaitEvents) => Handle::EVENT.ty(context),
            Operation::Core(Op::EnqueueMarker) => Handle::DEVICE_EVENT.ty(context),
            Operation::Core(Op::EnqueueKernel) if matches!(index, 4 | 5) => {
                Handle::DEVICE_EVENT.ty(context)
            }
            Operation::Core(Op::EnqueueKernel) if index == 7 => context.int(8),
            Operation::OpenCl(printf) | Operation::Core(Op::GenericCastToPtrExplicit) => {
                context.int(8)
            }
            _ if matches!(form, Some(Form::Atomic(_))) => context.int(8),
            _ => return None,
        })
        .filter(|ty| !ty.is_void())
    }

    fn result_referent(&self, operation: Operation) -> Result<Option<Referent<'c>>> {
        use Op::*;
        let Operation::Core(op) = operation else { return Ok(None) };
        let handle = match op {
            SampledImage => return self.sampled_image_type().map(|ty| Some(Referent::Handle(ty))),
            ConstantSampler => Handle::SAMPLER,
            GroupAsyncCopy | UntypedGroupAsyncCopyKHR => Handle::EVENT,
            CreateUserEvent => Handle::DEVICE_EVENT,
            GetDefaultQueue => Handle::QUEUE,
            ReserveReadPipePackets
            | ReserveWritePipePackets
            | GroupReserveReadPipePackets
            | GroupReserveWritePipePackets => Handle::RESERVATION,
            _ => return Ok(None),
        };
        Ok(Some(Referent::Handle(handle.ty(self.it.context))))
    }
}

/// Whether an instruction's counts and strides are in what its pointers point at.
fn counts_in_pointees(operation: Operation) -> bool {
    use Op::{CooperativeMatrixLoadKHR, CooperativeMatrixStoreKHR, GroupAsyncCopy};
    matches!(
        operation,
        Operation::Core(GroupAsyncCopy | CooperativeMatrixLoadKHR | CooperativeMatrixStoreKHR)
    )
}

/// The handles among the operands of the instructions that clang calls without a mangled name.
#[rustfmt::skip]
fn implied_handle(operation: Operation, index: usize) -> Option<Handle> {
    use AccessQualifier::{ReadOnly, WriteOnly};
    use Op::*;
    let Operation::Core(op) = operation else { return None };
    Some(match (op, index) {
        (ReadPipe | ReservedReadPipe | ReserveReadPipePackets | CommitReadPipe, 0)
        | (GroupReserveReadPipePackets | GroupCommitReadPipe, 1) => Handle::pipe(ReadOnly),
        (WritePipe | ReservedWritePipe | ReserveWritePipePackets | CommitWritePipe, 0)
        | (GroupReserveWritePipePackets | GroupCommitWritePipe, 1) => Handle::pipe(WriteOnly),
        (ReservedReadPipe | ReservedWritePipe | CommitReadPipe | CommitWritePipe, 1)
        | (GroupCommitReadPipe | GroupCommitWritePipe, 2) => Handle::RESERVATION,
        (EnqueueKernel, 0) => Handle::QUEUE,
        _ => return None,
    })
}

/// What the grammar makes of each of `count` operands.
fn operand_kinds(operation: Operation, count: usize) -> Result<Vec<OperandKind>> {
    let wrong_count = || Error::invalid(format_args!("{operation} cannot take {count} operands"));
    // This function takes the constant's id and its default.
    if operation == Operation::Core(Op::SpecConstant) {
        let kinds = vec![OperandKind::LiteralInteger, OperandKind::IdRef];
        return (count == 2).then_some(kinds).ok_or_else(wrong_count);
    }
    let expected = operation.operands();
    let least = expected.iter().filter(|it| it.quantifier == OperandQuantifier::One).count();
    let mut kinds: Vec<_> = expected.iter().map(|it| it.kind).take(count).collect();
    let more = match expected.last() {
        Some(last) if last.quantifier == OperandQuantifier::ZeroOrMore => Some(last.kind),
        Some(last) if last.kind == OperandKind::ImageOperands => Some(OperandKind::IdRef),
        Some(last) if last.kind == OperandKind::MemoryAccess => Some(OperandKind::LiteralInteger),
        _ => None,
    };
    more.inspect(|&kind| kinds.resize(count, kind));
    if count < least || kinds.len() != count {
        return Err(wrong_count());
    }
    Ok(kinds)
}
