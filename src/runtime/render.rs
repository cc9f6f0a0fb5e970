//! Runs a fragment shader over a whole picture.

use super::{Argument, Dispatch, Grid, Kernel, Program};
use crate::Result;
use crate::abi::Ports;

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
        let entry = program.module().stage(spirv::ExecutionModel::Fragment, name)?;
        program.kernel_of(entry, Ports::Picture).map(Self)
    }

    /// The kernel that it runs, whose first parameter is the picture. The shader's resources follow.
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
