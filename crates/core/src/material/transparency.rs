//! The light that passes a surface unbent: where it is not opaque, and through a thin, smooth wall.

use super::kinds::principled::Principled;
use super::kinds::thin_glass::ThinGlass;
use super::kinds::{Fetch, glass};
use super::slot::{COMMON, FIRST_OWN};
use super::{MaterialFlags, MaterialKind, ShadingPoint};
use crate::bsdf::{BsdfParameters, Lobes};
use crate::simd::*;

/// Some rays stop even on the clearest wall, to find what it reflects and emits. Those that go on are brightened for it,
/// so the probability falls with each wall that a ray has passed, and a stack of them does not compound that.
const LEAST_STOPPING: f32 = 0.05;

pub struct Transparency<S: Simd> {
    pub transmittance: Color<S>,
    pub opacity: Float<S>,
    /// The probability with which a path should pass.
    pub pass_probability: Float<S>,
}

impl<S: Simd> ShadingPoint<'_, S> {
    #[inline(always)]
    pub fn opacity(&self) -> Float<S> {
        self.fraction(COMMON.opacity)
    }

    /// What a solid's surface does to the light that crosses it, where the index of refraction does not change.
    #[inline(always)]
    pub fn tint(&self) -> Color<S> {
        Color::white(self.simd()).lerp(self.color(glass::TINT).saturate(), self.opacity())
    }

    /// `crossings` is how many surfaces the ray has passed before.
    #[inline(always)]
    pub fn transparency(&self, crossings: u32) -> Transparency<S> {
        let opacity = self.opacity();
        let mut clear = Color::black(self.simd());
        let panes = self.material.are(MaterialKind::ThinGlass) & self.active;
        if panes.any_true() {
            clear =
                Color::grey(1.0 - outlined!(self.simd(), self.bsdf_of::<ThinGlass<S>>(panes).reflectance)).only(panes);
        }
        let walls = self.material.are(MaterialKind::Principled) & self.has(MaterialFlags::TRANSMITS);
        if walls.any_true() {
            let through_walls = outlined!(self.simd(), self.bsdf_of::<Principled<S>>(walls).straight_transmittance);
            clear = Color::select(walls, through_walls, clear);
        }
        let most_passing = 1.0 - LEAST_STOPPING / (1 + crossings.min(1 << 12)) as f32;
        Transparency {
            transmittance: clear.fma(opacity, Color::grey(1.0 - opacity)),
            opacity,
            pass_probability: clear.max_component().at_most(most_passing).fma(opacity, 1.0 - opacity),
        }
    }

    #[inline(always)]
    fn bsdf_of<P: Fetch<S> + BsdfParameters<S>>(&self, lanes: Mask<S>) -> P::Bsdf {
        let point = ShadingPoint { active: lanes, ..*self };
        P::fetch(&point, FIRST_OWN).orient(&point.incidence().fitted_to(Lobes::SPECULAR))
    }
}
