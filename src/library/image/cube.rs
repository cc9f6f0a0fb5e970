//! The faces of a cube, in Vulkan's order: +x, -x, +y, -y, +z, -z.

use super::texel::choose;
use crate::library::Expr;

/// The face that a direction points at, how far it points that way, and how far right and down.
fn orient([x, y, z]: [Expr<'_>; 3]) -> (Expr<'_>, Expr<'_>, [Expr<'_>; 2]) {
    let along_z = z.abs().ge(x.abs()) & z.abs().ge(y.abs());
    let along_y = !along_z & y.abs().ge(x.abs());
    let major = x.unless(along_y, y).unless(along_z, z);
    let right = (-z).unless(along_z, x).flip_by(major).unless(along_y, x);
    let down = (-y).unless(along_y, z.flip_by(y));
    let pair = along_z.select(x.body.i32(4), along_y.to_int(32) * 2);
    (pair + major.is_sign_negative().to_int(32), major.abs(), [right, down])
}

/// The face that a direction points at, and the place on it from 0 to 1.
pub fn project(direction: [Expr<'_>; 3]) -> (Expr<'_>, [Expr<'_>; 2]) {
    let (face, distance, place) = orient(direction);
    (face, place.map(|each| each.mad(0.5 / distance, 0.5)))
}

/// The face and the texel that stand for one that may lie just over an edge, so that a filter
/// leaves no seam. The indices are still to be clamped, which takes one over a corner to one of the
/// three that meet there.
pub fn cross_edge<'a>(
    face: Expr<'a>,
    texel: [Expr<'a>; 2],
    size: Expr<'a>,
) -> (Expr<'a>, [Expr<'a>; 2]) {
    // The texel's centre, in half texels from the cube's.
    let out = size.to_float(32);
    let [right, down] = texel.map(|index| (index * 2 + 1 - size).to_float(32));
    let centres = [
        [out, -down, -right],
        [-out, -down, right],
        [right, out, down],
        [right, -out, -down],
        [right, -down, out],
        [-right, -down, -out],
    ];
    let (face, _, place) =
        orient([0, 1, 2].map(|axis| choose(face, &centres.map(|all| all[axis]))));
    (face, place.map(|each| ((each + out) * 0.5).to_int(32)))
}
