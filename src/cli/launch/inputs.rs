//! Matches what the command line gives with what a kernel takes.

use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use spirl::array::{Levels, Texture};
use spirl::roundtrip::Input;
use spirl::runtime::{Argument, Kernel, Sampler};
use spirl::{Parameter, ParameterKind, Scalar};

use super::named::{NamedValues, Patch, PatchContents};
use crate::arguments::spelling::{ArgumentPlace, ArraySource, Spelling};
use crate::array::Array;
use crate::output::{Outputs, complain};

/// A launch's arguments, loaded.
pub struct Inputs {
    /// A combined image and sampler has its place twice.
    values: Vec<(ArgumentPlace, LoadedArgument)>,
}

enum LoadedArgument {
    Array(Array),
    /// With the array of its first level.
    Texture(Texture, Array),
    Numbers(Array),
    Local(u64),
    Sampler(Sampler),
}

/// Whether the arguments that go by position must be given.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Positional {
    Required,
    AllOrNone,
}

impl Inputs {
    /// Named values go on top of what is `given`.
    pub fn load(
        kernel: &Kernel,
        given: &[(ArgumentPlace, Spelling)],
        named: NamedValues,
    ) -> Result<Self> {
        let patches = named.patches(kernel)?;
        let mut this = Self::load_for(kernel, given, Positional::Required)?;
        let addressed = patches.iter().flat_map(|it| &it.1).filter_map(Patch::buffer);
        this.warn_of_unused(kernel, &addressed.collect::<Vec<_>>());
        for (index, (place, parameter)) in places(kernel).enumerate() {
            let own: Vec<_> =
                patches.iter().filter(|it| it.0 == index).flat_map(|it| &it.1).collect();
            if !own.is_empty() {
                this.patch(place, parameter, &own).context(place)?;
            }
        }
        Ok(this)
    }

    /// A block that was not given starts as zeros.
    fn patch(
        &mut self,
        place: ArgumentPlace,
        parameter: &Parameter,
        patches: &[&Patch],
    ) -> Result<()> {
        let resolve = |&&Patch { offset, ref contents }: &&Patch| match contents {
            PatchContents::Bytes(bytes) => Ok((offset, bytes.clone())),
            &PatchContents::Address(buffer) => match self.at(buffer).next() {
                Some(LoadedArgument::Array(array)) => {
                    Ok((offset, array.bytes().expose_provenance().to_le_bytes().into()))
                }
                _ => Err(anyhow!(
                    "--set takes the address of {buffer}, which has not been given a buffer"
                )),
            },
        };
        let patches = patches.iter().map(resolve).collect::<Result<Vec<_>>>()?;
        let ends = patches.iter().map(|(offset, bytes)| offset.saturating_add(bytes.len() as u64));
        let end = ends.fold(parameter.bytes, u64::max);
        if self.values.iter().all(|it| it.0 != place) {
            ensure!(self.at(place).next().is_none(), "--set needs it to have a buffer of its own");
            let ty = parameter.element.unwrap_or(Scalar::Unsigned(8));
            let zeros = Array::zeros(ty, vec![end.div_ceil(ty.bytes())])?;
            self.values.push((place, LoadedArgument::Array(zeros)));
        }
        let memory = self.values.iter_mut().find_map(|(own, value)| match value {
            LoadedArgument::Array(array) | LoadedArgument::Numbers(array) if *own == place => {
                Some(&mut *array.data)
            }
            _ => None,
        });
        let memory = memory.filter(|it| it.len() as u64 >= end);
        let memory = memory.with_context(|| format!("--set needs it to have {end} bytes"))?;
        for (offset, bytes) in &patches {
            memory[*offset as usize..][..bytes.len()].copy_from_slice(bytes);
        }
        Ok(())
    }

    /// As [`Inputs::load`], but the arguments that go by position may all be left out.
    pub fn load_some(kernel: &Kernel, given: &[(ArgumentPlace, Spelling)]) -> Result<Self> {
        Self::load_for(kernel, given, Positional::AllOrNone)
            .inspect(|it| it.warn_of_unused(kernel, &[]))
    }

    /// An optimiser may have removed the variable, so this is no error.
    fn warn_of_unused(&self, kernel: &Kernel, addressed: &[ArgumentPlace]) {
        for (place, _) in self.values.iter().filter(|it| !addressed.contains(&it.0)) {
            if !places(kernel).any(|(used, _)| used == *place || place.is_array_of(used)) {
                complain(&anyhow!("warning: the shader does not use {place}"));
            }
        }
    }

