//! Matches what the command line gives with what a kernel takes.

use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use spirl::roundtrip::Input;
use spirl::runtime::{Addressing, Argument, Filter, Kernel, Sampler};
use spirl::{Parameter, ParameterKind, Scalar};

use super::named::{NamedValues, Patch, PatchContents};
use super::texture::Texture;
use crate::arguments::spelling::{ArgumentPlace, Spelling};
use crate::array::{Array, stands_for};
use crate::output::{Outputs, complain};

/// A launch's arguments, loaded.
pub struct Inputs {
    /// A combined image and sampler has its place twice.
    values: Vec<(ArgumentPlace, LoadedArgument)>,
}

enum LoadedArgument {
    Array(Array),
    Texture(Texture),
    Numbers(Scalar, Vec<u8>),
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
            let zeros = Array::zeros(ty, vec![end.div_ceil((ty.bits() / 8).into())])?;
            self.values.push((place, LoadedArgument::Array(zeros)));
        }
        let memory = self.values.iter_mut().find_map(|(own, value)| match value {
            LoadedArgument::Array(array) if *own == place => Some(&mut *array.data),
            LoadedArgument::Numbers(_, bytes) if *own == place => Some(&mut bytes[..]),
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
            let contents = parameter.and_then(|parameter| kernel.contents(parameter));
            if let (LoadedArgument::Array(array), Some(contents)) = (&value, contents) {
                array.check_fields(contents).context(*place)?;
            }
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
            .map(|(place, parameter)| self.argument_of(kernel, place, parameter))
            .collect()
    }

    /// A copy of what is given for each of the kernel's parameters.
    #[allow(unsafe_code)]
    pub fn copies(&self, kernel: &Kernel) -> Result<Vec<Option<Input>>> {
        let mut copies = Vec::new();
        for (place, parameter) in places(kernel) {
            if self.at(place).next().is_none() {
                copies.push(None);
                continue;
            }
            let argument = self.argument_of(kernel, place, parameter)?;
            // SAFETY: the memory is ours, and nothing is running.
            copies.push(Some(unsafe { Input::copy_of(argument)? }));
        }
        Ok(copies)
    }

    fn argument_of(
        &self,
        kernel: &Kernel,
        place: ArgumentPlace,
        parameter: &Parameter,
    ) -> Result<Argument<'_>> {
        let found = self.argument(place, parameter, kernel.is_shader() && parameter.port.is_none());
        found.map_err(|error| anyhow!("{place}, {parameter}: {error:#}\n{kernel}"))
    }

    fn argument(
        &self,
        place: ArgumentPlace,
        parameter: &Parameter,
        is_shader: bool,
    ) -> Result<Argument<'_>> {
        // A shader's coordinates always run from 0 to 1.
        let adapt = |mut sampler: Sampler| {
            sampler.normalized |= is_shader;
            sampler
        };
        let sampler = self.at(place).find_map(|value| match value {
            LoadedArgument::Sampler(sampler) => Some(adapt(*sampler)),
            _ => None,
        });
        let wants_sampler = parameter.kind == ParameterKind::Sampler;
        // A place may hold both an image and a sampler. Take the one that is wanted, if it is there.
        let value = self.at(place).max_by_key(|value| value.is_sampler() == wants_sampler);
        Ok(match (value.context("it was not given")?, parameter.kind) {
            (LoadedArgument::Array(array), ParameterKind::Value) => {
                Argument::Value(by_value(array.scalar(), &array.data, parameter, is_shader)?)
            }
            (LoadedArgument::Array(array), _) => {
                check_element(array.scalar(), parameter, is_shader)?;
                if parameter.components == Some(3) && !is_shader && parameter.port.is_none() {
                    array.check_room_of_four()?;
                }
                Argument::Buffer(array.bytes())
            }
            (LoadedArgument::Numbers(ty, bytes), ParameterKind::Value) => {
                Argument::Value(by_value(Some(*ty), bytes, parameter, is_shader)?)
            }
            (LoadedArgument::Numbers(_, bytes), _) => Argument::Value(bytes),
            (LoadedArgument::Texture(texture), ParameterKind::SampledImage(_)) => {
                let mut default = Sampler::new(Filter::Linear, Addressing::Repeat, true);
                default.mip_filter = Filter::Linear;
                Argument::SampledImage(texture.image, sampler.unwrap_or(default))
            }
            (LoadedArgument::Texture(texture), _) => Argument::Image(texture.image),
            (LoadedArgument::Local(bytes), _) => Argument::Local(*bytes),
            (LoadedArgument::Sampler(sampler), _) => Argument::Sampler(adapt(*sampler)),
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
            LoadedArgument::Texture(texture) => Some(&mut *texture.array.data),
            _ => None,
        })
    }

    /// A copy of a buffer or an image, as it would be saved.
    pub fn result(&self, place: ArgumentPlace) -> Result<Array> {
        let array = self.at(place).find_map(|value| match value {
            LoadedArgument::Array(array) => Some(array.copy()),
            LoadedArgument::Texture(texture) => Some(texture.contents()),
            _ => None,
        });
        array.context("it is no buffer or image of this launch")?
    }

    /// The arrays that hold [`Inputs::memories`].
    pub fn arrays(&self) -> impl Iterator<Item = (ArgumentPlace, &Array)> {
        self.values.iter().filter_map(|(place, value)| match value {
            LoadedArgument::Array(array) | LoadedArgument::Texture(Texture { array, .. }) => {
                Some((*place, array))
            }
            _ => None,
        })
    }

    pub fn check_savable(&self, place: ArgumentPlace, path: &Path) -> Result<()> {
        let outcome = self.at(place).find_map(|value| match value {
            LoadedArgument::Array(array) => Some(array.check_savable(path)),
            LoadedArgument::Texture(texture) => {
                Some(texture.contents().and_then(|it| it.check_savable(path)))
            }
            _ => None,
        });
        let outcome = outcome.context("it is no buffer or image of this launch").flatten();
        outcome.with_context(|| format!("cannot save {place} as {}", path.display()))
    }

    pub fn save(&self, place: ArgumentPlace, path: &Path, outputs: &mut Outputs) -> Result<()> {
        self.at(place).try_for_each(|value| match value {
            LoadedArgument::Array(array) => array.save(path, outputs),
            LoadedArgument::Texture(texture) => texture.contents()?.save(path, outputs),
            _ => Ok(()),
        })
    }
}

