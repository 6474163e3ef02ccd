//! Light from outside the scene: the environment and suns.

use std::f64::consts::PI;

use super::map::Map;
use super::{FAR, LightSample, share};
use crate::color::{Rgb, brightness};
use crate::sampling::warp;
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
    Map(Box<Map>),
}

struct Sun {
    towards: glam::Vec3,
    /// 1 - cos of the angular radius.
    height: f32,
    /// Times the solid angle.
    radiance: Rgb,
    /// The chance that it is sampled.
    chance: f32,
}

impl Sun {
    fn new(sun: &scene::Sun) -> Self {
        let angle = if sun.angle < LEAST_SUN_DEGREES { 0.0 } else { sun.angle.to_radians() };
        let half_sin = libm::sin(angle / 4.0);
        let height = 2.0 * half_sin * half_sin;
        // A disc's irradiance is its radiance times π sin² θ, and its solid angle is 2π (1 - cos θ).
        let radiance = sun.irradiance * (2.0 / (2.0 - height)) as f32;
        Self { towards: -sun.direction.normalize().as_vec3(), height: height as f32, radiance, chance: 0.0 }
    }

    fn solid_angle(&self) -> f32 {
        std::f32::consts::TAU * self.height
    }
}

pub struct Distant {
    sky: Sky,
    sky_chance: f32,
    suns: Vec<Sun>,
}

impl Distant {
    pub fn new(scene: &Scene) -> Self {
        let sky = match scene.environment {
            Environment::Constant(middle) => Sky::Gradient { middle, slope: Rgb::ZERO },
            Environment::Gradient { bottom, top } => {
                Sky::Gradient { middle: bottom.midpoint(top), slope: (top - bottom) / 2.0 }
            }
            Environment::Image { ref image, strength, rotate } => Sky::Map(Box::new(Map::new(image, strength, rotate))),
        };
        let suns = scene
            .lights
            .iter()
            .filter_map(|light| if let Light::Sun(sun) = light { Some(Sun::new(sun)) } else { None });
        let mut suns: Vec<Sun> = suns.filter(|sun| brightness(sun.radiance) > 0.0).collect();
        let sky_power = if let Sky::Map(map) = &sky { 4.0 * PI * f64::from(map.sampled) } else { 0.0 };
        // A weak light may be all that reaches the shadows of a strong one, so the chances are more even than the powers.
        let weight = |sun: &Sun| f64::from(brightness(sun.radiance)).sqrt();
        let total = (sky_power.sqrt() + suns.iter().map(weight).sum::<f64>()).max(f64::MIN_POSITIVE);
        suns.iter_mut().for_each(|sun| sun.chance = (weight(sun) / total) as f32);
        Self { sky, sky_chance: (sky_power.sqrt() / total) as f32, suns }
    }

    pub fn is_sampled(&self) -> bool {
        self.sky_chance > 0.0 || !self.suns.is_empty()
    }

    pub fn is_black(&self) -> bool {
        self.suns.is_empty() && matches!(self.sky, Sky::Gradient { middle: Rgb::ZERO, .. })
    }

    pub fn has_sharp_sun(&self) -> bool {
        self.suns.iter().any(|sun| sun.height == 0.0)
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

    /// What a ray that leaves the scene finds, less the share of light sampling. `density` is that of its direction.
    #[inline(always)]
    pub fn escape<S: Simd>(&self, direction: Vec3<S>, density: Float<S>, wanted: Mask<S>) -> Vec3<S> {
        let simd = direction.simd;
        let mut sum = match &self.sky {
            Sky::Gradient { middle, slope } => {
                Vec3::splat(simd, slope.to_array()).fma(direction.y, Vec3::splat(simd, middle.to_array()))
            }
            Sky::Map(map) => {
                let (radiance, own) = map.evaluate(direction, wanted, wanted & density.simd_gt(0.0));
                radiance * share(density, own * self.sky_chance)
            }
        };
        for sun in self.suns.iter().filter(|sun| sun.height > 0.0) {
            // The chord resolves a small disc, which the cosine would not.
            let chord = direction - Vec3::splat(simd, sun.towards.to_array());
            let inside = chord.length_squared().simd_le(2.0 * sun.height) & wanted;
            if inside.any_true() {
                let radiance = Vec3::splat(simd, (sun.radiance / sun.solid_angle()).to_array());
                sum += (radiance * share(density, float(simd, sun.chance / sun.solid_angle()))).only(inside);
            }
        }
        sum
    }

    #[inline(always)]
    pub fn sample<S: Simd>(&self, [u, v, choice]: [Float<S>; 3], active: Mask<S>) -> LightSample<S> {
        outlined!(u.simd, {
            let simd = u.simd;
            let (zero, black) = (float(simd, 0.0), Vec3::zero(simd));
            let mut sample = LightSample { direction: black, reach: float(simd, FAR), weight: black, density: zero };
            if !self.suns.is_empty() {
                let (mut start, mut height) = (self.sky_chance, zero);
                for sun in &self.suns {
                    let chosen = choice.simd_ge(start);
                    sample.direction =
                        Vec3::select(chosen, Vec3::splat(simd, sun.towards.to_array()), sample.direction);
                    sample.weight =
                        Vec3::select(chosen, Vec3::splat(simd, (sun.radiance / sun.chance).to_array()), sample.weight);
                    sample.density = chosen.select(float(simd, sun.chance / sun.solid_angle()), sample.density);
                    height = chosen.select(float(simd, sun.height), height);
                    start += sun.chance;
                }
                sample.direction = Basis::around(sample.direction).to_outer(warp::cone(height, u, v));
            }
            let chosen = choice.simd_lt(self.sky_chance) & active;
            if let Sky::Map(map) = &self.sky
                && chosen.any_true()
            {
                let (direction, radiance, density) = map.sample(u, v, chosen);
                let density = density * self.sky_chance;
                sample.direction = Vec3::select(chosen, direction, sample.direction);
                sample.weight = Vec3::select(chosen, (radiance / density).only(density.simd_gt(0.0)), sample.weight);
                sample.density = chosen.select(density, sample.density);
            }
            sample
        })
    }

    pub fn bytes(&self) -> usize {
        if let Sky::Map(map) = &self.sky { map.bytes() } else { 0 }
    }
}
