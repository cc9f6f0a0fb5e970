//! The typed functions around a work-group function, which do what the JIT's runtime would.

use std::mem::offset_of;

use super::header::{self, Declaration};
use crate::abi::{
    Interface, Launch, MAX_GROUP_ITEMS, ParameterKind, SCRATCH_ALIGNMENT, Scalar, Signature,
};
use crate::llvm::{Builder, IntPredicate, Module, Type, Value};
use crate::lower::VARIABLES_SYMBOL;
use crate::{Error, Result};

pub(super) const SUFFIXES: &[&str] = &["_groups", "_count"];
pub(super) const BOUNDS: [&str; 6] = ["x1", "x2", "y1", "y2", "z1", "z2"];
const BAD_RANGE: i32 = 2;
const NO_MEMORY: i32 = 3;
/// The work-items along x in a group whose size nobody gave.
const DEFAULT_GROUP: u64 = 64;

/// How a function is told its range.
#[derive(Clone, Copy)]
pub(super) enum Range {
    /// As a pointer to a `spirl_range`.
    Record,
    /// As [`BOUNDS`].
    Bounds,
}

/// A parameter of a typed function.
#[derive(Clone)]
pub(super) struct Typed<'c> {
    pub ty: Type<'c>,
    pub c_type: String,
    pub name: String,
}

impl<'c> Typed<'c> {
    pub fn new(ty: Type<'c>, c_type: impl Into<String>, name: impl Into<String>) -> Self {
        Self { ty, c_type: c_type.into(), name: name.into() }
    }

    pub fn count(module: &Module<'c>, name: impl Into<String>) -> Self {
        Self::new(module.context.int(64), "uint64_t", name)
    }
}

/// Starts a function that returns an integer, and describes it for C.
pub(super) fn start<'c>(
    builder: &Builder<'c>,
    module: &Module<'c>,
    name: &str,
    bits: u32,
    parameters: &[Typed<'c>],
) -> (Vec<Value<'c>>, Declaration) {
    let types: Vec<_> = parameters.iter().map(|it| it.ty).collect();
    let function = module.add_function(name, module.context.int(bits).function(&types, false));
    builder.at_end(module.context.append_block(function, ""));
    let parameters = parameters.iter().map(|it| (it.c_type.clone(), it.name.clone())).collect();
    (
        function.parameters().collect(),
        Declaration { result: format!("uint{bits}_t"), name: name.into(), parameters },
    )
}

/// Runs `work` with aligned memory from the heap, and gives its status.
pub(super) fn with_memory<'c>(
    builder: &Builder<'c>,
    module: &Module<'c>,
    bytes: Value<'c>,
    work: impl FnOnce(Value<'c>) -> Value<'c>,
) -> Value<'c> {
    let (context, pointer) = (module.context, module.context.pointer(0));
    if bytes.is_zero() {
        return work(pointer.zero());
    }
    let declare = |name, ty| module.function(name).unwrap_or_else(|| module.add_function(name, ty));
    let allocate = declare("aligned_alloc", pointer.function(&[context.int(64); 2], false));
    let memory =
        builder.call(allocate, &[context.i64(SCRATCH_ALIGNMENT as i64), aligned(builder, bytes)]);
    let run = || {
        let status = work(memory);
        builder.call(declare("free", context.void().function(&[pointer], false)), &[memory]);
        vec![status]
    };
    builder.either(builder.icmp(IntPredicate::NE, memory, pointer.zero()), run, || {
        vec![context.i32(NO_MEMORY)]
    })[0]
}

fn aligned<'c>(builder: &Builder<'c>, bytes: Value<'c>) -> Value<'c> {
    let low_bits = bytes.ty().const_int(SCRATCH_ALIGNMENT - 1);
    builder.and(builder.add(bytes, low_bits), builder.not(low_bits))
}

pub(super) struct Launcher {
    symbol: String,
    pub signature: Signature,
    interface: Interface,
    /// The group size that a range must have, if it names one.
    required: Option<[u64; 3]>,
    is_shader: bool,
}