impl LoadedArgument {
    fn load(spelling: &Spelling, parameter: Option<&Parameter>) -> Result<Self> {
        let axes = parameter.and_then(|parameter| parameter.kind.image_axes());
        let element = parameter.and_then(|parameter| parameter.element);
        Ok(match (spelling, axes, parameter) {
            (Spelling::Array(source), Some(axes), _) => {
                Self::Texture(Texture::new(source.load()?, None, axes, element)?)
            }
            (Spelling::Image(format, source), Some(axes), _) => {
                Self::Texture(Texture::new(source.load()?, *format, axes, element)?)
            }
            (Spelling::Mips(format, sources), Some(axes), _) => {
                let mut levels =
                    sources.iter().map(|it| Texture::new(it.load()?, *format, axes, element));
                let first = levels.next().context("it has no level")??;
                Self::Texture(first.with_levels(&levels.collect::<Result<Vec<_>>>()?)?)
            }
            (Spelling::Image(..) | Spelling::Mips(..), None, Some(parameter)) => {
                bail!("{parameter} was given an image")
            }
            (Spelling::Mips(_, sources), ..) => Self::Array(sources[0].load()?),
            (
                Spelling::Numbers(ty, bytes),
                _,
                Some(Parameter { kind: ParameterKind::Buffer, binding: Some(_), .. }),
            ) => Self::Array(Array::rows(*ty, bytes, 1)?),
            (Spelling::Array(source) | Spelling::Image(_, source), ..) => {
                Self::Array(source.load()?)
            }
            // A binding that the shader does not use may be there for its address.
            (Spelling::Numbers(ty, bytes), _, None) => Self::Array(Array::rows(*ty, bytes, 1)?),
            (Spelling::Numbers(ty, bytes), ..) => {
                // A vector of three takes the room of four.
                let mut bytes = bytes.clone();
                if parameter.is_some_and(|parameter| parameter.components == Some(3))
                    && bytes.len() * 8 == 3 * ty.bits() as usize
                {
                    bytes.resize(bytes.len() / 3 * 4, 0);
                }
                Self::Numbers(*ty, bytes)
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

/// The bytes for a value. Push constants may be given with more after them, such as padding.
fn by_value<'a>(
    given: Option<Scalar>,
    bytes: &'a [u8],
    parameter: &Parameter,
    is_shader: bool,
) -> Result<&'a [u8]> {
    check_element(given, parameter, is_shader)?;
    Ok(bytes.get(..parameter.bytes as usize).filter(|_| is_shader).unwrap_or(bytes))
}

/// Fails if numbers of the `given` type cannot be what the parameter means.
fn check_element(given: Option<Scalar>, parameter: &Parameter, is_shader: bool) -> Result<()> {
    let Some((given, wanted)) = given.zip(parameter.element) else { return Ok(()) };
    let fits = match (given, wanted) {
        // Raw bytes.
        (Scalar::Unsigned(8), _) => true,
        // A block is a struct, which takes any bytes; but NumPy's default of 64 bits is a common slip.
        _ if is_shader => given.bits() < 64 || wanted.bits() == 64,
        _ if parameter.components.is_none() => true,
        _ if wanted.bits() == 8 && parameter.kind == ParameterKind::Buffer => true,
        _ => stands_for(given, wanted),
    };
    ensure!(fits, "it takes {}, and was given {}", both_names(wanted), both_names(given));
    Ok(())
}

/// A type as the command line and NumPy call it.
fn both_names(ty: Scalar) -> String {
    let family = match ty {
        Scalar::Float(_) => "float",
        Scalar::Unsigned(_) => "uint",
        _ => "int",
    };
    format!("{ty} ({family}{})", ty.bits())
}
