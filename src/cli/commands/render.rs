//! `spirl render`.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use spirl::runtime::{Argument, Attachments, Image, Renderer, Target};
use spirl::{Parameter, Scalar};

use crate::arguments::module::ModuleOptions;
use crate::arguments::spelling::{ArgumentPlace, ArraySource, Spelling};
use crate::arguments::values;
use crate::array::Array;
use crate::launch::LaunchOptions;
use crate::launch::inputs::Inputs;
use crate::launch::timing::timed;
use crate::{Usage, input};

const HELP: &str = "\
The shader gets FragCoord, and a vec2 at location 0 that runs from 0 to 1 across the picture.
Give any other input with --set, as numbers or as an array of height x width x components.
Resources are spelled as for `spirl run`. A discarded pixel stays transparent black.

The module runs as native code, and without --checked nothing keeps it inside its buffers.

Examples:
  spirl render contours.spv --size 1280x720 -o out.png
  spirl render contours.spv --size 64x48 -o out.npy";

/// Run a fragment shader over a whole picture
#[derive(clap::Args)]
#[command(after_help = HELP)]
pub struct Render {
    #[command(flatten)]
    module: ModuleOptions,
    /// The picture's size in pixels
    #[arg(long, value_name = "WIDTHxHEIGHT", value_parser = size)]
    size: [u64; 2],
    /// Where to write: 8 bits a channel as .png, or the shader's numbers as .npy; - prints them.
    /// The target is a location or `depth`, and by default 0
    #[arg(short, long, value_name = "[TARGET=]FILE", value_parser = output, required = true)]
    output: Vec<(Target, PathBuf)>,
    /// Encode the colours of a .png as sRGB, for a shader that gives linear light
    #[arg(long)]
    srgb: bool,
    #[command(flatten)]
    launch: LaunchOptions,
}

fn size(text: &str) -> Result<[u64; 2], String> {
    let most = u64::from(Image::MAX_EXTENT);
    let lengths = values::shape(text).ok().and_then(|it| <[u64; 2]>::try_from(it).ok());
    let lengths = lengths.filter(|it| it.iter().all(|length| (1..=most).contains(length)));
    lengths.ok_or_else(|| format!("expected two lengths from 1 to {most}, as in 1280x720"))
}

fn output(text: &str) -> Result<(Target, PathBuf), std::convert::Infallible> {
    Ok(match text.split_once('=') {
        Some(("depth", file)) => (Target::Depth, file.into()),
        Some((location, file)) if let Ok(location) = location.parse() => {
            (Target::Colour(location), file.into())
        }
        _ => (Target::Colour(0), text.into()),
    })
}

impl Render {
    pub fn run(self) -> Result<()> {
        if self.launch.compiler.local.is_some() {
            bail!(Usage("a fragment shader has no groups for --local to shape".into()));
        }
        let mut session = self.launch.start()?;
        let (program, mut named) = session.load(&self.module)?;
        let entry = self.launch.compiler.entry.as_deref();
        let mut attachments = Attachments::default();
        attachments.targets = self.output.iter().map(|it| it.0).collect();
        let (mut constants, mut per_pixel) = (Vec::new(), Vec::new());
        for parameter in Renderer::shader(&program, entry)?.parameters() {
            let (names, arrays, source) = match named.input(parameter, 1)? {
                Some(source @ ArraySource::Rows(..)) => {
                    (&mut attachments.constants, &mut constants, source)
                }
                Some(source) => (&mut attachments.per_pixel, &mut per_pixel, source),
                None => continue,
            };
            names.push(parameter.name.clone());
            arrays.push(Spelling::Array(source));
        }
        let first_per_pixel = self.output.len() + constants.len();
        let renderer =
            timed(&mut session.compile_ms, || Renderer::with(&program, entry, attachments))?;
        let kernel = renderer.kernel();

        let targets = self.output.iter().zip(kernel.parameters());
        let pictures = targets.map(|((target, path), it)| self.picture(*target, path, it.element));
        let given = [pictures.collect::<Result<_>>()?, constants, per_pixel].concat();
        let per_pixel = first_per_pixel..given.len();
        let mut inputs = Inputs::load(kernel, &self.launch.resources.given(given), named)?;
        for (place, array) in inputs.arrays() {
            if let ArgumentPlace::Index(index) = place
                && per_pixel.contains(&index)
            {
                self.check_per_pixel(&kernel.parameters()[index], array)?;
            }
        }
        let save: Vec<_> = (0..)
            .map(ArgumentPlace::Index)
            .zip(self.output.iter().map(|it| it.1.clone()))
            .collect();
        session.launch(
            kernel,
            &mut inputs,
            |arguments: &[Argument]| renderer.prepare(arguments),
            &save,
        )
    }

    /// An array of another shape would be read askew.
    fn check_per_pixel(&self, input: &Parameter, array: &Array) -> Result<()> {
        let [width, height] = self.size;
        ensure!(
            array.shape.starts_with(&[height, width])
                && array.data.len() as u64 / (height * width) == input.bytes,
            "--set {input} takes {height} x {width} records, and was given {}",
            array.view()
        );
        Ok(())
    }

    /// An empty image for a target whose numbers are of this type.
    fn picture(&self, target: Target, path: &Path, channel: Option<Scalar>) -> Result<Spelling> {
        let is_png = input::has_suffix(path, "png");
        let is_srgb = self.srgb && target != Target::Depth;
        let element = match channel.unwrap_or(Scalar::Float(32)) {
            Scalar::Float(_) if is_png => Scalar::Unsigned(8),
            _ if is_srgb => bail!(Usage("--srgb is for a .png of a shader's floats".into())),
            _ if is_png => bail!("the shader's colours are integers, so save them as .npy"),
            Scalar::Float(_) => Scalar::Float(32),
            Scalar::Unsigned(_) => Scalar::Unsigned(32),
            _ => Scalar::Signed(32),
        };
        let (format, [width, height]) = (is_srgb.then(|| "srgba8".parse()).transpose()?, self.size);
        let shape =
            if target == Target::Depth { vec![height, width] } else { vec![height, width, 4] };
        Ok(Spelling::Image(format, ArraySource::Zeros(element, shape)))
    }
}
