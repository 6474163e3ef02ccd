//! The table of all materials' parameters, and the handles that point into it.

use std::collections::HashMap;
use std::sync::Arc;

use super::{Kind, describe, medium, principled};
use crate::color::{Rgb, brightness};
use crate::geometry::Space;
use crate::scene::{Boundary, Finish, Input, Lamp, Material, Medium, Spot};
use crate::simd::*;
use crate::texture::Textures;

// A material's handle holds its kind in the lowest bits, then these flags, then its place in the table.
const KIND_MASK: u32 = 0x1f;
pub const SKY: u32 = Kind::Sky as u32;
pub const EMITS: u32 = 1 << 5;
pub const TWO_SIDED: u32 = 1 << 6;
/// Light may pass straight through: by opacity, or through a thin, smooth wall.
pub const VEILED: u32 = 1 << 7;
/// It scatters light from behind too.
pub const TRANSMITS: u32 = 1 << 8;
/// It has a texture or needs a tangent.
pub(super) const PAINTED: u32 = 1 << 9;
/// It has a normal map or a bump map.
pub(super) const TILTED: u32 = 1 << 10;
const PLACE_SHIFT: u32 = 11;
/// Materials start at multiples of this many rows.
const STRIDE: usize = 8;

// The rows that every material starts with. Its kind's own follow.
pub(super) const EMISSION: u32 = 0;
const BEAM: u32 = 1;
pub(super) const OPACITY: u32 = 2;
pub(super) const NORMAL: u32 = 3;
/// Its scale in render space, and that in units of (u, v).
pub(super) const BUMP: u32 = 4;
pub(super) const OWN: u32 = 5;

// What few materials have, and few scenes ask about, is kept apart from the handle.
pub const CULLS_BACK: u32 = 1;
pub const BOUNDS_MEDIA: u32 = 1 << 1;
pub const UNSAMPLED: u32 = 1 << 2;
const SMOOTHSTEP: u32 = 1 << 3;
const MIXES: u32 = 1 << 4;
pub const PHANTOM: u32 = 1 << 5;
/// A lamp whose one own row is the inverse of its range.
const RANGED: u32 = 1 << 6;
/// Its emission passes through a clear coat.
pub const COATED_EMISSION: u32 = 1 << 7;
/// A principled material that refracts what it transmits.
pub(super) const THICK: u32 = 1 << 8;
/// One whose coat has a normal of its own.
pub(super) const COAT_NORMAL: u32 = 1 << 9;
pub(super) const DIFFUSE_TRANSMISSION: u32 = 1 << 10;

/// The rare flags of a material, and handles that go with them.
#[derive(Clone, Copy, Default)]
struct Extra {
    flags: u32,
    /// Inside and outside. Clear space has the sky's handle, whose rows are all zero.
    media: [u32; 2],
    mixed: [u32; 2],
}

