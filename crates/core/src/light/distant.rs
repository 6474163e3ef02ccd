//! Light from outside the scene: the environment and suns.

use std::f64::consts::PI;

use super::LightSample;
use super::environment_map::EnvironmentMap;
use crate::color::{Rgb, brightness};
use crate::ray::{Hit, UNLIMITED};
use crate::sampling::{CameraOdds, camera_share, power_heuristic, warp};
use crate::scene::{self, Environment, Light, Scene};
use crate::simd::*;

/// A narrower sun is a single direction. Rounding would blur the edge of its disc.
const LEAST_SUN_DEGREES: f64 = 1e-3;

enum Sky {
    /// The radiance is middle + slope · y. It is so even that a shadow ray would not pay.
    Gradient {
        middle: Rgb,
        slope: Rgb,
    },
    Map(Box<EnvironmentMap>),
}

struct Sun {
    towards: glam::Vec3,
    /// 1 - cos of the angular radius.
    height: f32,
    /// Its radiance times its solid angle, which is finite for a sun without size too.
    radiance: Rgb,
    /// The probability that it is sampled.
    pmf: f32,
}

impl Sun {
    fn new(sun: &scene::Sun) -> Self {
        let angle = if sun.angle < LEAST_SUN_DEGREES { 0.0 } else { sun.angle.to_radians() };
        let half_sin = libm::sin(angle / 4.0);
        let height = 2.0 * half_sin * half_sin;
        // A disc's irradiance is its radiance times π sin² θ, and its solid angle is 2π (1 - cos θ).
        let radiance = sun.irradiance * (2.0 / (2.0 - height)) as f32;
        Self { towards: -sun.direction.normalize().as_vec3(), height: height as f32, radiance, pmf: 0.0 }
    }

    fn solid_angle(&self) -> f32 {
        std::f32::consts::TAU * self.height
    }

    /// That of each direction on its disc.
    fn pdf(&self) -> f32 {
        self.pmf / self.solid_angle()
    }

    /// The chord resolves a small disc, which the cosine would not.
    #[inline(always)]
    fn covers<S: Simd>(&self, wi: Vec3<S>) -> Mask<S> {
        (wi - Vec3::splat(wi.simd, self.towards)).length_squared().simd_le(2.0 * self.height)
    }
}

/// The odds for a source that is sampled with this pdf, if light paths leave it with a density of 1 by area.
#[inline(always)]
pub fn distant_odds<S: Simd>(light_pdf: Float<S>) -> CameraOdds<S> {
    CameraOdds { by_hitting: 1.0 / light_pdf, by_sampling: float(light_pdf.simd, 1.0) }
}

#[inline(always)]
fn escape_weight<S: Simd>(bsdf_pdf: Float<S>, light_pdf: Float<S>, strength: Option<Float<S>>) -> Float<S> {
    let weight = power_heuristic(bsdf_pdf, light_pdf);
    match strength {
        Some(strength) => weight * camera_share(distant_odds(light_pdf).total(bsdf_pdf), strength),
        None => weight,
    }
}

pub struct DistantLights {
    sky: Sky,
    sky_pmf: f32,
    suns: Vec<Sun>,
}

impl DistantLights {
    pub fn new(scene: &Scene) -> Self {
        let sky = match scene.environment {
            Environment::Constant(middle) => Sky::Gradient { middle, slope: Rgb::ZERO },
            Environment::Gradient { bottom, top } => {
                Sky::Gradient { middle: bottom.midpoint(top), slope: (top - bottom) / 2.0 }
            }
            Environment::Image { ref image, strength, rotate } => {
                Sky::Map(Box::new(EnvironmentMap::new(image, strength, rotate)))
            }
        };
        let suns = scene
            .lights
            .iter()
            .filter_map(|light| if let Light::Sun(sun) = light { Some(Sun::new(sun)) } else { None });
        let mut suns: Vec<Sun> = suns.filter(|sun| brightness(sun.radiance) > 0.0).collect();
        let sky_power = if let Sky::Map(map) = &sky { 4.0 * PI * f64::from(map.sampled) } else { 0.0 };
        // A weak light may be all that reaches the shadows of a strong one, so the probabilities are more even than the powers.
        let weight = |sun: &Sun| f64::from(brightness(sun.radiance)).sqrt();
        let total = (sky_power.sqrt() + suns.iter().map(weight).sum::<f64>()).max(f64::MIN_POSITIVE);
        suns.iter_mut().for_each(|sun| sun.pmf = (weight(sun) / total) as f32);
        Self { sky, sky_pmf: (sky_power.sqrt() / total) as f32, suns }
    }