    fn load_for(
        kernel: &Kernel,
        given: &[(ArgumentPlace, Spelling)],
        positional: Positional,
    ) -> Result<Self> {
        let is_index = |place| matches!(place, ArgumentPlace::Index(_));
        let wanted = places(kernel).filter(|&(place, _)| is_index(place)).count();
        let count = given.iter().filter(|(place, _)| is_index(*place)).count();
        let is_mixed_up =
            if kernel.is_shader() { count > 0 && wanted == 0 } else { count < given.len() };
        ensure!(!is_mixed_up, "a kernel takes --arg, and a shader --bind and --push\n{kernel}");
        if count != wanted && (positional == Positional::Required || count != 0) {
            bail!("wrong number of arguments: {count} for {wanted}\n{kernel}");
        }
        let mut values: Vec<(ArgumentPlace, LoadedArgument)> = Vec::new();
        for (place, spelling) in given {
            let parameter = places(kernel)
                .find(|found| found.0 == *place || place.is_array_of(found.0))
                .map(|found| found.1);
            let value = LoadedArgument::load(spelling, parameter).context(*place)?;
            let is_repeat = values
                .iter()
                .any(|old| old.0 == *place && old.1.is_sampler() == value.is_sampler());
            ensure!(!is_repeat, "{place} is given twice");
            values.push((*place, value));
        }
        Ok(Self { values })
    }

    /// An argument for each of the kernel's parameters.
    pub fn arguments(&self, kernel: &Kernel) -> Result<Vec<Argument<'_>>> {
        places(kernel)
            .enumerate()
            .map(|(index, it)| self.argument_of(kernel, it.0, index))
            .collect()
    }

    /// A copy of what is given for each of the kernel's parameters.
    #[allow(unsafe_code)]
    pub fn copies(&self, kernel: &Kernel) -> Result<Vec<Option<Input>>> {
        let mut copies = Vec::new();
        for (index, (place, _)) in places(kernel).enumerate() {
            if self.at(place).next().is_none() {
                copies.push(None);
                continue;
            }
            let argument = self.argument_of(kernel, place, index)?;
            // SAFETY: the memory is ours, and nothing is running.
            copies.push(Some(unsafe { Input::copy_of(argument)? }));
        }
        Ok(copies)
    }

    fn argument_of(
        &self,
        kernel: &Kernel,
        place: ArgumentPlace,
        index: usize,
    ) -> Result<Argument<'_>> {
        let (found, parameter) = (self.argument(kernel, place, index), &kernel.parameters()[index]);
        found.map_err(|error| anyhow!("{place}, {parameter}: {error:#}\n{kernel}"))
    }

    fn argument(
        &self,
        kernel: &Kernel,
        place: ArgumentPlace,
        index: usize,
    ) -> Result<Argument<'_>> {
        let parameter = &kernel.parameters()[index];
        let sampler = self.at(place).find_map(|value| match value {
            LoadedArgument::Sampler(sampler) => Some(*sampler),
            _ => None,
        });
        let wants_sampler = parameter.kind == ParameterKind::Sampler;
        // A place may hold both an image and a sampler. Take the one that is wanted, if it is there.
        let value = self.at(place).max_by_key(|value| value.is_sampler() == wants_sampler);
        Ok(match value.context("it was not given")? {
            LoadedArgument::Numbers(array) if parameter.kind != ParameterKind::Value => {
                Argument::Value(&array.data)
            }
            LoadedArgument::Array(array) | LoadedArgument::Numbers(array) => {
                array.view().argument(kernel, index)?
            }
            LoadedArgument::Texture(texture, _) => texture.argument(parameter, sampler),
            LoadedArgument::Local(bytes) => Argument::Local(*bytes),
            LoadedArgument::Sampler(sampler) => kernel.sampler(*sampler),
        })
    }

    fn at(&self, place: ArgumentPlace) -> impl Iterator<Item = &LoadedArgument> {
        let own = move || self.values.iter().filter(move |it| it.0 == place).map(|it| &it.1);
        let shared = self.values.iter().filter(move |it| it.0.is_array_of(place)).map(|it| &it.1);
        own().chain(
            shared.filter(move |shared| own().all(|it| it.is_sampler() != shared.is_sampler())),
        )
    }

    /// All the memory that a kernel can write.
    pub fn memories(&mut self) -> impl Iterator<Item = &mut [u8]> {
        self.values.iter_mut().filter_map(|(_, value)| match value {
            LoadedArgument::Array(array) => Some(&mut *array.data),
            LoadedArgument::Texture(texture, array) => texture.copy().or(Some(&mut array.data)),
            _ => None,
        })
    }

    /// A copy of a buffer or an image, as it would be saved.
    pub fn result(&self, place: ArgumentPlace) -> Result<Array> {
        let array = self.at(place).find_map(|value| match value {
            LoadedArgument::Array(array) => Some(array.copy()),
            LoadedArgument::Texture(texture, array) => Some(contents(texture, array)),
            _ => None,
        });
        array.context("it is no buffer or image of this launch")?
    }

    /// The array that each of [`Inputs::memories`] came from.
    pub fn arrays(&self) -> impl Iterator<Item = (ArgumentPlace, &Array)> {
        self.values.iter().filter_map(|(place, value)| match value {
            LoadedArgument::Array(array) | LoadedArgument::Texture(_, array) => {
                Some((*place, array))
            }
            _ => None,
        })
    }

    pub fn check_savable(&self, place: ArgumentPlace, path: &Path) -> Result<()> {
        let outcome = self.at(place).find_map(|value| match value {
            LoadedArgument::Array(array) | LoadedArgument::Texture(_, array) => {
                Some(array.check_savable(path))
            }
            _ => None,
        });
        let outcome = outcome.context("it is no buffer or image of this launch").flatten();
        outcome.with_context(|| format!("cannot save {place} as {}", path.display()))
    }

    pub fn save(&self, place: ArgumentPlace, path: &Path, outputs: &mut Outputs) -> Result<()> {
        self.at(place).try_for_each(|value| match value {
            LoadedArgument::Array(array) => array.save(path, outputs),
            LoadedArgument::Texture(texture, array) => {
                contents(texture, array)?.save(path, outputs)
            }
            _ => Ok(()),
        })
    }
}

