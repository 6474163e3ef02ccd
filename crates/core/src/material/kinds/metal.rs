//! The metals of *Ray Tracing in One Weekend*. Each scatters near the mirror direction r with the weight `color`, and
//! absorbs what then points below the surface.

use std::f32::consts::PI;

use super::*;
use crate::sampling::warp;

/// Below this, the lobe is narrower than rounding lets light sampling see.
const LEAST_FUZZ: f32 = 1e-4;

parameters! {
    struct Slots { color, fuzz, scales }
}

pub fn compile<'a>(color: &'a Input, fuzz: &'a Input, scales: Option<&'a Input>) -> CompiledFinish<'a> {
    let kind = match scales {
        Some(_) => MaterialKind::ScaledMetal,
        None if fuzz.is(0.0) => MaterialKind::Mirror,
        None => MaterialKind::FuzzyMetal,
    };
    CompiledFinish::new(kind, Slots { color, fuzz, scales: scales.unwrap_or(&UNUSED) }.rows())
}

pub struct Mirror<S: Simd> {
    color: Color<S>,
}

impl<S: Simd> Fetch<S> for Mirror<S> {
    #[inline(always)]
    fn fetch(point: &ShadingPoint<S>, first: Slot) -> Self {
        Self { color: point.color(Slots::at(first).color).saturate() }
    }
}

impl<S: Simd> BsdfParameters<S> for Mirror<S> {
    type Bsdf = MirrorBsdf<S>;

    const LOBES: Lobes = Lobes::SPECULAR;

    #[inline(always)]
    fn orient(&self, &Incidence { wo, normal, .. }: &Incidence<S>) -> Self::Bsdf {
        MirrorBsdf { color: self.color, normal, mirrored: wo.reflect_about(normal) }
    }
}

pub struct MirrorBsdf<S: Simd> {
    color: Color<S>,
    normal: Vec3<S>,
    mirrored: Vec3<S>,
}

impl<S: Simd> MirrorBsdf<S> {
    /// Scatters along r + `offset`.
    #[inline(always)]
    fn nudged(&self, offset: Vec3<S>) -> BsdfSample<S> {
        let wi = (self.mirrored + offset).normalize();
        BsdfSample::specular(wi, self.color.only(wi.dot(self.normal).simd_gt(0.0)))
    }
}

impl<S: Simd> Bsdf<S> for MirrorBsdf<S> {
    #[inline(always)]
    fn albedo(&self) -> Color<S> {
        self.color
    }

    #[inline(always)]
    fn eval(&self, wi: Vec3<S>) -> BsdfValue<S> {
        BsdfValue::zero(wi.simd)
    }

    #[inline(always)]
    fn sample(&self, _: BsdfNumbers<S>) -> BsdfSample<S> {
        // Normalising keeps rounding from building up between mirrors.
        BsdfSample::specular(self.mirrored.normalize(), self.color)
    }
}

/// Scatters along r + fuzz · p, with p uniform in the unit ball.
pub struct FuzzyMetal<S: Simd> {
    mirror: Mirror<S>,
    fuzz: Float<S>,
}

impl<S: Simd> Fetch<S> for FuzzyMetal<S> {
    #[inline(always)]
    fn fetch(point: &ShadingPoint<S>, first: Slot) -> Self {
        Self { mirror: Mirror::fetch(point, first), fuzz: point.fraction(Slots::at(first).fuzz) }
    }
}

impl<S: Simd> BsdfParameters<S> for FuzzyMetal<S> {
    type Bsdf = FuzzyMetalBsdf<S>;

    const LOBES: Lobes = Lobes::GLOSSY.union(Lobes::SPECULAR);

    #[inline(always)]
    fn orient(&self, incidence: &Incidence<S>) -> Self::Bsdf {
        FuzzyMetalBsdf { mirror: self.mirror.orient(incidence), fuzz: self.fuzz }
    }
}

pub struct FuzzyMetalBsdf<S: Simd> {
    mirror: MirrorBsdf<S>,
    fuzz: Float<S>,
}

impl<S: Simd> Bsdf<S> for FuzzyMetalBsdf<S> {
    #[inline(always)]
    fn albedo(&self) -> Color<S> {
        self.mirror.color
    }

    /// The pdf is (t₂³ - t₁³) / (4π fuzz³), where the direction crosses the ball from t₁ to t₂.
    #[inline(always)]
    fn eval(&self, wi: Vec3<S>) -> BsdfValue<S> {
        let Self { mirror: MirrorBsdf { color, normal, mirrored }, fuzz } = *self;
        let middle = wi.dot(mirrored);
        // The cross product keeps its precision when the two are close; 1 - middle² would not.
        let half_chord = (fuzz.squared() - wi.precise_cross(mirrored).length_squared()).safe_sqrt();
        let pdf = half_chord * (3.0 * middle).fma(middle, half_chord.squared()) / (2.0 * PI * fuzz * fuzz * fuzz);
        let possible = middle.simd_gt(0.0) & wi.dot(normal).simd_gt(0.0) & fuzz.simd_gt(LEAST_FUZZ);
        BsdfValue::from_weight(color, pdf.only(possible))
    }

    #[inline(always)]
    fn sample(&self, BsdfNumbers { u, v, choice, .. }: BsdfNumbers<S>) -> BsdfSample<S> {
        let sample = self.mirror.nudged(warp::ball([u, v, choice]) * self.fuzz);
        BsdfSample { pdf: self.eval(sample.wi).pdf, ..sample }
    }
}

/// A mirror whose direction is nudged by the fractions of scales · n.
pub struct ScaledMetal<S: Simd> {
    metal: FuzzyMetal<S>,
    scales: Float<S>,
}

impl<S: Simd> Fetch<S> for ScaledMetal<S> {
    #[inline(always)]
    fn fetch(point: &ShadingPoint<S>, first: Slot) -> Self {
        Self { metal: FuzzyMetal::fetch(point, first), scales: point.scalar(Slots::at(first).scales) }
    }
}

impl<S: Simd> BsdfParameters<S> for ScaledMetal<S> {
    type Bsdf = ScaledMetalBsdf<S>;

    const LOBES: Lobes = Lobes::SPECULAR;

    #[inline(always)]
    fn orient(&self, incidence: &Incidence<S>) -> Self::Bsdf {
        let Vec3 { x, y, simd, .. } = incidence.normal * self.scales;
        let offset = Vec3::new(x - x.trunc(), y - y.trunc(), float(simd, 0.0)) * self.metal.fuzz;
        ScaledMetalBsdf { mirror: self.metal.mirror.orient(incidence), offset }
    }
}

pub struct ScaledMetalBsdf<S: Simd> {
    mirror: MirrorBsdf<S>,
    offset: Vec3<S>,
}

impl<S: Simd> Bsdf<S> for ScaledMetalBsdf<S> {
    #[inline(always)]
    fn albedo(&self) -> Color<S> {
        self.mirror.color
    }

    #[inline(always)]
    fn eval(&self, wi: Vec3<S>) -> BsdfValue<S> {
        BsdfValue::zero(wi.simd)
    }

    #[inline(always)]
    fn sample(&self, _: BsdfNumbers<S>) -> BsdfSample<S> {
        self.mirror.nudged(self.offset)
    }
}
