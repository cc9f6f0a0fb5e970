//! The kernels that a pipeline becomes.
//!
//! [`MAIN`] takes, in order: for a reduction, the range `x1, x2, y1, y2, z1, z2`; the extents of x, y
//! and z; each operand that is no constant, an array as its base and the bytes between its rows and
//! between its planes; and last the results, as such an array or as a reduction's partial values.
//!
//! A map has a work-item for each item. A reduction has [`STRANDS`] by some number of *chunks*: the
//! range is cut into segments of a row, each chunk takes a share of those, and its strands take their
//! items in turn. So the order of all additions follows from the range alone, on any CPU and with any
//! number of threads. [`FOLD`] then combines the partial values, in order.

use spirv::{BuiltIn, Capability, Op, Word};

use super::bind::{BoundCall, BoundParameter, BoundPipeline, BoundReducer};
use super::code::{ElementAddress, FunctionWriter, Passed, word};
use super::{Element, Feed};
use crate::link::Appender;
use crate::model::{Id, Module, TypeId};

pub(crate) const MAIN: &str = "spirl.main";
/// Takes the partial values, their number, the result, and room for two accumulators. In that room it
/// leaves the initial value and that value combined with itself, so that the caller can check that it
/// is an identity.
pub(crate) const FOLD: &str = "spirl.fold";
pub(crate) const STRANDS: u64 = 32;
const SEGMENT: u64 = 1 << 14;
const MOST_CHUNKS: u64 = 128;

/// The chunks for a range of this size.
pub(crate) fn chunks([x, y, z]: [u64; 3]) -> u64 {
    let segments = x.div_ceil(SEGMENT).saturating_mul(y).saturating_mul(z);
    x.saturating_mul(y).saturating_mul(z).div_ceil(SEGMENT).min(segments).clamp(1, MOST_CHUNKS)
}

/// The plain functions of a reduction, whose parameters are pointers to elements.
#[derive(Clone, Debug)]
pub(crate) struct Helpers {
    pub accumulator: Element,
    /// `(A *)`, `(A *, const A *)` and `(R *, const A *)`.
    pub init: Id,
    pub combine: Id,
    pub finish: Id,
}

pub(super) fn write(
    module: &Module,
    out: &mut Appender<'_>,
    bound: &BoundPipeline<'_>,
) -> Option<Helpers> {
    out.require(Capability::Int8);
    out.require(Capability::Int64);
    let mut code = FunctionWriter::new(module, out);
    let ids = code.out.declare(Op::TypeVector, None, &[code.index, 3]);
    let variable = code.out.built_in(BuiltIn::GlobalInvocationId, ids);
    let ids = code.value(Op::Load, ids, &[variable]);
    let ids = [0, 1, 2].map(|axis| code.value(Op::CompositeExtract, code.index, &[ids, axis]));
    match &bound.reduction {
        None => map(&mut code, bound, ids),
        Some(reduction) => accumulate(&mut code, bound, reduction, ids),
    }
    let main = code.finish();
    out.kernel(main, MAIN, &[variable]);
    bound.reduction.as_ref().map(|reduction| reduction.write_helpers(module, out, bound.result))
}

/// The kernel's parameters for one array.
#[derive(Clone, Copy)]
struct ArrayIds {
    base: Word,
    row_bytes: Word,
    plane_bytes: Word,
}

impl ArrayIds {
    fn declare(code: &mut FunctionWriter<'_, '_>, ty: TypeId, name: &str) -> Self {
        Self {
            base: code.parameter(Passed::Elements(ty), name),
            row_bytes: code.parameter(Passed::Index, &format!("{name}_row_bytes")),
            plane_bytes: code.parameter(Passed::Index, &format!("{name}_plane_bytes")),
        }
    }

    fn element(self, code: &mut FunctionWriter<'_, '_>, [x, y, z]: [Word; 3]) -> ElementAddress {
        let plane = code.math(Op::IMul, z, self.plane_bytes);
        ElementAddress {
            base: self.base,
            row_offset: code.multiply_add(y, self.row_bytes, plane),
            index: x,
        }
    }
}

