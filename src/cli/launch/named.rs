//! `--set`: uniforms, push constants, specialisation constants and inputs, by their names in the source.

use anyhow::{Context, Result, bail, ensure};
use spirl::runtime::{Kernel, Member};
use spirl::{Binding, Module, Parameter, Port, Specialization};

use crate::arguments::spelling::{self, ArgumentPlace, ArraySource, Spelling};
use crate::arguments::values::{assignment, count};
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
    pub fn patches(mut self, kernel: &Kernel) -> Result<Vec<(usize, Vec<Patch>)>> {
        // A block goes by its own name, and its members by theirs, as those of a block without a name do.
        let (mut blocks, mut members) = (Vec::new(), Vec::new());
        for (index, parameter) in
            kernel.parameters().iter().enumerate().filter(|_| kernel.is_shader())
        {
            let Some(block) = kernel.contents(parameter) else { continue };
            blocks.push((parameter.name.as_str(), index, block));
            for (name, member) in block.members().into_iter().filter_map(|it| Some((it.0?, it.1))) {
                members.push((name, index, member));
                self.known.push(format!("{}.{name}", parameter.name));
            }
        }
        let patch = |NamedValue { name, value }: &NamedValue| {
            // An element of an array of buffers has its index in its name.
            let starts =
                |block: &&str| name.strip_prefix(block).is_some_and(|it| it.starts_with('.'));
            let block = blocks.iter().map(|it| it.0).find(starts);
            let (root, path) = block.map_or(split_name(name), |it| name.split_at(it.len()));
            let named = |all: &[(&str, _, _)]| {
                all.iter().filter(|it| it.0 == root).map(|it| (it.1, it.2)).collect()
            };
            let found: [Vec<_>; 2] = [named(&blocks), named(&members)];
            let (index, member) = match found.iter().find(|it| !it.is_empty()).map(Vec::as_slice) {
                Some(&[only]) => only,
                Some(_) => {
                    bail!("several blocks have that name or member; put the block's name before it")
                }
                None if self.known.is_empty() => bail!("the module names nothing that can be set"),
                None => bail!("nothing has that name; the names are {}", self.known.join(", ")),
            };
            Ok((index, write(follow(member, path)?, value)?))
        };
        self.left.iter().map(|it| patch(it).with_context(|| format!("--set {}", it.name))).collect()
    }
}

/// A name, and what follows it.
fn split_name(text: &str) -> (&str, &str) {
    text.split_at(text.find(['.', '[']).unwrap_or(text.len()))
}

/// The part that a path such as `[2].colour` leads to.
fn follow<'m>(mut member: Member<'m>, mut path: &str) -> Result<Member<'m>> {
    while !path.is_empty() {
        if let Some((index, rest)) = path.strip_prefix('[').and_then(|it| it.split_once(']')) {
            let element = member.element(count(index)?);
            member = element.with_context(|| match member.length() {
                Some(length) => format!("the index {index} is past its {length} elements"),
                None => format!("what stands before [{index}] is no array"),
            })?;
            path = rest;
            continue;
        }
        let (name, rest) =
            split_name(path.strip_prefix('.').context("expected .MEMBER or [INDEX]")?);
        let members = member.members();
        let found = members.iter().find(|it| it.0 == Some(name)).map(|it| it.1);
        let axis = ["x", "y", "z", "w", "r", "g", "b", "a"].iter().position(|&it| it == name);
        let component = axis
            .and_then(|axis| member.element(axis as u64 % 4))
            .filter(|it| it.scalar().is_some());
        member = found.or(component).with_context(|| {
            let names: Vec<_> = members.iter().filter_map(|it| it.0).collect();
            format!("no member is called {name:?}; the names are {}", names.join(", "))
        })?;
        path = rest;
    }
    Ok(member)
}

/// Takes a number for each of a member's, in order and a matrix by columns.
fn write(member: Member<'_>, value: &str) -> Result<Vec<Patch>> {
    let (mut words, mut patches) = (value.split(',').peekable(), Vec::new());
    let given = value.split(',').count();
    // Each with the index of its next element.
    let mut pending = vec![(member, 0)];
    while let Some((member, index)) = pending.pop() {
        let is_open = member.stride().is_some() && member.length().is_none();
        if member.scalar().is_some() || member.is_address() {
            let word =
                words.next().with_context(|| format!("it takes more numbers than {given}"))?.trim();
            let contents = match (member.scalar(), word.strip_prefix('@')) {
                (Some(ty), _) => PatchContents::Bytes(parse_numbers(ty, word)?),
                (None, Some(buffer)) => PatchContents::Address(spelling::descriptor(buffer)?),
                (None, None) if word == "0" => PatchContents::Bytes(vec![0; 8]),
                (None, None) => bail!("an address is 0, or that of a buffer, as in @0.1"),
            };
            patches.push(Patch { offset: member.offset, contents });
        } else if member.stride().is_none() {
            let members = member.members();
            ensure!(!members.is_empty(), "it holds something other than numbers");
            pending.extend(members.into_iter().rev().map(|it| (it.1, 0)));
        } else if let Some(element) =
            member.element(index).filter(|_| !is_open || words.peek().is_some())
        {
            pending.extend([(member, index + 1), (element, 0)]);
        }
    }
    ensure!(words.next().is_none(), "it takes {} numbers, and was given {given}", patches.len());
    Ok(patches)
}