    pub fn is_sampled(&self) -> bool {
        self.sky_pmf > 0.0 || !self.suns.is_empty()
    }

    pub fn is_black(&self) -> bool {
        self.suns.is_empty() && matches!(self.sky, Sky::Gradient { middle: Rgb::ZERO, .. })
    }

    /// For each source, the radiance that it gives a white surface and its own radiance.
    pub fn levels(&self) -> impl Iterator<Item = (f32, f32)> {
        let sky = match &self.sky {
            Sky::Gradient { middle, .. } => (brightness(*middle), middle.max_element() * 2.0),
            Sky::Map(map) => (map.mean, map.peak),
        };
        let sun = |sun: &Sun| (brightness(sun.radiance), sun.radiance.max_element() / sun.solid_angle().max(1e-9));
        self.suns.iter().map(sun).chain([sky])
    }

    /// The radiance that a ray finds when it leaves the scene along `wi`. Each source's is weighed against sampling that
    /// source, where `bsdf_pdf` is the pdf with which the ray was chosen. It is also weighed against light paths, if they have a
    /// [strength](super::Emitter::distant_strength).
    #[inline(always)]
    pub fn weighted_radiance<S: Simd>(
        &self,
        wi: Vec3<S>,
        bsdf_pdf: Float<S>,
        strength: Option<Float<S>>,
        wanted: Mask<S>,
    ) -> Color<S> {
        let simd = wi.simd;
        let mut sum = match &self.sky {
            Sky::Gradient { middle, slope } => Color::splat(simd, *slope).fma(wi.y, Color::splat(simd, *middle)),
            Sky::Map(map) => {
                let mut has_rival = bsdf_pdf.simd_gt(0.0);
                if let Some(strength) = strength {
                    has_rival |= strength.simd_gt(0.0);
                }
                let (radiance, pdf) = map.evaluate(wi, wanted, wanted & has_rival);
                radiance * escape_weight(bsdf_pdf, pdf * self.sky_pmf, strength)
            }
        };
        for sun in self.suns.iter().filter(|sun| sun.height > 0.0) {
            let inside = sun.covers(wi) & wanted;
            if inside.any_true() {
                let radiance = Color::splat(simd, sun.radiance / sun.solid_angle());
                sum += (radiance * escape_weight(bsdf_pdf, float(simd, sun.pdf()), strength)).only(inside);
            }
        }
        sum
    }

    /// Chooses a source, and a direction to it. The sample is the same from any point.
    #[inline(always)]
    pub fn sample_li<S: Simd>(&self, [u, v, choice]: [Float<S>; 3], active: Mask<S>) -> LightSample<S> {
        outlined!(u.simd, {
            let simd = u.simd;
            let zero = float(simd, 0.0);
            let mut sample = LightSample {
                wi: Vec3::zero(simd),
                t_max: float(simd, UNLIMITED),
                weight: Color::black(simd),
                pdf: zero,
                source: Hit::in_medium(zero),
            };
            if !self.suns.is_empty() {
                let mut cdf = self.sky_pmf;
                let mut height = zero;
                for sun in &self.suns {
                    let chosen = choice.simd_ge(cdf);
                    sample.wi = Vec3::select(chosen, Vec3::splat(simd, sun.towards), sample.wi);
                    sample.weight = Color::select(chosen, Color::splat(simd, sun.radiance / sun.pmf), sample.weight);
                    sample.pdf = chosen.select(float(simd, sun.pdf()), sample.pdf);
                    height = chosen.select(float(simd, sun.height), height);
                    cdf += sun.pmf;
                }
                sample.wi = Basis::around(sample.wi).transform(warp::cone(height, u, v));
            }
            let chosen = choice.simd_lt(self.sky_pmf) & active;
            if let Sky::Map(map) = &self.sky
                && chosen.any_true()
            {
                let (wi, radiance, pdf) = map.sample(u, v, chosen);
                let pdf = pdf * self.sky_pmf;
                sample.wi = Vec3::select(chosen, wi, sample.wi);
                sample.weight = Color::select(chosen, (radiance / pdf).only(pdf.simd_gt(0.0)), sample.weight);
                sample.pdf = chosen.select(pdf, sample.pdf);
            }
            sample
        })
    }

    pub fn bytes(&self) -> usize {
        if let Sky::Map(map) = &self.sky { map.bytes() } else { 0 }
    }
}