/// Where the kernel finds the argument for one parameter of a call.
enum ArgumentSource<'p> {
    Array(ArrayIds),
    /// A parameter of the kernel, which is passed on as it is.
    Parameter(Word),
    Coordinate(usize),
    Extent(usize),
    Constant(&'p [u8]),
    Previous,
}

/// The kernel's parameters that the calls take their arguments from.
struct OperandIds<'p> {
    extents: [Word; 3],
    /// By call and parameter.
    sources: Vec<Vec<ArgumentSource<'p>>>,
}

impl<'p> OperandIds<'p> {
    fn declare(code: &mut FunctionWriter<'_, '_>, bound: &'p BoundPipeline<'_>) -> Self {
        let extents =
            ["size_x", "size_y", "size_z"].map(|name| code.parameter(Passed::Index, name));
        let mut count = 0;
        let mut next_name = |kind| {
            count += 1;
            format!("{kind}{}", count - 1)
        };
        let mut sources = Vec::new();
        for call in bound.per_item() {
            let mut of_call = Vec::new();
            for &BoundParameter { ref feed, value, declared, .. } in &call.parameters {
                of_call.push(match feed {
                    Feed::Array => {
                        ArgumentSource::Array(ArrayIds::declare(code, value, &next_name("array")))
                    }
                    Feed::Uniform => ArgumentSource::Parameter(
                        code.parameter(Passed::Value(value), &next_name("uniform")),
                    ),
                    Feed::Data => ArgumentSource::Parameter(
                        code.parameter(Passed::Declared(declared), &next_name("data")),
                    ),
                    &Feed::Coordinate(axis) => ArgumentSource::Coordinate(axis),
                    &Feed::Extent(axis) => ArgumentSource::Extent(axis),
                    Feed::Constant(bytes) => ArgumentSource::Constant(bytes),
                    // The argument for an output is ignored.
                    Feed::Previous | Feed::Output => ArgumentSource::Previous,
                });
            }
            sources.push(of_call);
        }
        Self { extents, sources }
    }

    /// Makes every call for one item, and gives the last result. A reduction's goes to `accumulator`.
    fn run(
        &self,
        code: &mut FunctionWriter<'_, '_>,
        bound: &BoundPipeline<'_>,
        item: [Word; 3],
        accumulator: Option<Word>,
    ) -> Word {
        let mut previous = 0;
        for (number, (call, sources)) in bound.per_item().zip(&self.sources).enumerate() {
            let mut arguments = Vec::new();
            for (parameter, source) in call.parameters.iter().zip(sources) {
                let ty = parameter.value;
                arguments.push(match *source {
                    ArgumentSource::Array(array) => {
                        let place = array.element(code, item);
                        code.load_element(ty, place)
                    }
                    ArgumentSource::Parameter(id) => id,
                    ArgumentSource::Coordinate(axis) => {
                        code.value(Op::UConvert, word(ty), &[item[axis]])
                    }
                    ArgumentSource::Extent(axis) => {
                        code.value(Op::UConvert, word(ty), &[self.extents[axis]])
                    }
                    ArgumentSource::Constant(bytes) => code.constant(ty, bytes),
                    ArgumentSource::Previous => previous,
                });
            }
            let accumulates = number == bound.calls.len();
            previous = call.call(code, &arguments, if accumulates { accumulator } else { None });
        }
        previous
    }
}

