//! Materials: a table of their parameters, and a kernel for each kind.
//!
//! A new material is a file with a [`Bsdf`], a [`Kind`], and a line in each of `describe` and [`Kind::apply`].

mod albedo;
mod conductor;
mod diffuse;
mod fresnel;
mod ggx;
mod glass;
mod metal;
mod principled;
mod sheen;
mod site;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::sync::Arc;

pub use site::Site;

use crate::color::{Rgb, brightness};
use crate::geometry::Space;
use crate::scene::{Finish, Input, Lobe, Material, Reflectance, Spot};
use crate::simd::*;
use crate::texture::Textures;

/// How a surface answers light from one direction.
#[derive(Clone, Copy, Debug)]
pub struct Response<S: Simd> {
    /// The BSDF times the cosine.
    pub value: Vec3<S>,
    /// The density by solid angle with which [`Bsdf::sample`] chooses that direction.
    pub density: Float<S>,
}

impl<S: Simd> Response<S> {
    #[inline(always)]
    pub fn none(simd: S) -> Self {
        Self { value: Vec3::zero(simd), density: float(simd, 0.0) }
    }

    /// Of a lobe that is sampled exactly, with this weight.
    #[inline(always)]
    fn weighted(weight: Vec3<S>, density: Float<S>) -> Self {
        Self { value: weight * density, density }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Scatter<S: Simd> {
    pub direction: Vec3<S>,
    /// Zero if the path is absorbed.
    pub weight: Vec3<S>,
    /// Zero for a sharp lobe, which light sampling cannot find.
    pub density: Float<S>,
    /// The index of refraction ahead over that behind.
    pub index_ratio: Float<S>,
}

impl<S: Simd> Scatter<S> {
    #[inline(always)]
    fn new(direction: Vec3<S>, weight: Vec3<S>, density: Float<S>) -> Self {
        Self { direction, weight, density, index_ratio: float(density.simd, 1.0) }
    }
}

/// Scattering at sixteen points, each seen from a fixed direction. Directions have unit length and point away.
pub trait Bsdf<S: Simd> {
    fn load(site: &Site<S>) -> Self;

    /// Leaves out the sharp lobes.
    fn evaluate(&self, direction: Vec3<S>) -> Response<S>;

    fn sample(&self, point: [Float<S>; 3]) -> Scatter<S>;
}

/// Work on a [`Bsdf`] whose type is chosen at run time.
pub trait WithBsdf<S: Simd> {
    fn with<B: Bsdf<S>>(self, bsdf: B);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Not a material: the ray hit nothing.
    Sky,
    Light,
    Lambert,
    Ball,
    Cube,
    Mirror,
    FuzzyMetal,
    ScaledMetal,
    SmoothGlass,
    RoughGlass,
    Conductor,
    ExactConductor,
    Principled,
}

impl Kind {
    /// Does nothing for a kind that scatters nothing.
    #[inline(always)]
    pub fn apply<S: Simd, W: WithBsdf<S>>(self, site: &Site<S>, work: W) {
        #[inline(always)]
        fn run<S: Simd, B: Bsdf<S>, W: WithBsdf<S>>(site: &Site<S>, work: W) {
            outlined!(site.simd(), work.with(B::load(site)));
        }
        match self {
            Self::Sky | Self::Light => {}
            Self::Lambert => run::<S, diffuse::Lambert<S>, W>(site, work),
            Self::Ball => run::<S, diffuse::Ball<S>, W>(site, work),
            Self::Cube => run::<S, diffuse::Cube<S>, W>(site, work),
            Self::Mirror => run::<S, metal::Mirror<S>, W>(site, work),
            Self::FuzzyMetal => run::<S, metal::Fuzzy<S>, W>(site, work),
            Self::ScaledMetal => run::<S, metal::Scaled<S>, W>(site, work),
            Self::SmoothGlass => run::<S, glass::Smooth<S>, W>(site, work),
            Self::RoughGlass => run::<S, glass::Rough<S>, W>(site, work),
            Self::Conductor => run::<S, conductor::Conductor<S, false>, W>(site, work),
            Self::ExactConductor => run::<S, conductor::Conductor<S, true>, W>(site, work),
            Self::Principled => run::<S, principled::Principled<S>, W>(site, work),
        }
    }

    /// Whether it has a lobe that light sampling can find.
    pub fn takes_light_samples(self) -> bool {
        !matches!(self, Self::Sky | Self::Light | Self::Mirror | Self::ScaledMetal | Self::SmoothGlass)
    }

    pub fn is_diffuse(self) -> bool {
        matches!(self, Self::Lambert | Self::Ball | Self::Cube)
    }
}

/// A finish's kind, and its parameters in the order in which that kind's [`Bsdf::load`] reads them.
pub fn describe(finish: &Finish) -> (Kind, Vec<Input>) {
    let (kind, inputs): (Kind, &[&Input]) = match finish {
        Finish::Light => (Kind::Light, &[]),
        Finish::Diffuse { color, lobe: Lobe::Lambert } => (Kind::Lambert, &[color]),
        Finish::Diffuse { color, lobe: Lobe::Ball } => (Kind::Ball, &[color]),
        Finish::Diffuse { color, lobe: Lobe::Cube } => (Kind::Cube, &[color]),
        Finish::Metal { color, fuzz } if fuzz.is(0.0) => (Kind::Mirror, &[color]),
        Finish::Metal { color, fuzz } => (Kind::FuzzyMetal, &[color, fuzz]),
        Finish::ScaledMetal { color, fuzz, scales } => (Kind::ScaledMetal, &[color, fuzz, scales]),
        Finish::Glass { color, ior, roughness } if roughness.is(0.0) => (Kind::SmoothGlass, &[color, ior]),
        Finish::Glass { color, ior, roughness } => (Kind::RoughGlass, &[color, ior, roughness]),
        Finish::Conductor { reflectance: Reflectance::Color(color), roughness } => {
            (Kind::Conductor, &[roughness, color])
        }
        Finish::Conductor { reflectance: Reflectance::Index { eta, k }, roughness } => {
            (Kind::ExactConductor, &[roughness, eta, k])
        }
        Finish::Principled(principled) => return (Kind::Principled, principled::inputs(principled)),
    };
    (kind, inputs.iter().copied().cloned().collect())
}

// A material's handle holds its kind in the lowest bits, then these flags, then its place in the table.
pub const KIND_MASK: u32 = 0xf;
pub const SKY: u32 = Kind::Sky as u32;
pub const EMITS: u32 = 1 << 4;
pub const TWO_SIDED: u32 = 1 << 5;
/// Light may pass straight through: by opacity, or through a thin, smooth wall.
pub const VEILED: u32 = 1 << 6;
/// It scatters light from behind too.
pub const TRANSMITS: u32 = 1 << 7;
/// It has a texture or needs a tangent.
const PAINTED: u32 = 1 << 8;
/// It has a normal map or a bump map.
const TILTED: u32 = 1 << 9;
const PLACE_SHIFT: u32 = 10;
/// Materials start at multiples of this many rows.
const STRIDE: usize = 8;

// The rows that every material starts with. Its kind's own follow.
const EMISSION: u32 = 0;
const BEAM: u32 = 1;
const OPACITY: u32 = 2;
const NORMAL: u32 = 3;
/// Its scale in render space, and that in units of (u, v).
const BUMP: u32 = 4;
const OWN: u32 = 5;

#[inline(always)]
pub fn has<S: Simd>(handle: Uint<S>, flag: u32) -> Mask<S> {
    (handle & flag).simd_ne(0)
}

pub struct Materials {
    /// A parameter's factor, and the number of its texture or 0.
    rows: Vec<[f32; 4]>,
    pub textures: Textures,
    /// The kinds in use.
    pub kinds: Vec<Kind>,
    /// The flags that any material has.
    pub flags: u32,
    /// The dimmest and the brightest emission.
    pub emission_range: Option<(f32, f32)>,
    has_beams: bool,
    /// Whether any refracts sharply, which light sampling cannot see through.
    pub has_smooth_solid: bool,
    /// Handles by the address of the description, which is only meaningful while the scene is compiled.
    known: HashMap<Option<usize>, u32>,
    space: Space,
}

impl Materials {
    pub const MAX_ROWS: usize = STRIDE << (32 - PLACE_SHIFT);

    pub fn new(space: Space) -> Self {
        let (rows, textures) = (vec![[0.0; 4]; STRIDE], Textures::new(space));
        Self {
            rows,
            textures,
            kinds: Vec::new(),
            flags: 0,
            emission_range: None,
            has_beams: false,
            has_smooth_solid: false,
            known: HashMap::new(),
            space,
        }
    }

    /// Returns the handle of a material, or of the default one.
    pub fn add(&mut self, material: Option<&Arc<Material>>) -> u32 {
        let address = material.map(|material| Arc::as_ptr(material).addr());
        if let Some(&handle) = self.known.get(&address) {
            return handle;
        }
        let handle = self.push(material.map_or(&Material::default(), Arc::as_ref), None);
        self.known.insert(address, handle);
        handle
    }

    pub fn add_lamp(&mut self, emission: Rgb, spot: Option<Spot>) -> u32 {
        self.push(&Material::light(emission), spot)
    }

    fn push(&mut self, material: &Material, spot: Option<Spot>) -> u32 {
        let principled = if let Finish::Principled(principled) = &material.finish { Some(&**principled) } else { None };
        let (kind, mut inputs, first) = (describe(&material.finish).0, material.inputs(), self.rows.len());
        let units = if material.bump_in_uv { Rgb::Y } else { Rgb::X * self.space.scale as f32 };
        inputs.insert(BEAM as usize, 0.0.into());
        inputs[BUMP as usize].factor = units * brightness(material.bump.factor);
        for input in inputs {
            let texture = input.texture.as_ref().map_or(0, |texture| self.textures.add(texture));
            self.rows.push(input.factor.extend(texture as f32).into());
        }
        let textured = self.rows[first..].iter().any(|row| row[3] > 0.0);
        self.rows[first + BEAM as usize] = spot.map_or([0.0, 0.0, 0.0, 1.0], beam);
        self.rows.resize(self.rows.len().next_multiple_of(STRIDE), [0.0; 4]);

        let flags = [
            (EMITS, material.emits()),
            (TWO_SIDED, material.two_sided),
            (VEILED, !material.opacity.is(1.0) || principled.is_some_and(principled::may_be_clear)),
            (TRANSMITS, kind == Kind::RoughGlass || principled.is_some_and(|own| !own.transmission.is(0.0))),
            (PAINTED, textured || principled.is_some_and(|own| !own.anisotropy.is(0.0))),
            (TILTED, material.normal.is_some() || material.bump.texture.is_some()),
        ];
        let flags: u32 = flags.iter().filter(|(_, set)| *set).map(|(flag, _)| flag).sum();
        self.flags |= flags;
        if material.emits() {
            let level = material.emission.factor.max_element();
            self.emission_range =
                self.emission_range.map_or((level, level), |(low, high)| (low.min(level), high.max(level))).into();
        }
        self.has_beams |= spot.is_some();
        self.has_smooth_solid |= kind == Kind::SmoothGlass
            || principled.is_some_and(|own| !own.thin && !own.transmission.is(0.0) && own.roughness.is(0.0));
        if !self.kinds.contains(&kind) {
            self.kinds.push(kind);
        }
        ((first / STRIDE) as u32) << PLACE_SHIFT | flags | kind as u32
    }

    pub fn is_too_large(&self) -> bool {
        self.rows.len() > Self::MAX_ROWS
    }

    /// The factor of a material's emission, and the number of its texture or 0.
    pub fn emission(&self, handle: u32) -> (Rgb, u32) {
        let [r, g, b, texture] = self.row(handle, EMISSION);
        (Rgb::new(r, g, b), texture as u32)
    }

    /// A spot light's emission along w is scaled by saturate(w · xyz + offset)².
    pub fn beam(&self, handle: u32) -> (glam::Vec3, f32) {
        let [x, y, z, offset] = self.row(handle, BEAM);
        (glam::Vec3::new(x, y, z), offset)
    }

    fn row(&self, handle: u32, slot: u32) -> [f32; 4] {
        self.rows[(handle >> PLACE_SHIFT) as usize * STRIDE + slot as usize]
    }

    /// A parameter's factor, and the number of its texture or 0.
    #[inline(always)]
    fn gather<S: Simd>(&self, handle: Uint<S>, slot: u32) -> (Vec3<S>, Float<S>) {
        let row = gather_rows::<S, 4>(&self.rows, ((handle >> PLACE_SHIFT) << STRIDE.ilog2()) + slot);
        (Vec3::from_columns(&row), row[3])
    }

    /// The radiance that leaves along `direction`, without its texture, and the lanes that have one.
    #[inline(always)]
    pub fn plain_emission<S: Simd>(&self, handle: Uint<S>, direction: Vec3<S>, front: Mask<S>) -> (Vec3<S>, Mask<S>) {
        let (mut radiance, texture) = self.gather(handle, EMISSION);
        if self.has_beams {
            let (axis, offset) = self.gather(handle, BEAM);
            radiance = radiance * (direction.dot(axis) + offset).saturate().squared();
        }
        (radiance.only(front | has(handle, TWO_SIDED)), texture.simd_gt(0.0))
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.rows[..])
    }
}

/// The falloff that `KHR_lights_punctual` gives. Its limit on the slope would dim the middle of a narrow beam, so
/// this one is as high as single precision allows.
fn beam(spot: Spot) -> [f32; 4] {
    let [inner, outer] = [spot.inner, spot.outer].map(|angle| libm::cos(angle.to_radians()));
    let slope = 1.0 / (inner - outer).max(1e-6);
    (spot.direction.normalize() * slope).extend(-outer * slope).as_vec4().into()
}