/// A range as numbers, by axis.
pub(super) struct Grid<'c> {
    pub dimensions: Value<'c>,
    pub offset: [Value<'c>; 3],
    pub size: [Value<'c>; 3],
    /// 0 where the caller leaves it open.
    pub group_size: [Value<'c>; 3],
    pub is_valid: Value<'c>,
}

impl<'c> Grid<'c> {
    pub fn between(builder: &Builder<'c>, bounds: &[Value<'c>]) -> Self {
        let context = builder.context;
        let ordered = bounds.chunks(2).map(|it| builder.icmp(IntPredicate::ULE, it[0], it[1]));
        Self {
            is_valid: ordered.fold(context.bool(true), |all, it| builder.and(all, it)),
            dimensions: context.i32(3),
            offset: [0, 2, 4].map(|at| bounds[at]),
            size: [0, 2, 4].map(|at| builder.sub(bounds[at + 1], bounds[at])),
            group_size: [context.i64(0); 3],
        }
    }

    fn read(builder: &Builder<'c>, record: Value<'c>) -> Self {
        let (context, wide) = (builder.context, builder.context.int(64));
        let dimensions = builder.load(context.int(32), record);
        let field = |first: i64, unused| {
            [0, 1, 2].map(|axis| {
                let given =
                    builder.load(wide, builder.offset(record, context.i64(first + 8 * axis)));
                builder.select(
                    builder.icmp(IntPredicate::UGT, dimensions, context.i32(axis as i32)),
                    given,
                    context.i64(unused),
                )
            })
        };
        let is_valid = builder.icmp(
            IntPredicate::ULT,
            builder.sub(dimensions, context.i32(1)),
            context.i32(3),
        );
        Self {
            dimensions,
            size: field(8, 1),
            group_size: field(32, 0),
            offset: field(56, 0),
            is_valid,
        }
    }
}

impl Launcher {
    pub fn new(
        symbol: String,
        signature: Signature,
        interface: Interface,
        required: Option<[u64; 3]>,
        is_shader: bool,
    ) -> Result<Self> {
        use ParameterKind::{Buffer, Local, Value};
        match signature.parameters.iter().find(|it| !matches!(it.kind, Buffer | Local | Value)) {
            Some(other) => {
                Err(Error::unsupported(format_args!("compiling ahead of time with {other}")))
            }
            None => Ok(Self { symbol, signature, interface, required, is_shader }),
        }
    }

    /// What C passes for each of the kernel's parameters: a shader's buffer comes with its size, local
    /// memory is a size, and a vector or a struct is passed by address.
    pub fn parameters<'c>(&self, module: &Module<'c>) -> Vec<Vec<Typed<'c>>> {
        let (context, pointer) = (module.context, module.context.pointer(0));
        let of = |it: &crate::abi::Parameter| {
            let bytes = || Typed::count(module, format!("{}_bytes", it.name));
            let typed = |ty, c_type: String| Typed::new(ty, c_type, it.name.clone());
            match (it.kind, it.element.filter(|_| it.components == Some(1))) {
                (ParameterKind::Local, _) => vec![bytes()],
                (ParameterKind::Value, Some(scalar @ Scalar::Float(32 | 64))) => {
                    vec![typed(context.float(scalar.bits()), header::number(scalar))]
                }
                (ParameterKind::Value, Some(scalar)) => {
                    vec![typed(context.int(scalar.bits()), header::number(scalar))]
                }
                (ParameterKind::Value, None) => {
                    vec![typed(pointer, format!("const {}", header::pointer(it.element)))]
                }
                _ => [typed(pointer, header::pointer(it.element))]
                    .into_iter()
                    .chain(self.is_shader.then(bytes))
                    .collect(),
            }
        };
        self.signature.parameters.iter().map(of).collect()
    }

    /// Defines `NAME_count`, `NAME_groups` and `NAME`.
    pub fn define<'c>(&self, module: &Module<'c>, name: &str, range: Range) -> [Declaration; 3] {
        let (context, builder) = (module.context, &Builder::new(module.context));
        let head = match range {
            Range::Record => vec![Typed::new(context.pointer(0), "const spirl_range *", "range")],
            Range::Bounds => BOUNDS.map(|name| Typed::count(module, name)).to_vec(),
        };
        let grid = |values: &[Value<'c>]| match range {
            Range::Record => self.settle(builder, Grid::read(builder, values[0])),
            Range::Bounds => self.settle(builder, Grid::between(builder, &values[..BOUNDS.len()])),
        };
        let (shares, own) = (
            ["first_group", "end_group"].map(|it| Typed::count(module, it)),
            self.parameters(module).concat(),
        );

        let (values, count) = start(builder, module, &format!("{name}_count"), 64, &head);
        let settled = grid(&values);
        builder.ret(Some(builder.select(
            settled.is_valid,
            groups(builder, &settled).1,
            context.i64(0),
        )));

        let (values, some) = start(
            builder,
            module,
            &format!("{name}_groups"),
            32,
            &[&head, &shares[..], &own].concat(),
        );
        let (share, arguments) = values[head.len()..].split_at(2);
        builder.ret(Some(self.launch(
            builder,
            module,
            &grid(&values),
            [share[0], share[1]],
            arguments,
        )));

        let callee = builder.block().function();
        let (mut values, whole) = start(builder, module, name, 32, &[&head[..], &own].concat());
        values.splice(head.len()..head.len(), [context.i64(0), context.i64(-1)]);
        builder.ret(Some(builder.call(callee, &values)));
        [whole, count, some]
    }

    /// Decides the group size, and whether the range can run.
    pub fn settle<'c>(&self, builder: &Builder<'c>, grid: Grid<'c>) -> Grid<'c> {
        let number = |value: u64| builder.context.i64(value as i64);
        let mut checks = vec![grid.is_valid];
        let group_size = [0, 1, 2].map(|axis| {
            let (given, size) = (grid.group_size[axis], grid.size[axis]);
            let is_open = builder.icmp(IntPredicate::EQ, given, number(0));
            let agrees = |it: [u64; 3]| {
                builder.or(is_open, builder.icmp(IntPredicate::EQ, given, number(it[axis])))
            };
            checks.extend(self.required.map(agrees));
            checks.push(builder.icmp(IntPredicate::ULE, given, number(MAX_GROUP_ITEMS)));
            checks.push(builder.icmp(IntPredicate::ULE, size, builder.not(grid.offset[axis])));
            let whole = |it: [u64; 3]| {
                builder.icmp(IntPredicate::EQ, builder.urem(size, number(it[axis])), number(0))
            };
            checks.extend(self.required.filter(|_| self.is_shader).map(whole));
            let open = number(if axis == 0 { DEFAULT_GROUP } else { 1 });
            self.interface
                .group_size
                .map_or_else(|| builder.select(is_open, open, given), |it| number(it[axis]))
        });
        let items = builder.mul(builder.mul(group_size[0], group_size[1]), group_size[2]);
        checks.push(builder.icmp(IntPredicate::ULE, items, number(MAX_GROUP_ITEMS)));
        Grid {
            group_size,
            is_valid: checks
                .into_iter()
                .fold(builder.context.bool(true), |all, it| builder.and(all, it)),
            ..grid
        }
    }

    /// Runs some groups of a settled grid, and gives the status.
    pub fn launch<'c>(
        &self,
        builder: &Builder<'c>,
        module: &Module<'c>,
        grid: &Grid<'c>,
        [first, end]: [Value<'c>; 2],
        arguments: &[Value<'c>],
    ) -> Value<'c> {
        let context = module.context;
        let [block, record] = [self.signature.bytes, size_of::<Launch>() as u64].map(|bytes| {
            let memory = builder.alloca(context.int(8).array(bytes));
            memory.set_alignment(SCRATCH_ALIGNMENT as u32);
            memory
        });
        let run = || {
            let (counts, total) = groups(builder, grid);
            describe(builder, module, record, grid, counts);
            let bytes =
                self.pack(builder, module, block, arguments, self.scratch_bytes(builder, grid));
            let (callee, end) = (
                module.function(&self.symbol).expect("it is linked"),
                builder.apply("llvm.umin", &[end, total]),
            );
            vec![with_memory(builder, module, bytes, |scratch| {
                builder.call(callee, &[block, record, scratch, first, end])
            })]
        };
        builder.either(grid.is_valid, run, || vec![context.i32(BAD_RANGE)])[0]
    }

    /// [`Interface::scratch_bytes`], as code.
    fn scratch_bytes<'c>(&self, builder: &Builder<'c>, grid: &Grid<'c>) -> Value<'c> {
        let (number, [x, y, z]) = (|value: u64| builder.context.i64(value as i64), grid.group_size);
        let Interface { fixed_scratch, scratch_per_sub_group, sub_group_size, .. } = self.interface;
        if scratch_per_sub_group == 0 {
            return number(fixed_scratch);
        }
        let sub_groups =
            builder.mul(builder.mul(divide_up(builder, x, number(sub_group_size.into())), y), z);
        builder.add(number(fixed_scratch), builder.mul(sub_groups, number(scratch_per_sub_group)))
    }

    /// Fills the argument block, and gives the size of the scratch memory with the local arguments.
    fn pack<'c>(
        &self,
        builder: &Builder<'c>,
        module: &Module<'c>,
        block: Value<'c>,
        arguments: &[Value<'c>],
        mut scratch: Value<'c>,
    ) -> Value<'c> {
        let (context, mut rest) = (module.context, arguments);
        for (parameter, typed) in self.signature.parameters.iter().zip(self.parameters(module)) {
            let given;
            (given, rest) = rest.split_at(typed.len());
            let at =
                |extra: u64| builder.offset(block, context.i64((parameter.offset + extra) as i64));
            let words = match parameter.kind {
                ParameterKind::Value if given[0].ty().is_pointer() => {
                    // A vector of three has no fourth component in the caller's memory.
                    let packed = parameter
                        .components
                        .zip(parameter.element)
                        .map(|(count, it)| u64::from(count * it.bits() / 8));
                    builder.copy(
                        at(0),
                        given[0],
                        context.i64(packed.unwrap_or(parameter.bytes) as i64),
                        1,
                    );
                    continue;
                }
                ParameterKind::Local => {
                    let (start, most) = (aligned(builder, scratch), context.i64(1 << 48));
                    scratch = builder.add(start, builder.apply("llvm.umin", &[given[0], most]));
                    vec![start, given[0]]
                }
                _ => given.to_vec(),
            };
            (0..)
                .step_by(8)
                .zip(words)
                .for_each(|(extra, word)| _ = builder.store(word, at(extra)));
        }
        scratch
    }
}

