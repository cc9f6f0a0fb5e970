//! Saves the inputs that show a difference, and spells the commands that run each module on them.

use std::path::{Path, PathBuf};

use anyhow::Result;
use spirl::roundtrip::{Input, Witness};
use spirl::runtime::{Argument, Image};
use spirl::{Parameter, Scalar};

use crate::array::Array;
use crate::{output, text};

/// The files' names start with `stem`. `options` are for both commands.
pub fn keep(
    witness: &Witness,
    stem: &Path,
    modules: [&PathBuf; 2],
    options: &[String],
) -> Result<Vec<String>> {
    let list = |numbers: &[u64]| numbers.iter().map(u64::to_string).collect::<Vec<_>>().join(",");
    let range =
        [("global", &witness.global), ("local", &witness.local), ("offset", &witness.offset)];
    let mut shared: Vec<_> =
        range.iter().map(|(name, numbers)| format!("--{name}={}", list(numbers))).collect();
    shared.extend(witness.constants.iter().map(|(id, value)| format!("--spec={id}={value}")));
    let size = witness.sub_group_size;
    shared.extend([
        format!("--width={size}"),
        format!("--sub-group-size={size}"),
        "--checked".into(),
    ]);
    shared.extend(witness.differing.map(|_| "--allow-races".into()));

    let mut commands = Vec::new();
    for (module, parameters) in modules.into_iter().zip(&witness.parameters) {
        let mut words =
            [&["spirl".into(), "run".into(), module.display().to_string()], options, &shared]
                .concat();
        let is_shader = parameters.iter().any(|(it, _)| it.binding.is_some() || it.port.is_some());
        for (index, (parameter, input)) in parameters.iter().enumerate() {
            let element = parameter.array_index.map(|it| format!("[{it}]")).unwrap_or_default();
            let place = parameter.binding.map_or(index.to_string(), |it| format!("{it}{element}"));
            for spelling in
                spell(&witness.inputs[*input], parameter, &format!("{}-{input}", stem.display()))?
            {
                words.push(match parameter.binding {
                    Some(_) => format!("--bind={place}={spelling}"),
                    None if is_shader && parameter.port.is_none() => format!("--push={spelling}"),
                    None => format!("--arg={spelling}"),
                });
            }
            words.extend((witness.differing == Some(*input)).then(|| format!("--save={place}=-")));
        }
        commands.push(text::shell_line(&words));
    }
    if witness.has_addresses {
        commands
            .push("# The inputs hold addresses. Give each anew, as in --set NAME=@9999.0".into());
    }
    Ok(commands)
}

/// Saves an input's arrays, and gives the words for it: two for an image with its sampler.
fn spell(input: &Input, parameter: &Parameter, stem: &str) -> Result<Vec<String>> {
    Ok(match input.argument(parameter) {
        Argument::Local(bytes) => vec![format!("local:{bytes}")],
        Argument::Sampler(it) => vec![format!("sampler:{it}")],
        Argument::Image(image) => vec![levels(input, parameter, &image, stem)?],
        Argument::SampledImage(image, it) => {
            vec![levels(input, parameter, &image, stem)?, format!("sampler:{it}")]
        }
        argument => {
            let bytes = if let Argument::Value(bytes) = argument { bytes } else { input.bytes() };
            let fits = |ty: &Scalar| {
                matches!(ty.bits(), 8 | 16 | 32 | 64)
                    && (8 * bytes.len()).is_multiple_of(ty.bits() as usize)
            };
            let ty = parameter.element.filter(fits).unwrap_or(Scalar::Unsigned(8));
            vec![save(
                ty,
                vec![8 * bytes.len() as u64 / u64::from(ty.bits())],
                bytes,
                &format!("{stem}.npy"),
            )?]
        }
    })
}

/// An image as an array of its texels' bytes for each level.
fn levels(input: &Input, parameter: &Parameter, image: &Image, stem: &str) -> Result<String> {
    let axes = parameter.kind.image_axes().expect("it is an image");
    let level = |level: u32| {
        let outer = [(axes.layered, image.layers), (axes.multisampled, image.samples)]
            .into_iter()
            .filter(|it| it.0);
        let lengths = image.extent_of(level).into_iter().take(axes.dimensions as usize).rev();
        let shape: Vec<_> = outer
            .map(|it| it.1)
            .chain(lengths)
            .chain([image.format.texel_bytes()])
            .map(u64::from)
            .collect();
        let bytes = &input.bytes()[image.bytes_of_levels(level) as usize..]
            [..shape.iter().product::<u64>() as usize];
        let (ty, shape) = match image.format.to_string().strip_prefix("rgba32") {
            Some(kind) => {
                let ty = match kind {
                    "f" => Scalar::Float(32),
                    "i" => Scalar::Signed(32),
                    _ => Scalar::Unsigned(32),
                };
                (ty, [&shape[..shape.len() - 1], &[4]].concat())
            }
            None => (Scalar::Unsigned(8), shape),
        };
        save(ty, shape, bytes, &format!("{stem}-level{level}.npy"))
    };
    let files = (0..image.levels).map(level).collect::<Result<Vec<_>>>()?;
    Ok(format!(
        "{}:{}:{}",
        if files.len() > 1 { "mips" } else { "image" },
        image.format,
        files.join("+")
    ))
}

fn save(ty: Scalar, shape: Vec<u64>, bytes: &[u8], path: &str) -> Result<String> {
    let mut array = Array::zeros(ty, shape)?;
    array.data.copy_from_slice(bytes);
    output::write_in_folder(Path::new(path), &array.to_npy()?)?;
    Ok(path.into())
}
