//! The faces of a cube, in Vulkan's order: +x, -x, +y, -y, +z, -z.

use super::texel::choose;
use crate::library::Expr;

/// The face that a direction points at, and how far `vector` points that way, and right and down.
fn orient_by<'a>(
    direction: [Expr<'a>; 3],
    vector: [Expr<'a>; 3],
) -> (Expr<'a>, Expr<'a>, [Expr<'a>; 2]) {
    let [size_x, size_y, size_z] = direction.map(Expr::abs);
    let along_z = size_z.ge(size_x) & size_z.ge(size_y);
    let along_y = !along_z & size_y.ge(size_x);
    let major_of = |[x, y, z]: [Expr<'a>; 3]| x.unless(along_y, y).unless(along_z, z);
    let ([x, y, z], major) = (vector, major_of(direction));
    let right = (-z).unless(along_z, x).flip_by(major).unless(along_y, x);
    let down = (-y).unless(along_y, z.flip_by(major));
    let pair = along_z.select(x.body.i32(4), along_y.to_int(32) * 2);
    (pair + major.is_sign_negative().to_int(32), major_of(vector).flip_by(major), [right, down])
}

fn orient(direction: [Expr<'_>; 3]) -> (Expr<'_>, Expr<'_>, [Expr<'_>; 2]) {
    orient_by(direction, direction)
}

/// The face that a direction points at, and the place on it from 0 to 1.
pub fn project(direction: [Expr<'_>; 3]) -> (Expr<'_>, [Expr<'_>; 2]) {
    let (face, distance, place) = orient(direction);
    (face, place.map(|each| each.mad(0.5 / distance, 0.5)))
}

/// The derivative of that place, from the direction's.
pub fn project_gradient<'a>(direction: [Expr<'a>; 3], gradient: [Expr<'a>; 3]) -> [Expr<'a>; 2] {
    let ((_, distance, place), (_, outwards, along)) =
        (orient(direction), orient_by(direction, gradient));
    [0, 1].map(|axis| (along[axis] - place[axis] / distance * outwards) * (0.5 / distance))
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
