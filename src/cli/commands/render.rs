//! `spirl render`.

use std::path::PathBuf;

use anyhow::{Result, bail};
use spirl::Scalar;
use spirl::runtime::{Argument, Image, Program, Renderer};

use crate::arguments::module::ModuleOptions;
use crate::arguments::spelling::{ArgumentPlace, ArraySource, Spelling};
use crate::arguments::values;
use crate::launch::LaunchOptions;
use crate::launch::inputs::Inputs;
use crate::launch::timing::timed;
use crate::{Usage, input};

const HELP: &str = "\
The shader gets FragCoord, and a vec2 at location 0 that runs from 0 to 1 across the picture.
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
    /// Where to write: 8 bits a channel as .png, or the shader's numbers as .npy; - prints them
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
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

impl Render {
    pub fn run(self) -> Result<()> {
        const PICTURE: ArgumentPlace = ArgumentPlace::Index(0);
        if self.launch.compiler.local.is_some() {
            bail!(Usage("a fragment shader has no groups for --local to shape".into()));
        }
        let mut session = self.launch.start()?;
        let renderer = timed(&mut session.compile_ms, || -> Result<_> {
            let program = Program::new(&session.host.runtime, self.module.load()?)?;
            Ok(Renderer::new(&program, self.launch.compiler.entry.as_deref())?)
        })?;
        let picture = self.picture(renderer.kernel().parameters()[0].element)?;
        let mut inputs =
            Inputs::load(renderer.kernel(), &self.launch.resources.given(vec![picture]))?;
        let prepare = |arguments: &[Argument]| renderer.prepare(arguments);
        session.launch(renderer.kernel(), &mut inputs, prepare, &[(PICTURE, self.output.clone())])
    }

    /// An empty image for a shader whose colours are of this type.
    fn picture(&self, channel: Option<Scalar>) -> Result<Spelling> {
        let is_png = input::has_suffix(&self.output, "png");
        let element = match channel.unwrap_or(Scalar::Float(32)) {
            Scalar::Float(_) if is_png => Scalar::Unsigned(8),
            _ if self.srgb => bail!(Usage("--srgb is for a .png of a shader's floats".into())),
            _ if is_png => bail!("the shader's colours are integers, so save them as .npy"),
            Scalar::Float(_) => Scalar::Float(32),
            Scalar::Unsigned(_) => Scalar::Unsigned(32),
            _ => Scalar::Signed(32),
        };
        let format = self.srgb.then(|| "srgba8".parse()).transpose()?;
        Ok(Spelling::Image(
            format,
            ArraySource::Zeros(element, vec![self.size[1], self.size[0], 4]),
        ))
    }
}
