//! Cooperative matrices in code that runs here, spread over the invocations of a sub-group.
//!
//! Each invocation holds a vector. The matrix is counted by rows, and its component `n` is the vector's component
//! `n / size` in the lane `n % size`. Arithmetic on single components is then that of vectors, and a product
//! takes its factors from other lanes by shuffles whose indices fold to constants.

use rustc_hash::FxHashMap;
use spirv::{BuiltIn, CooperativeMatrixLayout, CooperativeMatrixOperands as Operands, Op, Scope};

use super::{is_matrix, reads_components};
use crate::builtin::Operation;
use crate::llvm::{self, Builder, IntPredicate, Opcode, Value};
use crate::model::{EntryPoint, Id, Instruction, Module, Type, TypeId};
use crate::translate::call::{Call, Operand};
use crate::translate::{Body, Output, Types};
use crate::{Error, Limits, Result};

const MOST_COMPONENTS: u64 = 1 << 14;
/// The multiply-adds that one product may take in each lane.
const MOST_TERMS: u64 = 1 << 16;
/// A shorter row is no cheaper to access by itself than in a gather.
const LEAST_RUN: u32 = 8;

#[derive(Clone, Copy)]
struct Shape {
    rows: u32,
    columns: u32,
    /// The size of a sub-group.
    lanes: u32,
}

impl Shape {
    fn of(types: &Types<'_, '_>, ty: TypeId) -> Result<Self> {
        let Type::CooperativeMatrix { scope, rows, columns, .. } = *types.source.ty(ty) else {
            return Err(types.source.unexpected(ty.into(), "a cooperative matrix type"));
        };
        let lanes = types.out.mode.cpu_options().map(|it| it.sub_group_size).filter(|&it| it > 0);
        let lanes = lanes.ok_or_else(|| Error::unsupported("running cooperative matrices"))?;
        if scope != Scope::Subgroup as u32 {
            return Err(Error::unsupported("running a matrix that more than a sub-group shares"));
        }
        let count = u64::from(rows) * u64::from(columns);
        Limits::check("the components of a cooperative matrix", count, MOST_COMPONENTS)?;
        if count == 0 {
            return Err(Error::invalid("the cooperative matrix is empty"));
        }
        Ok(Self { rows, columns, lanes })
    }

    fn count(self) -> u32 {
        self.rows * self.columns
    }

    /// The components of each lane.
    fn length(self) -> u32 {
        self.count().div_ceil(self.lanes)
    }
}

/// The vector that one invocation holds of a matrix.
pub fn llvm_type<'c>(types: &Types<'_, 'c>, ty: TypeId, element: TypeId) -> Result<llvm::Type<'c>> {
    Ok(types.get(element)?.vector(Shape::of(types, ty)?.length()))
}

/// Lanes that a group lacks would take their components with them.
pub fn refuse_short_sub_groups(source: &Module, entry: &EntryPoint, lanes: u32) -> Result<()> {
    if !source.types.iter().any(|record| is_matrix(source, record.id)) {
        return Ok(());
    }
    match source.group_size(entry) {
        Some([x, ..]) if x.is_multiple_of(lanes) => Ok(()),
        size => Err(source.blame(entry.offset, match size {
            Some([x, ..]) => Error::usage(format_args!(
                "cooperative matrices need whole sub-groups, and a group that is {x} long has none of {lanes}"
            )),
            None => Error::unsupported("running cooperative matrices without a fixed group size"),
        })),
    }
}

pub(super) fn filled<'c>(body: &mut Body<'_, 'c>, component: Id, ty: TypeId) -> Result<Value<'c>> {
    let component = body.value(component)?;
    Ok(body.out.builder.splat(component, Shape::of(body.types, ty)?.length()))
}

/// Whether an instruction on matrices differs from the same on vectors.
pub fn takes(source: &Module, instruction: Instruction) -> bool {
    use Op::*;
    match instruction.op {
        CooperativeMatrixLoadKHR | CooperativeMatrixStoreKHR => true,
        CooperativeMatrixMulAddKHR | CooperativeMatrixLengthKHR => true,
        CompositeConstruct | MatrixTimesScalar => reads_components(source, instruction),
        _ => false,
    }
}