#[inline(always)]
pub fn is<S: Simd>(handle: Uint<S>, kind: Kind) -> Mask<S> {
    (handle & KIND_MASK).simd_eq(kind as u32)
}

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
    /// By a material's place: the parts of its [`Extra`].
    rare_flags: Vec<u32>,
    media: [Vec<u32>; 2],
    mixed: [Vec<u32>; 2],
    /// The rare flags that any material has.
    rare: u32,
    /// The handle of [`Scene::medium`](crate::scene::Scene::medium).
    pub scene_medium: u32,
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
            rare_flags: Vec::new(),
            media: Default::default(),
            mixed: Default::default(),
            rare: 0,
            scene_medium: SKY,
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
        let handle = self.push(material.map_or(&Material::default(), Arc::as_ref));
        self.known.insert(address, handle);
        handle
    }

    pub fn add_lamp(&mut self, emission: Rgb, &Lamp { spot, range, .. }: &Lamp) -> u32 {
        let handle = self.push(&Material::light(emission));
        let first = (handle >> PLACE_SHIFT) as usize * STRIDE;
        if let Some(spot) = spot {
            (self.rows[first + BEAM as usize], self.has_beams) = (beam(spot), true);
        }
        self.rows[first + OWN as usize][0] = range.map_or(0.0, |range| (1.0 / (range * self.space.scale)) as f32);
        let flags = set_of(&[(SMOOTHSTEP, spot.is_some_and(|spot| spot.smoothstep)), (RANGED, range.is_some())]);
        self.record(handle, Extra { flags, ..Extra::default() });
        handle
    }

    pub fn add_medium(&mut self, medium: Option<&Arc<Medium>>) -> u32 {
        let Some(medium) = medium.filter(|medium| !medium.is_clear()) else { return SKY };
        let address = Some(Arc::as_ptr(medium).addr());
        if let Some(&handle) = self.known.get(&address) {
            return handle;
        }
        let common = std::iter::repeat_n(0.0.into(), OWN as usize);
        let handle = self.push_rows(Kind::Medium, common.chain(medium::inputs(medium, self.space.scale))) | TRANSMITS;
        self.known.insert(address, handle);
        handle
    }

    /// Returns a handle without flags.
    fn push_rows(&mut self, kind: Kind, inputs: impl Iterator<Item = Input>) -> u32 {
        let place = self.rows.len() / STRIDE;
        for input in inputs {
            let texture = input.texture.as_ref().map_or(0, |texture| self.textures.add(texture));
            self.rows.push(input.factor.extend(texture as f32).into());
        }
        self.rows.resize(self.rows.len().next_multiple_of(STRIDE), [0.0; 4]);
        if kind != Kind::Mix && !self.kinds.contains(&kind) {
            self.kinds.push(kind);
        }
        (place as u32) << PLACE_SHIFT | kind as u32
    }

    fn extra(&mut self, material: &Material) -> Extra {
        let Boundary { inside, outside } = material.media.clone().unwrap_or_default();
        let mut extra =
            Extra { media: [inside, outside].map(|medium| self.add_medium(medium.as_ref())), ..Extra::default() };
        if let Finish::Mix { first, second, .. } = &material.finish {
            // What is asked of a hit before the choice must have the same answer after it.
            extra.mixed = [first, second].map(|own| {
                let Material { emission, two_sided, opacity, culls_back, unsampled, phantom, media, .. } =
                    material.clone();
                let opacity = opacity.times(own.opacity.clone());
                self.push(&Material {
                    emission,
                    two_sided,
                    opacity,
                    culls_back,
                    unsampled,
                    phantom,
                    media,
                    ..Material::clone(own)
                })
            });
        }
        extra.flags = set_of(&[
            (CULLS_BACK, material.culls_back),
            (BOUNDS_MEDIA, material.media.is_some()),
            (UNSAMPLED, material.unsampled),
            (PHANTOM, material.phantom),
            (MIXES, matches!(material.finish, Finish::Mix { .. })),
            (COATED_EMISSION, extra.mixed.iter().any(|&part| self.one_has(part, COATED_EMISSION))),
        ]);
        if let Finish::Principled(principled) = &material.finish {
            extra.flags |= set_of(&[
                (COATED_EMISSION, material.emits() && !principled.clearcoat.is(0.0)),
                (THICK, !principled.thin),
                (COAT_NORMAL, principled.clearcoat_normal.is_some()),
                (DIFFUSE_TRANSMISSION, !principled.diffuse_transmission.is(0.0)),
            ]);
        }
        extra
    }

    fn record(&mut self, handle: u32, extra: Extra) {
        if extra.flags == 0 {
            return;
        }
        self.rare |= extra.flags;
        let tables = [&mut self.rare_flags].into_iter().chain(&mut self.media).chain(&mut self.mixed);
        let place = (handle >> PLACE_SHIFT) as usize;
        for (table, value) in tables.zip([extra.flags].into_iter().chain(extra.media).chain(extra.mixed)) {
            // A last 0 answers for all later places.
            table.resize(place + 2, 0);
            table[place] = value;
        }
    }

    fn push(&mut self, material: &Material) -> u32 {
        let principled = if let Finish::Principled(principled) = &material.finish { Some(&**principled) } else { None };
        let (extra, (kind, own), first) = (self.extra(material), describe(&material.finish), self.rows.len());
        let [emission, opacity, normal, mut bump] = material.common_inputs();
        bump.factor =
            brightness(bump.factor) * if material.bump_in_uv { Rgb::Y } else { Rgb::X * self.space.scale as f32 };
        let handle = self.push_rows(kind, [emission, 0.0.into(), opacity, normal, bump].into_iter().chain(own));
        let textured = self.rows[first..].iter().any(|row| row[3] > 0.0);
        self.rows[first + BEAM as usize] = [0.0, 0.0, 0.0, 1.0];
        self.record(handle, extra);

        let is_clear = kind == Kind::ThinGlass || principled.is_some_and(principled::may_be_clear);
        let transmits = kind == Kind::RoughGlass
            || matches!(material.finish, Finish::Model(model, _) if model.transmits)
            || principled.is_some_and(|own| !own.transmission.is(0.0) || !own.diffuse_transmission.is(0.0));
        let flags = set_of(&[
            (EMITS, material.emits()),
            (TWO_SIDED, material.two_sided),
            (VEILED, !material.opacity.is(1.0) || is_clear || extra.mixed.iter().any(|handle| handle & VEILED != 0)),
            (TRANSMITS, transmits),
            (PAINTED, textured || principled.is_some_and(|own| !own.anisotropy.is(0.0))),
            (TILTED, material.normal.is_some() || material.bump.texture.is_some()),
        ]);
        self.flags |= flags;
        if material.emits() {
            let level = material.emission.factor.max_element();
            self.emission_range =
                self.emission_range.map_or((level, level), |(low, high)| (low.min(level), high.max(level))).into();
        }
        self.has_smooth_solid |= kind == Kind::SmoothGlass
            || principled.is_some_and(|own| !own.thin && !own.transmission.is(0.0) && own.roughness.is(0.0));
        handle | flags
    }

    /// Whether any material has one of these rare flags.
    pub fn any_has(&self, flags: u32) -> bool {
        self.rare & flags != 0
    }

    pub fn one_has(&self, handle: u32, flag: u32) -> bool {
        self.rare_flags.get((handle >> PLACE_SHIFT) as usize).is_some_and(|flags| flags & flag != 0)
    }

    /// The lanes whose material has a rare flag.
    #[inline(always)]
    pub fn have<S: Simd>(&self, handle: Uint<S>, flag: u32) -> Mask<S> {
        if self.any_has(flag) {
            has(gather(&self.rare_flags, handle >> PLACE_SHIFT), flag)
        } else {
            Mask::splat(handle.simd, false)
        }
    }

    pub fn has_mixes(&self) -> bool {
        self.any_has(MIXES)
    }

    pub fn has_media(&self) -> bool {
        self.kinds.contains(&Kind::Medium)
    }

    /// The medium of rays that were in `before`, and leave a surface on its `front` or else its back.
    #[inline(always)]
    pub fn medium_after<S: Simd>(&self, handle: Uint<S>, front: Mask<S>, before: Uint<S>) -> Uint<S> {
        let (bounds, place) = (self.have(handle, BOUNDS_MEDIA), handle >> PLACE_SHIFT);
        if !bounds.any_true() {
            return before;
        }
        bounds.select(front.select(gather(&self.media[1], place), gather(&self.media[0], place)), before)
    }

    /// One of the two materials of a mix.
    #[inline(always)]
    pub(super) fn part_of_mix<S: Simd>(&self, handle: Uint<S>, second: Mask<S>) -> Uint<S> {
        second.select(gather(&self.mixed[1], handle >> PLACE_SHIFT), gather(&self.mixed[0], handle >> PLACE_SHIFT))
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
    pub(super) fn gather<S: Simd>(&self, handle: Uint<S>, slot: u32) -> (Vec3<S>, Float<S>) {
        let row = gather_rows::<S, 4>(&self.rows, ((handle >> PLACE_SHIFT) << STRIDE.ilog2()) + slot);
        (Vec3::from_columns(&row), row[3])
    }

    /// The radiance that leaves along `direction`, without its texture, and the lanes that have one.
    #[inline(always)]
    pub fn plain_emission<S: Simd>(&self, handle: Uint<S>, direction: Vec3<S>, front: Mask<S>) -> (Vec3<S>, Mask<S>) {
        let (mut radiance, texture) = self.gather(handle, EMISSION);
        if self.has_beams {
            let (axis, offset) = self.gather(handle, BEAM);
            let ramp = (direction.dot(axis) + offset).saturate();
            radiance = radiance * (ramp.squared() * ramp.fma(-2.0, 3.0).only_or(self.have(handle, SMOOTHSTEP), 1.0));
        }
        (radiance.only(front | has(handle, TWO_SIDED)), texture.simd_gt(0.0))
    }

    /// What is left of a lamp's `radiance` at a distance, by its range.
    #[inline(always)]
    pub fn within_range<S: Simd>(&self, handle: Uint<S>, radiance: Vec3<S>, distance: Float<S>) -> Vec3<S> {
        if !self.any_has(RANGED) {
            return radiance;
        }
        let share = (self.gather(handle, OWN).0.x * distance).only(self.have(handle, RANGED));
        radiance * share.squared().one_minus_squared().at_least(0.0)
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.rows[..])
    }
}

fn set_of(flags: &[(u32, bool)]) -> u32 {
    flags.iter().filter(|(_, is_set)| *is_set).map(|(flag, _)| flag).sum()
}

/// The falloff that `KHR_lights_punctual` gives. Its limit on the slope would dim the middle of a narrow beam, so
/// this one is as high as single precision allows.
fn beam(spot: Spot) -> [f32; 4] {
    let [inner, outer] = [spot.inner, spot.outer].map(|angle| libm::cos(angle.to_radians()));
    let slope = 1.0 / (inner - outer).max(1e-6);
    (spot.direction.normalize() * slope).extend(-outer * slope).as_vec4().into()
}
