//! Where the numbers lie in a parameter's memory, and what their types are.

use rustc_hash::FxHashSet;

use super::tolerance::{Mismatch, Tolerance, byte_count, read, spell};
use crate::abi::Member;
use crate::model::ValueFlow;
use crate::model::{Module, Type, TypeId};
use crate::runtime::Kernel;
use crate::{Error, Limits, Parameter, ParameterKind, Result, Scalar};

/// The most parts of one type that inputs are made for.
const MOST_PARTS: u64 = 1 << 22;
/// The numbers of a longer record take turns in this many columns.
const MOST_COMPONENTS: u32 = 48;
const MOST_MISMATCHES: usize = 5;

#[derive(Clone, Copy)]
pub(super) struct Field {
    pub offset: usize,
    /// A `bool` is an unsigned integer of one bit.
    pub ty: Scalar,
    /// It is in no array, so it is more likely a size or a setting than data.
    pub is_single: bool,
    /// The same in the fields that are one member and component of an array's elements.
    pub column: u32,
    /// What it points at, if it is a buffer's address.
    pub target: Option<TypeId>,
}

/// Some fields, and then an element that repeats to the end. Padding and a kernel's pointers are in neither.
#[derive(Clone, Default)]
pub(super) struct Contents {
    pub head: Vec<Field>,
    /// Those of the first element.
    pub element: Vec<Field>,
    /// Where the first element starts, and the distance to the next.
    pub start: usize,
    pub stride: usize,
}

/// A part of a type that has yet to be taken apart.
#[derive(Clone, Copy)]
struct PendingPart<'m> {
    member: Member<'m>,
    is_single: bool,
    is_element: bool,
    column: u32,
}

impl Field {
    pub fn read(self, bytes: &[u8]) -> u64 {
        read(&bytes[self.offset..][..byte_count(self.ty)])
    }

    pub fn write(self, bytes: &mut [u8], bits: u64) {
        let count = byte_count(self.ty);
        bytes[self.offset..][..count].copy_from_slice(&bits.to_le_bytes()[..count]);
    }
}