pub fn translate<'c>(
    body: &mut Body<'_, 'c>,
    instruction: Instruction,
) -> Result<Option<Value<'c>>> {
    let (types, b) = (body.types, &body.out.builder);
    Ok(Some(match instruction.op {
        Op::CompositeConstruct => filled(body, instruction.id(0), instruction.ty())?,
        Op::MatrixTimesScalar => {
            let factor = filled(body, instruction.id(1), instruction.ty())?;
            let opcode = if factor.ty().scalar().is_float() { Opcode::FMul } else { Opcode::Mul };
            b.binary(opcode, body.value(instruction.id(0))?, factor)
        }
        Op::CooperativeMatrixLengthKHR => {
            let length = Shape::of(types, TypeId(instruction.word(0)))?.length();
            types.get(instruction.ty())?.const_int(length.into())
        }
        Op::CooperativeMatrixLoadKHR => {
            let memory =
                Memory::new(body, instruction.id(0), instruction.ty(), instruction.skip(1))?;
            let components = (0..memory.shape.length()).map(|index| memory.load(index));
            b.compose(types.get(instruction.ty())?, components.collect::<Vec<_>>())
        }
        Op::CooperativeMatrixStoreKHR => {
            let (matrix, ty) =
                (body.value(instruction.id(1))?, body.source.type_of(instruction.id(1)));
            let memory = Memory::new(body, instruction.id(0), ty, instruction.skip(2))?;
            (0..memory.shape.length())
                .for_each(|index| memory.store(index, b.extract(matrix, index)));
            return Ok(None);
        }
        _ => multiply_add(body, instruction)?,
    }))
}

fn lane<'c>(out: &Output<'c>) -> Result<Value<'c>> {
    let lane = Operation::Variable(BuiltIn::SubgroupLocalInvocationId);
    out.call_builtin(&Call::new(lane, Vec::new(), out.context.int(32)))
}

/// Where a matrix lies.
struct Memory<'a, 'c> {
    builder: &'a Builder<'c>,
    shape: Shape,
    element: llvm::Type<'c>,
    base: Value<'c>,
    /// The bytes from one row or column to the next, as an `i32`.
    stride: Value<'c>,
    is_by_rows: bool,
    is_volatile: bool,
    lane: Value<'c>,
}

impl<'a, 'c> Memory<'a, 'c> {
    /// `rest` starts with the layout.
    fn new(body: &mut Body<'a, 'c>, pointer: Id, ty: TypeId, rest: Instruction) -> Result<Self> {
        let (source, out, builder) = (body.source, body.out, &body.out.builder);
        let is_by_rows =
            match CooperativeMatrixLayout::from_u32(source.expect_constant_u32(rest.id(0))?) {
                Some(CooperativeMatrixLayout::RowMajorKHR) => true,
                Some(CooperativeMatrixLayout::ColumnMajorKHR) => false,
                _ => {
                    return Err(Error::unsupported(
                        "a matrix that lies neither by rows nor by columns",
                    ));
                }
            };
        let pointee = source.pointee(source.type_of(pointer));
        let pointee =
            pointee.ok_or_else(|| Error::unsupported("a matrix behind an untyped pointer"))?;
        let (scalar, count) = source.components(pointee);
        let stride = rest.optional(1).ok_or_else(|| Error::invalid("it has no stride"))?;
        let stride = builder.resize_unsigned(body.value(Id(stride))?, out.context.int(32));
        let unit = stride.ty().const_int(source.size_of(scalar) * u64::from(count));
        let asks_volatile =
            rest.optional(2).is_some_and(|mask| mask & spirv::MemoryAccess::VOLATILE.bits() != 0);
        Ok(Self {
            builder,
            shape: Shape::of(body.types, ty)?,
            element: body.types.get(ty)?.element(),
            base: body.value(pointer)?,
            stride: builder.mul(stride, unit),
            is_by_rows,
            is_volatile: asks_volatile || body.is_shared(pointer),
            lane: lane(out)?,
        })
    }