fn divide_up<'c>(builder: &Builder<'c>, dividend: Value<'c>, divisor: Value<'c>) -> Value<'c> {
    let has_rest =
        builder.icmp(IntPredicate::NE, builder.urem(dividend, divisor), dividend.ty().zero());
    builder.add(builder.udiv(dividend, divisor), builder.resize(has_rest, dividend.ty(), false))
}

/// The groups along each axis, and in all.
fn groups<'c>(builder: &Builder<'c>, grid: &Grid<'c>) -> ([Value<'c>; 3], Value<'c>) {
    let counts = [0, 1, 2].map(|axis| divide_up(builder, grid.size[axis], grid.group_size[axis]));
    (counts, builder.mul(builder.mul(counts[0], counts[1]), counts[2]))
}

/// Fills a [`Launch`], but for what only `printf` and checked code read.
fn describe<'c>(
    builder: &Builder<'c>,
    module: &Module<'c>,
    record: Value<'c>,
    grid: &Grid<'c>,
    counts: [Value<'c>; 3],
) {
    let context = module.context;
    let variables = module
        .global(VARIABLES_SYMBOL)
        .filter(|it| !it.is_declaration())
        .unwrap_or(context.pointer(0).zero());
    let fields: [(usize, &[Value<'c>]); 7] = [
        (offset_of!(Launch, size), &[context.i32(size_of::<Launch>() as i32)]),
        (offset_of!(Launch, dimensions), &[grid.dimensions]),
        (offset_of!(Launch, global_offset), &grid.offset),
        (offset_of!(Launch, global_size), &grid.size),
        (offset_of!(Launch, group_size), &grid.group_size),
        (offset_of!(Launch, group_count), &counts),
        (offset_of!(Launch, variables), &[variables]),
    ];
    for (start, values) in fields {
        for (offset, &value) in (start as i64..).step_by(8).zip(values) {
            builder.store(value, builder.offset(record, context.i64(offset)));
        }
    }
}