fn in_own_columns(mut parts: Vec<PendingPart<'_>>) -> Vec<PendingPart<'_>> {
    for (index, part) in (1..).zip(&mut parts) {
        part.column = part.column.wrapping_mul(1021).wrapping_add(index);
    }
    parts
}

impl Contents {
    /// Records of `count` numbers.
    pub fn array(ty: Scalar, count: usize) -> Self {
        let field = |at| Field {
            offset: at * byte_count(ty),
            ty,
            is_single: false,
            column: at as u32 % MOST_COMPONENTS,
            target: None,
        };
        Self {
            element: (0..count).map(field).collect(),
            stride: count * byte_count(ty),
            ..Self::default()
        }
    }

    pub fn new(module: &Module, usage: &ValueFlow, parameter: &Parameter) -> Result<Self> {
        let numbers = parameter.element.zip(parameter.components);
        let ty = match parameter.kind {
            _ if let (true, Some((ty, count))) = (parameter.has_records(), numbers) => {
                return Ok(Self::array(ty, count as usize));
            }
            ParameterKind::Image(_) | ParameterKind::SampledImage(_) => {
                let widen = |ty| match ty {
                    Scalar::Float(_) => Scalar::Float(32),
                    Scalar::Signed(_) => Scalar::Signed(32),
                    Scalar::Unsigned(_) => Scalar::Unsigned(32),
                };
                let texel = parameter.element.map(widen).unwrap_or_else(|| {
                    if usage.has_integer_texels(parameter.id) {
                        Scalar::Signed(32)
                    } else {
                        Scalar::Float(32)
                    }
                });
                return Ok(Self::array(texel, 4));
            }
            ParameterKind::Local | ParameterKind::Sampler => return Ok(Self::default()),
            ParameterKind::Buffer if module.is_kernel() => element_type(module, usage, parameter),
            _ => Member::of(module, parameter).map(|whole| whole.ty),
        };
        let Some(ty) = ty else { return Ok(Self::array(Scalar::Signed(8), 1)) };
        Self::of_type(module, ty, module.is_kernel() && parameter.kind == ParameterKind::Buffer)
    }

    /// With `is_element`, the type repeats to the end.
    pub fn of_type(module: &Module, ty: TypeId, is_element: bool) -> Result<Self> {
        let mut this =
            Self { stride: if is_element { size(module, ty) } else { 0 }, ..Self::default() };
        let mut pending = vec![PendingPart {
            member: Member::new(module, ty),
            is_single: !is_element,
            is_element,
            column: 0,
        }];
        let mut parts = 0u64;
        while let Some(part) = pending.pop() {
            parts = parts.saturating_add(module.ty(part.member.ty).part_count().unwrap_or(0));
            Limits::check("the number of parts in a parameter's type", parts, MOST_PARTS)?;
            pending.extend(this.take_apart(module, part).into_iter().rev());
        }
        Ok(this)
    }

    /// Records a number, or gives the parts of a composite.
    fn take_apart<'m>(&mut self, module: &Module, part: PendingPart<'m>) -> Vec<PendingPart<'m>> {
        let PendingPart { member, is_single, .. } = part;
        let (ty, offset) = (member.ty, member.offset as usize);
        let elements = |count: u64, like: PendingPart<'m>| {
            (0..count)
                .filter_map(|it| member.element(it))
                .map(|member| PendingPart { member, ..like })
                .collect()
        };
        let number = match *module.ty(ty) {
            Type::Bool => Scalar::Unsigned(1),
            Type::Int { width, signed } if signed || module.is_kernel() => {
                Scalar::Signed(width.min(64))
            }
            Type::Int { width, .. } | Type::Float { width, encoding: Some(_) } => {
                Scalar::Unsigned(width.min(64))
            }
            Type::Float { width, .. } => Scalar::Float(width),
            Type::Pointer { .. } if member.is_address() => Scalar::Unsigned(64),
            Type::Vector { count, .. } | Type::Matrix { count, .. } => {
                return in_own_columns(elements(count.into(), part));
            }
            Type::Array { length, .. } => {
                return elements(length, PendingPart { is_single: false, ..part });
            }
            Type::RuntimeArray { .. } => {
                (self.start, self.stride) = (offset, member.stride().unwrap_or(0) as usize);
                return elements(1, PendingPart { is_single: false, is_element: true, ..part });
            }
            Type::Struct { .. } => {
                let members = member.members().into_iter();
                return in_own_columns(
                    members.map(|(_, member)| PendingPart { member, ..part }).collect(),
                );
            }
            _ => return Vec::new(),
        };
        let list = if part.is_element { &mut self.element } else { &mut self.head };
        list.push(Field {
            offset,
            ty: number,
            is_single,
            column: part.column,
            target: module.pointee(ty),
        });
        Vec::new()
    }

    /// Every field that lies within this many bytes.
    pub fn fields(&self, bytes: usize) -> impl Iterator<Item = Field> {
        let count = bytes.saturating_sub(self.start).div_ceil(self.stride.max(1));
        let nth = move |nth: usize| {
            let moved = move |it: &Field| Field {
                offset: it.offset.saturating_add(nth * self.stride),
                ..*it
            };
            self.element.iter().map(moved)
        };
        let all = self.head.iter().copied().chain((0..count).flat_map(nth));
        all.filter(move |it| it.offset.saturating_add(byte_count(it.ty)) <= bytes)
    }

    /// The fields whose numbers do not match, in order.
    pub fn differing(
        &self,
        tolerance: &Tolerance,
        sides: [&[u8]; 2],
    ) -> impl Iterator<Item = Field> {
        let bytes = if sides[0] == sides[1] { 0 } else { sides[0].len().min(sides[1].len()) };
        self.fields(bytes)
            .filter(move |it| !tolerance.accepts(it.ty, sides.map(|side| it.read(side))))
    }

    pub fn mismatch(&self, field: Field, bits: [u64; 2]) -> Mismatch {
        let place = if self.head.iter().chain(&self.element).all(|it| it.ty == field.ty) {
            format!("index {}", field.offset / byte_count(field.ty))
        } else {
            format!("byte {}", field.offset)
        };
        Mismatch { place, values: bits.map(|bits| spell(field.ty, bits)) }
    }

    /// Adds the fields that another view of the same block has in this one's gaps or past its end.
    pub fn extend(&mut self, other: Self) {
        let known: FxHashSet<_> = self.head.iter().map(|it| it.offset).collect();
        let end = if self.stride == 0 { usize::MAX } else { self.start };
        self.head
            .extend(other.head.iter().filter(|it| it.offset < end && !known.contains(&it.offset)));
    }

    /// Whether it says no more than that there are bytes.
    pub fn is_raw(&self) -> bool {
        self.head.is_empty() && self.stride == 1
    }
}

impl Tolerance {
    /// The first few numbers that do not match in two copies of a shader's buffer or image, which is
    /// the kernel's parameter of this index. They are of the type `ty`, or else of the shader's types.
    pub fn mismatches(
        &self,
        kernel: &Kernel,
        parameter: usize,
        ty: Option<Scalar>,
        sides: [&[u8]; 2],
    ) -> Result<Vec<Mismatch>> {
        let parameter = kernel.parameters().get(parameter);
        let parameter = parameter.ok_or_else(|| Error::usage("there is no such parameter"))?;
        let contents = match ty.or(parameter.element) {
            Some(ty) => Contents::array(ty, 1),
            None => {
                let (module, entry) = kernel.source();
                Contents::new(module, &ValueFlow::new(module, entry), parameter)?
            }
        };
        let differing = contents.differing(self, sides).take(MOST_MISMATCHES);
        Ok(differing.map(|it| contents.mismatch(it, sides.map(|side| it.read(side)))).collect())
    }
}

fn size(module: &Module, ty: TypeId) -> usize {
    module.size_of(ty) as usize
}

/// What a kernel's buffer is declared to hold. For bytes, it is the most telling type that the code uses.
fn element_type(module: &Module, usage: &ValueFlow, parameter: &Parameter) -> Option<TypeId> {
    let declared = module.pointee(module.type_of(parameter.id)).filter(|&ty| size(module, ty) > 1);
    let rank = |&ty: &TypeId| {
        let is_float = matches!(module.scalar(ty), Type::Float { .. });
        (!module.members(ty).is_empty(), is_float, size(module, module.components(ty).0))
    };
    let used = || usage.pointees(parameter.id).into_iter().filter(|&ty| size(module, ty) > 1);
    // A vector counts as its component type. Code that steps by bytes may start one anywhere, even in
    // what would be the padding of a `float3`.
    declared.or_else(|| used().max_by_key(rank).map(|ty| module.components(ty).0))
}
