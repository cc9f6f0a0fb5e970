//! Runs a fragment shader over a whole picture.

use super::{Argument, Dispatch, Grid, Kernel, Program};
use crate::Result;
use crate::abi::{Picture, Ports, Target};

/// What a [`Renderer`] writes, and which inputs its caller gives. The default is the colour at location 0.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Attachments {
    /// Each is an image, and all have one size.
    pub targets: Vec<Target>,
    /// The names of inputs. Each is a buffer with one [record](crate::Port) for all pixels.
    pub constants: Vec<String>,
    /// The same with a record for each pixel, row by row.
    pub per_pixel: Vec<String>,
}

impl Default for Attachments {
    fn default() -> Self {
        Self { targets: vec![Target::Colour(0)], constants: Vec::new(), per_pixel: Vec::new() }
    }
}

/// A fragment shader that covers an image, one invocation for each pixel.
///
/// The shader gets `FragCoord`, and a `vec2` at location 0 that runs from 0 to 1 across the picture.
/// Its output at location 0 replaces the pixel, unless it discards.
///
/// ```
/// use spirl::Module;
/// use spirl::runtime::{Argument, Image, Options, Program, Renderer, Runtime};
///
/// let module = Module::parse(&std::fs::read("spirv-samples/contours.spv")?)?;
/// let program = Program::new(&Runtime::new(Options::default())?, module)?;
/// let mut pixels = vec![0_u8; 64 * 48 * 4];
/// let picture = Image::new(pixels.as_mut_slice(), "rgba8".parse()?, [64, 48, 1]);
/// let dispatch = Renderer::new(&program, None)?.prepare(&[Argument::Image(picture)])?;
/// // SAFETY: the shader touches no memory but the picture.
/// unsafe { dispatch.run()? };
/// assert!(pixels.chunks(4).all(|pixel| pixel[3] == 255));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Renderer(Kernel);

impl Renderer {
    /// The fragment shader of that name, or the only one.
    pub fn new(program: &Program, name: Option<&str>) -> Result<Self> {
        Self::with(program, name, Attachments::default())
    }

    /// The same with other targets, or with inputs of the caller's.
    pub fn with(program: &Program, name: Option<&str>, attachments: Attachments) -> Result<Self> {
        let Attachments { targets, constants, per_pixel } = attachments;
        let entry = program.module().stage(spirv::ExecutionModel::Fragment, name)?;
        program
            .kernel_of(entry, Ports::Picture(Picture { targets, constants, per_pixel }))
            .map(Self)
    }

    /// That shader as it runs on records. Its parameters have all the inputs that it reads.
    pub fn shader(program: &Program, name: Option<&str>) -> Result<Kernel> {
        program.kernel_of(
            program.module().stage(spirv::ExecutionModel::Fragment, name)?,
            Ports::Buffers,
        )
    }

    /// The kernel that it runs. Its parameters are those of the [`Attachments`], in the order of that
    /// struct, and then the shader's resources.
    pub fn kernel(&self) -> &Kernel {
        &self.0
    }

    /// Checks the arguments, and compiles for them if need be.
    pub fn prepare(&self, arguments: &[Argument]) -> Result<Dispatch> {
        let [width, height, _] = match arguments.first() {
            Some(Argument::Image(picture)) => picture.extent.map(u64::from),
            _ => [0; 3],
        };
        // Four work-items in a row are a quad of 2×2 pixels.
        self.0.prepare(Grid::items(&[4 * width.div_ceil(2), height.div_ceil(2)]), arguments)
    }
}