impl BoundCall<'_> {
    /// Gives the result, unless that goes to `output`. The value for an output parameter is ignored.
    fn call(
        &self,
        code: &mut FunctionWriter<'_, '_>,
        values: &[Word],
        output: Option<Word>,
    ) -> Word {
        let mut own_output = None;
        let mut operands = vec![self.function.id.0];
        for (parameter, &value) in self.parameters.iter().zip(values) {
            let pointer = match (&parameter.feed, output) {
                _ if code.module.storage(parameter.declared).is_none() => None,
                (Feed::Data, _) => Some(value),
                (Feed::Output, Some(output)) => Some(output),
                (feed, _) => {
                    let copy = code.variable(word(parameter.value));
                    let value =
                        if *feed == Feed::Output { code.zero(parameter.value) } else { value };
                    code.statement(Op::Store, &[copy, value]);
                    if *feed == Feed::Output {
                        own_output = Some((parameter.value, copy));
                    }
                    Some(copy)
                }
            };
            operands.push(pointer.map_or(value, |it| code.cast(it, word(parameter.declared))));
        }
        let returned = code.value(Op::FunctionCall, word(self.function.result), &operands);
        own_output.map_or(returned, |(ty, copy)| code.value(Op::Load, word(ty), &[copy]))
    }
}

fn map(code: &mut FunctionWriter<'_, '_>, bound: &BoundPipeline<'_>, item: [Word; 3]) {
    let operands = OperandIds::declare(code, bound);
    let results = ArrayIds::declare(code, bound.result, "results");
    let result = operands.run(code, bound, item, None);
    let place = results.element(code, item);
    code.store_element(bound.result, place, result);
}

fn accumulate(
    code: &mut FunctionWriter<'_, '_>,
    bound: &BoundPipeline<'_>,
    reduction: &BoundReducer<'_>,
    [strand, chunk, _]: [Word; 3],
) {
    let [x1, x2, y1, y2, z1, z2] =
        ["x1", "x2", "y1", "y2", "z1", "z2"].map(|name| code.parameter(Passed::Index, name));
    let operands = OperandIds::declare(code, bound);
    let partials = code.parameter(Passed::Elements(reduction.accumulator), "partials");
    let chunks = code.parameter(Passed::Index, "chunks");
    let [zero, one, strands, segment] = [0, 1, STRANDS, SEGMENT].map(|it| code.number(it));

    // This chunk takes the segments `first..end`.
    let [width, height, depth] =
        [(x2, x1), (y2, y1), (z2, z1)].map(|(end, start)| code.math(Op::ISub, end, start));
    let (per_row, rows) = (code.divide_up(width, segment), code.math(Op::IMul, height, depth));
    let segments = code.math(Op::IMul, per_row, rows);
    let share = code.divide_up(segments, chunks);
    let first = code.math(Op::IMul, chunk, share);
    let end = code.math(Op::IAdd, first, share);
    let end = code.least(end, segments);

    let accumulator = reduction.start(code);
    code.repeat([first, end, one], |code, number| {
        let [row, piece] = [Op::UDiv, Op::UMod].map(|op| code.math(op, number, per_row));
        let [z, y] = [(Op::UDiv, z1), (Op::UMod, y1)].map(|(op, start)| {
            let offset = code.math(op, row, height);
            code.math(Op::IAdd, start, offset)
        });
        let start = code.multiply_add(piece, segment, x1);
        let end = code.math(Op::IAdd, start, segment);
        let end = code.least(end, x2);
        let take = |code: &mut FunctionWriter<'_, '_>, x| {
            _ = operands.run(code, bound, [x, y, z], Some(accumulator));
        };
        // First come the rounds in which every strand has an item, and then the remainder. That keeps
        // masks, which are slow before AVX-512, out of the loop.
        let length = code.math(Op::ISub, end, start);
        let left_over = code.math(Op::UMod, length, strands);
        let last_round = code.math(Op::ISub, end, left_over);
        code.repeat([start, last_round, strands], |code, round| {
            let x = code.math(Op::IAdd, round, strand);
            take(code, x);
        });
        let x = code.math(Op::IAdd, last_round, strand);
        code.if_below(strand, left_over, |code| take(code, x));
    });
    let (index, ty) = (code.multiply_add(chunk, strands, strand), reduction.accumulator);
    let partial = code.value(Op::Load, word(ty), &[accumulator]);
    code.store_element(ty, ElementAddress { base: partials, row_offset: zero, index }, partial);
}