    /// The accesses for one component of each lane: which lanes take part, and their address. A row has one
    /// to itself, since its lanes then read or write side by side.
    fn accesses(&self, index: u32) -> Vec<(Value<'c>, Value<'c>)> {
        let (b, Shape { columns, lanes, .. }) = (self.builder, self.shape);
        let int = |number: u32| b.context.i32(number as i32);
        let (first, end) = (index * lanes, self.shape.count().min((index + 1) * lanes));
        let within = |start: u32, end: u32| match end - start == lanes {
            true => b.context.bool(true),
            false => {
                b.icmp(IntPredicate::ULT, b.sub(self.lane, int(start - first)), int(end - start))
            }
        };
        let long = |value| b.resize_unsigned(value, b.context.int(64));
        let address = |line, along| {
            b.gep(self.element, b.offset(self.base, b.mul(long(line), long(self.stride))), &[along])
        };
        if !self.is_by_rows || columns < LEAST_RUN.min(lanes) {
            let number = b.add(self.lane, int(first));
            let (row, column) = (b.udiv(number, int(columns)), b.urem(number, int(columns)));
            let (line, along) = if self.is_by_rows { (row, column) } else { (column, row) };
            return vec![(within(first, end), address(line, long(along)))];
        }
        let of_row = |row: u32| {
            let along =
                b.add(long(self.lane), b.context.i64(i64::from(first) - i64::from(row * columns)));
            (
                within(first.max(row * columns), end.min((row + 1) * columns)),
                address(int(row), along),
            )
        };
        (first / columns..end.div_ceil(columns)).map(of_row).collect()
    }

    fn load(&self, index: u32) -> Value<'c> {
        self.accesses(index).into_iter().fold(
            self.element.zero(),
            |other, (takes_part, address)| {
                let load = || {
                    let load = self.builder.load(self.element, address);
                    load.set_volatile(self.is_volatile);
                    vec![load]
                };
                self.builder.either(takes_part, load, || vec![other])[0]
            },
        )
    }

    fn store(&self, index: u32, value: Value<'c>) {
        for (takes_part, address) in self.accesses(index) {
            self.builder.when(takes_part, || {
                self.builder.store(value, address).set_volatile(self.is_volatile)
            });
        }
    }
}

/// A factor of a product, with the components that have been fetched from other lanes.
struct Factor<'a, 'c> {
    out: &'a Output<'c>,
    /// In the type of the sums.
    components: Vec<Value<'c>>,
    fetched: FxHashMap<Vec<u32>, Value<'c>>,
}

impl<'c> Factor<'_, 'c> {
    /// Gives each lane the component that `numbers` has for it, which `number` computes.
    fn fetch(
        &mut self,
        numbers: Vec<u32>,
        number: impl FnOnce() -> Value<'c>,
    ) -> Result<Value<'c>> {
        if let Some(&known) = self.fetched.get(&numbers) {
            return Ok(known);
        }
        let (b, lanes) = (&self.out.builder, numbers.len() as u32);
        let int = |number: u32| b.context.i32(number as i32);
        let number =
            if numbers.iter().all(|&it| it == numbers[0]) { int(numbers[0]) } else { number() };
        let is_own = (0..).zip(&numbers).all(|(lane, it)| it % lanes == lane);
        let mut indices: Vec<_> = numbers.iter().map(|it| it / lanes).collect();
        indices.sort_unstable();
        indices.dedup();
        let mut result = None;
        for index in indices {
            let mut value = self.components[index as usize];
            if !is_own {
                value = self.shuffle(value, b.urem(number, int(lanes)))?;
            }
            let is_there = || b.icmp(IntPredicate::EQ, b.udiv(number, int(lanes)), int(index));
            result = Some(result.map_or(value, |other| b.select(is_there(), value, other)));
        }
        Ok(*self.fetched.entry(numbers).or_insert(result.expect("a sub-group has lanes")))
    }

    fn shuffle(&self, value: Value<'c>, lane: Value<'c>) -> Result<Value<'c>> {
        let scope = Operand::literal(self.out.context, Scope::Subgroup as u32);
        let operands = vec![scope, Operand::int(value), Operand::int(lane)];
        self.out.call_builtin(&Call::new(
            Operation::Core(Op::GroupNonUniformShuffle),
            operands,
            value.ty(),
        ))
    }
}

