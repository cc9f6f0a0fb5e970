//! `--set`: uniforms, push constants, specialisation constants and inputs, by their names in the source.

use anyhow::{Context, Result, bail, ensure};
use spirl::runtime::{Kernel, Member};
use spirl::{Binding, Module, Parameter, Port, Specialization};

use crate::arguments::spelling::{self, ArgumentPlace, ArraySource, Spelling};
use crate::arguments::values::assignment;
use crate::array::{is_number, parse_numbers};

/// `NAME=VALUE`.
#[derive(Clone)]
pub struct NamedValue {
    name: String,
    value: String,
}

/// The values that nothing has taken yet, and the names that have been on offer.
#[derive(Default)]
pub struct NamedValues {
    left: Vec<NamedValue>,
    known: Vec<String>,
}

/// A change to a parameter's memory.
pub struct Patch {
    pub offset: u64,
    pub contents: PatchContents,
}

pub enum PatchContents {
    Bytes(Vec<u8>),
    /// That of the buffer which is given at this place.
    Address(ArgumentPlace),
}

impl Patch {
    pub fn buffer(&self) -> Option<ArgumentPlace> {
        if let PatchContents::Address(place) = self.contents { Some(place) } else { None }
    }
}

impl NamedValue {
    pub fn parse(text: &str) -> Result<Self> {
        let (name, value) = assignment(text, "light.colour=1,0,0")?;
        Ok(Self { name: name.trim().into(), value: value.trim().into() })
    }

    /// The bindings whose addresses it takes.
    pub fn addressed(&self) -> impl Iterator<Item = Binding> {
        self.value
            .split(',')
            .filter_map(|word| spelling::binding(word.trim().strip_prefix('@')?).ok())
    }
}

impl NamedValues {
    pub fn new(values: &[NamedValue]) -> Self {
        Self { left: values.to_vec(), known: Vec::new() }
    }

    /// The last value of this name.
    fn take(&mut self, name: &str) -> Option<String> {
        self.known.push(name.into());
        self.left.extract_if(.., |it| it.name == name).last().map(|it| it.value)
    }

    /// The module with the specialisation constants that are named. `given` are those that it was loaded with.
    pub fn specialize(&mut self, module: Module, mut given: Specialization) -> Result<Module> {
        if self.left.is_empty() {
            return Ok(module);
        }
        let before = self.left.len();
        for constant in module.reflect().spec_constants {
            if let Some(value) = constant.name.and_then(|name| self.take(&name)) {
                given.set(constant.id, &value);
            }
        }
        if self.left.len() == before { Ok(module) } else { Ok(module.specialize(&given)?) }
    }

    /// The array for an input of a stage, if that is named. Numbers become `rows` records.
    pub fn input(&mut self, parameter: &Parameter, rows: u64) -> Result<Option<ArraySource>> {
        let numbers = parameter
            .element
            .zip(parameter.components)
            .filter(|_| parameter.port == Some(Port::Input));
        let Some(((ty, length), value)) =
            numbers.and_then(|it| Some((it, self.take(&parameter.name)?)))
        else {
            return Ok(None);
        };
        if !value.split(',').map(str::trim).all(is_number) {
            let Spelling::Array(source) = Spelling::parse(&value)? else {
                bail!("--set {parameter} takes plain numbers or an array");
            };
            return Ok(Some(source));
        }
        let given = value.split(',').count();
        ensure!(
            given == length as usize,
            "--set {parameter} takes {length} numbers, and was given {given}"
        );
        let row = parse_numbers(ty, &value).with_context(|| format!("--set {parameter}"))?;
        Ok(Some(ArraySource::Rows(ty, row, rows)))
    }

    /// What all the values that are left write, each with the index of its parameter.
    pub fn patches(self, kernel: &Kernel) -> Result<Vec<(usize, Vec<Patch>)>> {
        let patch = |NamedValue { name, value }: &NamedValue| {
            let (index, member) = kernel.member(name, &self.known)?;
            anyhow::Ok((index, write(member, value)?))
        };
        self.left.iter().map(|it| patch(it).with_context(|| format!("--set {}", it.name))).collect()
    }
}

/// Takes a number for each of a member's.
fn write(member: Member<'_>, value: &str) -> Result<Vec<Patch>> {
    let patch = |(number, word): (Member, &str)| {
        let contents = match (number.scalar(), word.strip_prefix('@')) {
            (Some(ty), _) => PatchContents::Bytes(parse_numbers(ty, word)?),
            (None, Some(buffer)) => PatchContents::Address(spelling::descriptor(buffer)?),
            (None, None) if word == "0" => PatchContents::Bytes(vec![0; 8]),
            (None, None) => bail!("an address is 0, or that of a buffer, as in @0.1"),
        };
        Ok(Patch { offset: number.offset, contents })
    };
    let words = value.split(',').map(str::trim);
    member.numbers(words.clone().count())?.into_iter().zip(words).map(patch).collect()
}
