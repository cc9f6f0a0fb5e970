//! What each vendor spells in its own way: positions, barriers, votes and shuffles.

use spirv::Scope;

use super::target::{Gpu, Vendor};
use crate::llvm::{AtomicOrdering, Builder, Opcode, Value};
use crate::primitive::{Axis, Input};
use crate::{Error, Result};

/// Offsets in HSA's dispatch packet.
const PACKET_SETUP: i64 = 2;
const PACKET_GROUP_SIZE: i64 = 4;
const PACKET_GRID_SIZE: i64 = 12;
/// The offset among the hidden arguments, since version 5 of AMD's code objects.
const HIDDEN_GLOBAL_OFFSET: i64 = 40;

/// Writes for one GPU.
pub(super) struct Device<'a, 'c> {
    pub gpu: &'a Gpu,
    pub builder: Builder<'c>,
    /// Whether the whole sub-group must take part in a vote or a shuffle.
    pub is_collective: bool,
}

impl<'c> Device<'_, 'c> {
    fn call(&self, name: &str, arguments: &[Value<'c>]) -> Value<'c> {
        self.builder.intrinsic(name, &[], arguments)
    }

    pub fn int(&self, value: u32) -> Value<'c> {
        self.builder.context.i32(value.cast_signed())
    }

    fn wide(&self, value: Value<'c>) -> Value<'c> {
        self.builder.resize(value, self.builder.context.int(64), false)
    }

    /// An `i64`.
    pub fn input(&self, input: Input) -> Result<Value<'c>> {
        let (b, of) = (&self.builder, |input| self.input(input));
        Ok(match input {
            Input::GlobalId(axis) => {
                let start = b.mul(of(Input::GroupId(axis))?, of(Input::GroupSize(axis))?);
                b.add(b.add(start, of(Input::LocalId(axis))?), of(Input::GlobalOffset(axis))?)
            }
            Input::LocalIndex => [Axis::Y, Axis::X].into_iter().try_fold(
                of(Input::LocalId(Axis::Z))?,
                |index, axis| {
                    Ok(b.add(b.mul(index, of(Input::LocalSize(axis))?), of(Input::LocalId(axis))?))
                },
            )?,
            _ if self.gpu.vendor() == Vendor::Nvidia => self.wide(self.nvidia_input(input)?),
            _ => self.wide(self.amd_input(input)?),
        })
    }

    fn nvidia_input(&self, input: Input) -> Result<Value<'c>> {
        let register = |name: &str| self.call(&format!("llvm.nvvm.read.ptx.sreg.{name}"), &[]);
        let along = |name, axis: Axis| register(&format!("{name}.{axis}"));
        Ok(match input {
            Input::LocalId(axis) => along("tid", axis),
            Input::GroupId(axis) => along("ctaid", axis),
            Input::LocalSize(axis) | Input::GroupSize(axis) => along("ntid", axis),
            Input::GroupCount(axis) => along("nctaid", axis),
            Input::GlobalSize(axis) => {
                self.builder.mul(self.wide(along("nctaid", axis)), self.wide(along("ntid", axis)))
            }
            Input::GlobalOffset(_) => self.int(0),
            Input::Lane => register("laneid"),
            // A CUDA launch always has three.
            Input::Dimensions => return Err(self.gpu.refuse("the built-in variable WorkDim")),
            _ => return Err(self.gpu.refuse(format_args!("the input {input:?}"))),
        })
    }

    fn amd_input(&self, input: Input) -> Result<Value<'c>> {
        let (b, context, of) = (&self.builder, self.builder.context, |input| self.input(input));
        let id = |name, axis: Axis| self.call(&format!("llvm.amdgcn.{name}.id.{axis}"), &[]);
        let field = |block, start: i64, bits: u32, axis: Axis| {
            let offset = context.i64(start + i64::from(bits / 8) * axis as i64);
            let block = self.call(&format!("llvm.amdgcn.{block}.ptr"), &[]);
            b.load(context.int(bits), b.offset(block, offset))
        };
        Ok(match input {
            Input::LocalId(axis) => id("workitem", axis),
            Input::GroupId(axis) => id("workgroup", axis),
            Input::GroupSize(axis) => field("dispatch", PACKET_GROUP_SIZE, 16, axis),
            Input::GlobalSize(axis) => field("dispatch", PACKET_GRID_SIZE, 32, axis),
            Input::GlobalOffset(axis) => field("implicitarg", HIDDEN_GLOBAL_OFFSET, 64, axis),
            Input::Dimensions => {
                b.and(self.wide(field("dispatch", PACKET_SETUP, 16, Axis::X)), context.i64(3))
            }
            Input::LocalSize(axis) => {
                let size = of(Input::GroupSize(axis))?;
                let before = b.mul(of(Input::GroupId(axis))?, size);
                b.apply("llvm.umin", &[size, b.sub(of(Input::GlobalSize(axis))?, before)])
            }
            Input::GroupCount(axis) => {
                let [all, size] =
                    [Input::GlobalSize, Input::GroupSize].map(|it| self.amd_input(it(axis)));
                let size = b.resize(size?, context.int(32), false);
                b.add(b.udiv(b.sub(all?, self.int(1)), size), self.int(1))
            }
            Input::Lane => {
                let low = self.call("llvm.amdgcn.mbcnt.lo", &[self.int(u32::MAX), self.int(0)]);
                match self.gpu.lanes {
                    64 => self.call("llvm.amdgcn.mbcnt.hi", &[self.int(u32::MAX), low]),
                    _ => low,
                }
            }
            _ => return Err(self.gpu.refuse(format_args!("the input {input:?}"))),
        })
    }

    /// Waits for a work-group or a sub-group, and orders its memory. NVIDIA's barriers do both.
    pub fn barrier(&self, scope: Scope) -> Result<()> {
        let fence = |ordering| {
            self.builder.fence(ordering).set_scope(self.gpu.scope(scope)).map_err(Error::internal)
        };
        match (self.gpu.vendor(), scope == Scope::Workgroup) {
            (Vendor::Nvidia, true) => {
                self.call("llvm.nvvm.barrier.cta.sync.aligned.all", &[self.int(0)]);
            }
            (Vendor::Nvidia, false) => _ = self.call("llvm.nvvm.bar.warp.sync", &[self.members()]),
            (Vendor::Amd, is_group) => {
                fence(AtomicOrdering::Release)?;
                self.call(
                    if is_group { "llvm.amdgcn.s.barrier" } else { "llvm.amdgcn.wave.barrier" },
                    &[],
                );
                fence(AtomicOrdering::Acquire)?;
            }
        }
        Ok(())
    }

    /// The lanes that one of NVIDIA's votes or shuffles waits for. It never waits for one that has ended.
    fn members(&self) -> Value<'c> {
        if self.is_collective { self.int(u32::MAX) } else { self.call("llvm.nvvm.activemask", &[]) }
    }

    /// An `i64` with a bit for each lane that votes true.
    pub fn ballot(&self, vote: Value<'c>) -> Value<'c> {
        let mask = self.builder.context.int(self.gpu.lanes);
        self.wide(match self.gpu.vendor() {
            Vendor::Nvidia => self.call("llvm.nvvm.vote.ballot.sync", &[self.members(), vote]),
            Vendor::Amd => self.builder.intrinsic("llvm.amdgcn.ballot", &[mask], &[vote]),
        })
    }

    /// A scalar of another lane, whose number wraps around.
    pub fn shuffle(&self, value: Value<'c>, lane: Value<'c>) -> Value<'c> {
        let (b, context, ty) = (&self.builder, self.builder.context, value.ty());
        let lane = b.and(lane, self.int(self.gpu.lanes - 1));
        let word = |word| match self.gpu.vendor() {
            Vendor::Nvidia => self
                .call("llvm.nvvm.shfl.sync.idx.i32", &[self.members(), word, lane, self.int(31)]),
            Vendor::Amd => self.call("llvm.amdgcn.ds.bpermute", &[b.shl(lane, self.int(2)), word]),
        };
        let bits = ty.bits().unwrap_or(64);
        let (count, exact) = (bits.div_ceil(32), context.int(bits));
        let [from, to] = if ty.is_pointer() {
            [Opcode::PtrToInt, Opcode::IntToPtr]
        } else {
            [Opcode::BitCast; 2]
        };
        let padded = b.resize(b.cast(from, value, exact), context.int(32 * count), false);
        let words = b.bitcast(padded, context.int(32).vector(count));
        let moved = b.compose(words.ty(), (0..count).map(|at| word(b.extract(words, at))));
        b.cast(to, b.resize(b.bitcast(moved, padded.ty()), exact, false), ty)
    }

    /// Whether a generic pointer points into local memory, and whether into private memory.
    pub fn classify(&self, pointer: Value<'c>) -> [Value<'c>; 2] {
        let tests = match self.gpu.vendor() {
            Vendor::Nvidia => ["llvm.nvvm.isspacep.shared", "llvm.nvvm.isspacep.local"],
            Vendor::Amd => ["llvm.amdgcn.is.shared", "llvm.amdgcn.is.private"],
        };
        tests.map(|test| self.call(test, &[pointer]))
    }
}