/// `A × B + C`. Halves are summed as floats, which is faster here and as exact.
fn multiply_add<'c>(body: &mut Body<'_, 'c>, instruction: Instruction) -> Result<Value<'c>> {
    let (out, b, types) = (body.out, &body.out.builder, body.types);
    let shape = |at| Shape::of(types, body.source.type_of(instruction.id(at)));
    let (left, right, sums) = (shape(0)?, shape(1)?, Shape::of(types, instruction.ty())?);
    let (depth, size) = (left.columns, |it: Shape| (it.rows, it.columns));
    if (left.rows, right.rows, right.columns) != (sums.rows, depth, sums.columns)
        || size(shape(2)?) != size(sums)
    {
        return Err(Error::invalid("the sizes of the matrices do not fit together"));
    }
    Limits::check(
        "the terms of a cooperative product",
        u64::from(sums.length()) * u64::from(depth),
        MOST_TERMS,
    )?;
    out.expansion.spend(u64::from(sums.length() * depth))?;

    let (result, flags) = (
        types.get(instruction.ty())?,
        Operands::from_bits_retain(instruction.optional(3).unwrap_or(0)),
    );
    let is_float = result.scalar().is_float();
    let sum_type =
        if is_float && result.bits() == Some(16) { b.context.float(32) } else { result.scalar() };
    let mut components = |at, sign| {
        let matrix = body.value(instruction.id(at))?;
        let wide = convert(b, matrix, sum_type.shaped_like(matrix.ty()), flags.contains(sign))?;
        Ok::<_, Error>(
            (0..wide.ty().member_count() as u32)
                .map(|index| b.extract(wide, index))
                .collect::<Vec<_>>(),
        )
    };
    let lane = lane(out)?;
    let factor = |components| Factor { out, components, fetched: FxHashMap::default() };
    let mut left = factor(components(0, Operands::MATRIX_A_SIGNED_COMPONENTS_KHR)?);
    let mut right = factor(components(1, Operands::MATRIX_B_SIGNED_COMPONENTS_KHR)?);
    let mut totals = components(2, Operands::MATRIX_C_SIGNED_COMPONENTS_KHR)?;

    let saturates = !is_float && flags.contains(Operands::SATURATING_ACCUMULATION_KHR);
    let int = |number: u32| b.context.i32(number as i32);
    for (index, total) in (0..).zip(&mut totals) {
        // Lanes past the end of the matrix start it again.
        let numbers = || (0..sums.lanes).map(|lane| (index * sums.lanes + lane) % sums.count());
        let number = b.urem(b.add(lane, int(index * sums.lanes)), int(sums.count()));
        let (row, column) = (b.udiv(number, int(sums.columns)), b.urem(number, int(sums.columns)));
        let mut sum = if saturates { sum_type.zero() } else { *total };
        for k in 0..depth {
            let in_row = numbers().map(|it| it / sums.columns * depth + k).collect();
            let in_column = numbers().map(|it| k * sums.columns + it % sums.columns).collect();
            let x = left.fetch(in_row, || b.add(b.mul(row, int(depth)), int(k)))?;
            let y = right.fetch(in_column, || b.add(column, int(k * sums.columns)))?;
            sum = if is_float {
                b.apply("llvm.fmuladd", &[x, y, sum])
            } else {
                b.add(b.mul(x, y), sum)
            };
        }
        let is_signed = flags.contains(Operands::MATRIX_RESULT_SIGNED_COMPONENTS_KHR);
        let add = if is_signed { "llvm.sadd.sat" } else { "llvm.uadd.sat" };
        *total = if saturates { b.apply(add, &[sum, *total]) } else { sum };
    }
    convert(b, b.compose(sum_type.shaped_like(result), totals), result, false)
}

fn convert<'c>(
    b: &Builder<'c>,
    value: Value<'c>,
    to: llvm::Type<'c>,
    is_signed: bool,
) -> Result<Value<'c>> {
    Ok(match (value.ty().scalar().is_float(), to.scalar().is_float()) {
        (false, false) => b.resize(value, to, is_signed),
        (true, true) if value.ty().bits() < to.bits() => b.cast(Opcode::FPExt, value, to),
        (true, true) => b.cast(Opcode::FPTrunc, value, to),
        _ => {
            return Err(Error::unsupported("a product of matrices that mixes floats and integers"));
        }
    })
}
