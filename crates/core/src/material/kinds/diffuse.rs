//! The three diffuse lobes of *Ray Tracing in One Weekend*. Each scatters along n + p with the weight `color`.

use std::f32::consts::FRAC_1_PI;
use std::marker::PhantomData;

use super::*;
use crate::sampling::warp;
use crate::scene;

parameters! {
    struct Slots { color }
}

pub fn compile(color: &Input, lobe: scene::Lobe) -> CompiledFinish<'_> {
    let kind = match lobe {
        scene::Lobe::Lambert => MaterialKind::Lambert,
        scene::Lobe::Ball => MaterialKind::Ball,
        scene::Lobe::Cube => MaterialKind::Cube,
    };
    CompiledFinish::new(kind, Slots { color }.rows())
}

/// Where p comes from.
pub trait DiffuseLobe {
    fn sample<S: Simd>(normal: Vec3<S>, point: [Float<S>; 3]) -> Vec3<S>;

    /// `cos` is that of `wi` with the normal, and not negative.
    fn pdf<S: Simd>(normal: Vec3<S>, wi: Vec3<S>, cos: Float<S>) -> Float<S>;
}

pub struct OnSphere;

impl DiffuseLobe for OnSphere {
    #[inline(always)]
    fn sample<S: Simd>(normal: Vec3<S>, [u, v, _]: [Float<S>; 3]) -> Vec3<S> {
        Basis::around(normal).transform(warp::cosine_hemisphere(u, v))
    }

    #[inline(always)]
    fn pdf<S: Simd>(_: Vec3<S>, _: Vec3<S>, cos: Float<S>) -> Float<S> {
        cos * FRAC_1_PI
    }
}

pub struct InBall;

impl DiffuseLobe for InBall {
    #[inline(always)]
    fn sample<S: Simd>(normal: Vec3<S>, [u, v, _]: [Float<S>; 3]) -> Vec3<S> {
        // The square root of a cosine-weighted cos θ has the pdf cos³ θ.
        let Vec3 { x, y, z, .. } = warp::cosine_hemisphere(u, v);
        let shrink = 1.0 / (1.0 + z).sqrt();
        Basis::around(normal).transform(Vec3::new(x * shrink, y * shrink, z.sqrt()))
    }

    #[inline(always)]
    fn pdf<S: Simd>(_: Vec3<S>, _: Vec3<S>, cos: Float<S>) -> Float<S> {
        cos * cos * cos * (2.0 * FRAC_1_PI)
    }
}

pub struct FromCube;

impl DiffuseLobe for FromCube {
    #[inline(always)]
    fn sample<S: Simd>(normal: Vec3<S>, point: [Float<S>; 3]) -> Vec3<S> {
        let sum = normal + warp::cube_direction(point);
        Vec3::select(sum.dot(normal).simd_gt(0.0), sum.normalize(), normal)
    }

    #[inline(always)]
    fn pdf<S: Simd>(normal: Vec3<S>, wi: Vec3<S>, cos: Float<S>) -> Float<S> {
        let largest = normal.reflect_about(wi).abs().max_component();
        cos / (6.0 * largest * largest * largest)
    }
}

pub struct Diffuse<S: Simd, L> {
    color: Color<S>,
    lobe: PhantomData<L>,
}

impl<S: Simd, L> Fetch<S> for Diffuse<S, L> {
    #[inline(always)]
    fn fetch(point: &ShadingPoint<S>, first: Slot) -> Self {
        Self { color: point.color(Slots::at(first).color).saturate(), lobe: PhantomData }
    }
}

impl<S: Simd, L: DiffuseLobe> BsdfParameters<S> for Diffuse<S, L> {
    type Bsdf = DiffuseBsdf<S, L>;

    const LOBES: Lobes = Lobes::DIFFUSE;

    #[inline(always)]
    fn orient(&self, incidence: &Incidence<S>) -> Self::Bsdf {
        DiffuseBsdf { color: self.color, normal: incidence.normal, lobe: PhantomData }
    }
}

pub struct DiffuseBsdf<S: Simd, L> {
    color: Color<S>,
    normal: Vec3<S>,
    lobe: PhantomData<L>,
}

impl<S: Simd, L: DiffuseLobe> Bsdf<S> for DiffuseBsdf<S, L> {
    #[inline(always)]
    fn albedo(&self) -> Color<S> {
        self.color
    }

    #[inline(always)]
    fn eval(&self, wi: Vec3<S>) -> BsdfValue<S> {
        BsdfValue::from_weight(self.color, L::pdf(self.normal, wi, wi.dot(self.normal).at_least(0.0)))
    }

    #[inline(always)]
    fn sample(&self, BsdfNumbers { u, v, choice, .. }: BsdfNumbers<S>) -> BsdfSample<S> {
        let wi = L::sample(self.normal, [u, v, choice]);
        BsdfSample::new(wi, self.color, self.eval(wi).pdf)
    }
}
