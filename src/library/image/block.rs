//! Intel's block reads and writes, in which a sub-group moves rows of an image's bytes unconverted.
//!
//! The coordinate counts bytes along x. Component `c` of lane `l` is word `l` from there, `c` rows down.
//! The lane is the last operand.

use super::descriptor::{ImageAxis, ImageFields};
use super::{image, operand};
use crate::library::Expr;
use crate::library::call::{Call, Outcome, Refusal, require};
use crate::llvm::Type;

/// One lane's words.
struct Column<'a> {
    /// The image, with a byte as the step along x, up to the last place where a word fits.
    image: ImageFields<'a>,
    x: Expr<'a>,
    y: Expr<'a>,
}

impl<'a> Column<'a> {
    fn new(call: Call<'a>, words: Type<'a>) -> Result<Self, Refusal> {
        let (mut image, lane) = (image(call)?, operand(call, call.operands.len() - 1)?);
        require(image.axes.len() == 2 && words.scalar().is_int())?;
        let point = image.coordinates(operand(call.expect(false, 1..2)?, 1)?)?;
        let bytes = i64::from(words.bits().ok_or(Refusal::Types)? / 8);
        let ImageAxis { length, pitch } = image.axes[0];
        let length = (length * image.texel_bytes - (bytes - 1)).max(0);
        image.axes[0] = ImageAxis { length, pitch: pitch.constant(1) };
        Ok(Self { image, x: point[0] + lane * bytes, y: point[1] })
    }
}

/// Outside the image, a read gives the word at its edge.
pub fn read(call: Call<'_>) -> Outcome<'_> {
    let Column { image, x, y } = Column::new(call, call.result)?;
    let (word, rows) = (call.result.scalar(), call.result.lanes().unwrap_or(1));
    let words = call.body.branch(image.axes[0].length.gt(0), |has_word| {
        let load = |row: u32| {
            let position = [image.axes[0].clamp(x), image.axes[1].clamp(y + i64::from(row))];
            let loaded = image.address(&position).load(word);
            loaded.value.set_alignment(1);
            loaded
        };
        (0..rows)
            .map(|row| if has_word { load(row) } else { call.body.expr(word.zero()) })
            .collect()
    });
    Ok(call.body.vector(&words))
}

pub fn write(call: Call<'_>) -> Outcome<'_> {
    let words = operand(call, 2)?;
    let Column { image, x, y } = Column::new(call, words.ty())?;
    for (row, word) in (0..).zip(words.members()) {
        let position = [x, y + row];
        call.body.branch(image.contains(&position), |inside| {
            if inside {
                image.address(&position).store(word).set_alignment(1);
            }
            Vec::new()
        });
    }
    Ok(call.nothing())
}