impl BoundReducer<'_> {
    /// A variable that holds the initial value.
    fn start(&self, code: &mut FunctionWriter<'_, '_>) -> Word {
        let (variable, zero) = (code.variable(word(self.accumulator)), code.zero(self.accumulator));
        code.statement(Op::Store, &[variable, zero]);
        if let Some(init) = &self.init {
            init.call(code, &[0], Some(variable));
        }
        variable
    }

    /// A variable that holds the first element of an array.
    fn resume(&self, code: &mut FunctionWriter<'_, '_>, from: Word) -> Word {
        let variable = code.variable(word(self.accumulator));
        let first = code.first_element(from);
        let value = code.load_element(self.accumulator, first);
        code.statement(Op::Store, &[variable, value]);
        variable
    }

    /// Combines an element of an array into a variable.
    fn absorb(&self, code: &mut FunctionWriter<'_, '_>, variable: Word, from: Word, index: Word) {
        let place = code.element(from, index);
        let other = code.load_element(self.accumulator, place);
        self.combine.call(code, &[0, other], Some(variable));
    }

    /// Stores a variable's value, as an accumulator.
    fn store(&self, code: &mut FunctionWriter<'_, '_>, variable: Word, to: Word) {
        let value = code.value(Op::Load, word(self.accumulator), &[variable]);
        let place = code.first_element(to);
        code.store_element(self.accumulator, place, value);
    }

    /// Stores the result that a variable's value stands for.
    fn store_result(
        &self,
        code: &mut FunctionWriter<'_, '_>,
        variable: Word,
        to: Word,
        ty: TypeId,
    ) {
        let mut value = code.value(Op::Load, word(self.accumulator), &[variable]);
        let place = code.first_element(to);
        if let Some(finish) = &self.finish {
            value = finish.call(code, &[0, value], None);
        }
        code.store_element(ty, place, value);
    }

    /// Stores the initial value, and after it that value combined with itself.
    fn probe(&self, code: &mut FunctionWriter<'_, '_>, to: Word) {
        let (variable, [zero, one]) = (self.start(code), [0, 1].map(|it| code.number(it)));
        self.store(code, variable, to);
        self.absorb(code, variable, to, zero);
        let doubled = code.value(Op::Load, word(self.accumulator), &[variable]);
        let second = code.element(to, one);
        code.store_element(self.accumulator, second, doubled);
    }

    fn write_helpers(&self, module: &Module, out: &mut Appender<'_>, result: TypeId) -> Helpers {
        let (held, finished) = (Passed::Elements(self.accumulator), Passed::Elements(result));
        let mut function =
            |parameters: &[(Passed, &str)], body: &dyn Fn(&mut FunctionWriter<'_, '_>, &[Word])| {
                let mut code = FunctionWriter::new(module, out);
                let parameters: Vec<_> =
                    parameters.iter().map(|&(kind, name)| code.parameter(kind, name)).collect();
                body(&mut code, &parameters);
                Id(code.finish())
            };
        let init = function(&[(held, "accumulator")], &|code, to| {
            let variable = self.start(code);
            self.store(code, variable, to[0]);
        });
        let combine = function(&[(held, "accumulator"), (held, "other")], &|code, both| {
            let (variable, zero) = (self.resume(code, both[0]), code.number(0));
            self.absorb(code, variable, both[1], zero);
            self.store(code, variable, both[0]);
        });
        let finish = function(&[(finished, "result"), (held, "accumulator")], &|code, both| {
            let variable = self.resume(code, both[1]);
            self.store_result(code, variable, both[0], result);
        });
        let fold = function(
            &[(held, "partials"), (Passed::Index, "count"), (finished, "result"), (held, "probe")],
            &|code, all| {
                let (variable, one) = (self.resume(code, all[0]), code.number(1));
                code.repeat([one, all[1], one], |code, index| {
                    self.absorb(code, variable, all[0], index)
                });
                self.store_result(code, variable, all[2], result);
                self.probe(code, all[3]);
            },
        );
        out.kernel(fold.0, FOLD, &[]);
        Helpers { accumulator: Element::of(module, self.accumulator), init, combine, finish }
    }
}
