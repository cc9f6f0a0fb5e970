//! Functions of whole vectors. A scalar is a vector of one component.

use super::float::power_of_two;
use super::{Expr, math};

impl<'a> Expr<'a> {
    /// The vector of a function of each component.
    pub fn map(self, function: impl Fn(Self) -> Self) -> Self {
        self.body.vector(&self.members().into_iter().map(function).collect::<Vec<_>>())
    }

    /// This scalar in each component of a vector like `shape`.
    pub fn spread(self, shape: Self) -> Self {
        shape.map(|_| self)
    }
}

/// The sum of the products of pairs, of which there is at least one.
pub fn sum_of_products<'a>(mut pairs: impl Iterator<Item = (Expr<'a>, Expr<'a>)>) -> Expr<'a> {
    let (x, y) = pairs.next().expect("a vector has a component");
    pairs.fold(x * y, |sum, (x, y)| x.mad(y, sum))
}

fn dot<'a>(p: Expr<'a>, q: Expr<'a>) -> Expr<'a> {
    sum_of_products(p.members().into_iter().zip(q.members()))
}

/// A fourth component is zero. The products are not fused, so that `p × p` is zero too.
pub fn cross([p, q]: [Expr<'_>; 2]) -> Expr<'_> {
    let component = |index: usize| {
        let (next, last) = ((index + 1) % 3, (index + 2) % 3);
        if index < 3 {
            p.at(next) * q.at(last) - p.at(last) * q.at(next)
        } else {
            p.at(0).constant(0.0)
        }
    };
    p.body.vector(&(0..p.members().len()).map(component).collect::<Vec<_>>())
}

pub fn length(p: Expr<'_>) -> Expr<'_> {
    if p.ty().lanes().is_some() { dot(p, p).sqrt() } else { p.abs() }
}

pub fn normalize([p]: [Expr<'_>; 1]) -> Expr<'_> {
    p * math::rsqrt(dot(p, p)).spread(p)
}

pub fn normalize_or_zero([p]: [Expr<'_>; 1]) -> Expr<'_> {
    let square = dot(p, p);
    p * math::rsqrt(square).unless(square.eq(0.0), 1.0).spread(p)
}

/// Whether a sum of squares has overflowed, or lost bits to underflow.
fn out_of_range(square: Expr<'_>) -> Expr<'_> {
    square.lt(square.smallest_normal() * 16.0) | square.eq(f64::INFINITY)
}

/// The power of two that brings a vector with such a sum back into range.
fn rescue(square: Expr<'_>) -> Expr<'_> {
    let (up, down) = square.by_precision((100, -70), (600, -520));
    square.constant(power_of_two(down)).unless(square.lt(1.0), power_of_two(up))
}

/// A length that neither overflows nor underflows on the way.
pub fn careful_length(p: Expr<'_>) -> Expr<'_> {
    let square = dot(p, p);
    p.body.rarely(out_of_range(square), square.sqrt(), || {
        let scale = rescue(square);
        length(p * scale.spread(p)) / scale
    })
}

/// OpenCL's `normalize`, which also gives zero and infinite vectors a direction.
pub fn careful_normalize([p]: [Expr<'_>; 1]) -> Expr<'_> {
    let square = dot(p, p);
    p.body.rarely(out_of_range(square), normalize([p]), || {
        let scale = rescue(square).spread(p);
        let scaled = p * scale;
        let scaled_square = dot(scaled, scaled);
        // Scaling down can flush a small component, so the result is scaled last.
        let of_long = p * math::rsqrt(scaled_square).spread(p) * scale;
        let axes = p.map(|x| x.is_infinite().to(x.ty()).copysign(x));
        let is_infinite = scaled_square.is_infinite();
        let others = normalize_or_zero([scaled.unless(is_infinite, axes)]);
        others.unless(square.gt(1.0) & !is_infinite, of_long)
    })
}

pub fn face_forward([normal, incident, reference]: [Expr<'_>; 3]) -> Expr<'_> {
    dot(reference, incident).lt(0.0).select(normal, -normal)
}

pub fn reflect([incident, normal]: [Expr<'_>; 2]) -> Expr<'_> {
    normal.mad((dot(normal, incident) * -2.0).spread(normal), incident)
}

pub fn refract([incident, normal, ratio]: [Expr<'_>; 3]) -> Expr<'_> {
    let cosine = dot(normal, incident);
    let ratio = ratio.at(0).to(cosine.ty());
    let square = (ratio * ratio).mad(cosine.mad(cosine, -1.0), 1.0);
    let along_normal = -ratio.mad(cosine, square.sqrt());
    let refracted = normal.mad(along_normal.spread(normal), incident * ratio.spread(incident));
    refracted.unless(square.lt(0.0), 0.0)
}