impl LoadedArgument {
    fn load(spelling: &Spelling, parameter: Option<&Parameter>) -> Result<Self> {
        let is_image = parameter.is_some_and(|parameter| parameter.kind.image_axes().is_some());
        let texture = |parameter, first: &ArraySource, later: Levels, format| {
            let array = first.load()?;
            anyhow::Ok(Self::Texture(Texture::new(parameter, array.view(), later, format)?, array))
        };
        Ok(match (spelling, parameter) {
            (Spelling::Array(source), Some(it)) if is_image => {
                texture(it, source, Levels::Given(&[]), None)?
            }
            (Spelling::Image(format, source), Some(it)) => {
                texture(it, source, Levels::Given(&[]), *format)?
            }
            (Spelling::Mips(format, sources), Some(it)) => {
                let later =
                    sources[1..].iter().map(ArraySource::load).collect::<Result<Vec<_>>>()?;
                let later: Vec<_> = later.iter().map(Array::view).collect();
                let later = if later.is_empty() { Levels::Made } else { Levels::Given(&later) };
                texture(it, &sources[0], later, *format)?
            }
            (Spelling::Mips(_, sources), ..) => Self::Array(sources[0].load()?),
            (
                Spelling::Numbers(ty, bytes),
                Some(Parameter { kind: ParameterKind::Buffer, binding: Some(_), .. }),
            ) => Self::Array(Array::rows(*ty, bytes, 1)?),
            (Spelling::Array(source) | Spelling::Image(_, source), ..) => {
                Self::Array(source.load()?)
            }
            // A binding that the shader does not use may be there for its address.
            (Spelling::Numbers(ty, bytes), None) => Self::Array(Array::rows(*ty, bytes, 1)?),
            (Spelling::Numbers(ty, bytes), ..) => {
                // A vector of three takes the room of four.
                let mut bytes = bytes.clone();
                if parameter.is_some_and(|parameter| parameter.components == Some(3))
                    && bytes.len() * 8 == 3 * ty.bits() as usize
                {
                    bytes.resize(bytes.len() / 3 * 4, 0);
                }
                Self::Numbers(Array::rows(*ty, &bytes, 1)?)
            }
            (Spelling::Local(bytes), ..) => Self::Local(*bytes),
            (Spelling::Sampler(sampler), ..) => Self::Sampler(*sampler),
        })
    }

    fn is_sampler(&self) -> bool {
        matches!(self, Self::Sampler(_))
    }
}

fn places(kernel: &Kernel) -> impl Iterator<Item = (ArgumentPlace, &Parameter)> {
    kernel.parameters().iter().enumerate().map(|(index, parameter)| match parameter.binding {
        Some(binding) if let Some(index) = parameter.array_index => {
            (ArgumentPlace::Element(binding, index), parameter)
        }
        Some(binding) => (ArgumentPlace::Binding(binding), parameter),
        None if kernel.is_shader() && parameter.port.is_none() => {
            (ArgumentPlace::PushConstants, parameter)
        }
        None => (ArgumentPlace::Index(index), parameter),
    })
}

/// The texels of the first level, with the channels that they came with.
fn contents(texture: &Texture, first: &Array) -> Result<Array> {
    let mut copy = first.copy()?;
    texture.copy_back(&mut copy.data);
    Ok(copy)
}
