//! glTF's metallic-roughness material: a clear coat, over sheen, over a mix of metal and a glossy dielectric whose
//! base is diffuse or transmits.
//!
//! This file has its parameters, `layers` shares the light out among its lobes, and `lobes` evaluates and samples those.

mod layers;
mod lobes;

use super::*;
use crate::bsdf::ggx::LEAST_ALPHA;
use crate::scene;

/// The reflectance head-on of a coat, whose index is 1.5.
const COAT_F0: f32 = 0.04;

parameters! {
    struct Slots {
        color, metallic, roughness, ior, specular, specular_color, transmission,
        diffuse_transmission, diffuse_transmission_color,
        clearcoat, clearcoat_roughness, clearcoat_normal,
        sheen, sheen_roughness,
        anisotropy, anisotropy_rotation,
        iridescence, iridescence_ior, iridescence_thickness,
    }
}

pub const IOR: Slot = Slots::at(FIRST_OWN).ior;
const _: () = assert!(Slots::at(FIRST_OWN).color.0 == glass::TINT.0, "every solid has its tint in one place");

#[rustfmt::skip]
pub fn compile(material: &scene::Principled) -> CompiledFinish<'_> {
    let scene::Principled {
        color, metallic, roughness, ior, specular, specular_color, transmission, thin,
        diffuse_transmission, diffuse_transmission_color, clearcoat, clearcoat_roughness, clearcoat_normal,
        sheen, sheen_roughness, anisotropy, anisotropy_rotation, iridescence, iridescence_ior, iridescence_thickness,
    } = material;
    let slots = Slots {
        color, metallic, roughness, ior, specular, specular_color, transmission,
        diffuse_transmission, diffuse_transmission_color, clearcoat, clearcoat_roughness,
        clearcoat_normal: clearcoat_normal.as_ref().unwrap_or(&UNUSED),
        sheen, sheen_roughness, anisotropy, anisotropy_rotation, iridescence, iridescence_ior, iridescence_thickness,
    };
    let mut finish = CompiledFinish::new(MaterialKind::Principled, slots.rows());

    let least_roughness = roughness.factor.min_element();
    let may_be_smooth = roughness.texture.is_some() || least_roughness * least_roughness < LEAST_ALPHA;
    finish.flags.set(MaterialFlags::TRANSPARENT, *thin && !transmission.is(0.0) && may_be_smooth);
    finish.flags.set(MaterialFlags::TRANSMITS, !transmission.is(0.0) || !diffuse_transmission.is(0.0));
    finish.flags.set(MaterialFlags::NEEDS_ATTRIBUTES, !anisotropy.is(0.0));
    finish.rare_flags.set(RareFlags::COATED_EMISSION, !clearcoat.is(0.0));
    finish.rare_flags.set(RareFlags::THICK, !thin);
    finish.rare_flags.set(RareFlags::COAT_NORMAL, clearcoat_normal.is_some());
    finish.rare_flags.set(RareFlags::DIFFUSE_TRANSMISSION, !diffuse_transmission.is(0.0));
    finish.rare_flags.set(RareFlags::ROUGH_SOLID, !thin && !transmission.is(0.0) && !roughness.is(0.0));
    finish.rare_flags.set(RareFlags::TINTED, !thin && !transmission.is(0.0) && !color.is(1.0));
    finish
}

/// A part is `None` if no active lane has it, and then its other parameters are not even fetched.
pub struct Principled<S: Simd> {
    color: Color<S>,
    metallic: Float<S>,
    roughness: Float<S>,
    ior: Float<S>,
    specular: Float<S>,
    specular_color: Color<S>,
    transmission: Float<S>,
    is_thin: Mask<S>,
    anisotropy: Float<S>,
    brushing: Option<Brushing<S>>,
    coat: Option<Coat<S>>,
    sheen: Option<SheenLayer<S>>,
    film: Option<Film<S>>,
    diffuse_transmission: Option<DiffuseTransmission<S>>,
}

/// The direction of anisotropy.
struct Brushing<S: Simd> {
    tangents: [Vec3<S>; 2],
    degrees: Float<S>,
}

struct Coat<S: Simd> {
    amount: Float<S>,
    roughness: Float<S>,
    normal: Option<CoatNormal<S>>,
}

/// The coat's own normal, on the front of the surface, for the lanes that have one.
struct CoatNormal<S: Simd> {
    on_front: Vec3<S>,
    lanes: Mask<S>,
}

struct SheenLayer<S: Simd> {
    color: Color<S>,
    roughness: Float<S>,
}

struct Film<S: Simd> {
    amount: Float<S>,
    ior: Float<S>,
    thickness: Float<S>,
}

struct DiffuseTransmission<S: Simd> {
    amount: Float<S>,
    color: Color<S>,
}

impl<S: Simd> Fetch<S> for Principled<S> {
    #[inline(always)]
    fn fetch(point: &ShadingPoint<S>, first: Slot) -> Self {
        let slots = Slots::at(first);
        let mut material = Self {
            color: point.color(slots.color).saturate(),
            metallic: point.fraction(slots.metallic),
            roughness: point.fraction(slots.roughness),
            ior: point.scalar(slots.ior) * point.ior_scale,
            specular: point.fraction(slots.specular),
            specular_color: point.color(slots.specular_color),
            transmission: point.fraction(slots.transmission),
            is_thin: !point.has_rare(RareFlags::THICK),
            anisotropy: point.fraction(slots.anisotropy),
            brushing: None,
            coat: None,
            sheen: None,
            film: None,
            diffuse_transmission: None,
        };
        if is_in_use(material.anisotropy, point) {
            material.brushing =
                Some(Brushing { tangents: point.tangents(), degrees: point.scalar(slots.anisotropy_rotation) });
        }
        let amount = point.fraction(slots.clearcoat);
        if is_in_use(amount, point) {
            let normal = CoatNormal::fetch(point, slots.clearcoat_normal);
            material.coat = Some(Coat { amount, roughness: point.fraction(slots.clearcoat_roughness), normal });
        }
        let color = point.color(slots.sheen).saturate();
        if is_in_use(color.max_component(), point) {
            material.sheen = Some(SheenLayer { color, roughness: point.fraction(slots.sheen_roughness) });
        }
        let amount = point.fraction(slots.iridescence);
        if is_in_use(amount, point) {
            let thickness = point.scalar(slots.iridescence_thickness);
            material.film = Some(Film { amount, ior: point.scalar(slots.iridescence_ior), thickness });
        }
        if point.has_rare(RareFlags::DIFFUSE_TRANSMISSION).any_true() {
            let color = point.color(slots.diffuse_transmission_color).saturate();
            material.diffuse_transmission =
                Some(DiffuseTransmission { amount: point.fraction(slots.diffuse_transmission), color });
        }
        material
    }
}

#[inline(always)]
fn is_in_use<S: Simd>(amount: Float<S>, point: &ShadingPoint<S>) -> bool {
    (amount.simd_gt(0.0) & point.active).any_true()
}

impl<S: Simd> CoatNormal<S> {
    #[inline(always)]
    fn fetch(point: &ShadingPoint<S>, map: Slot) -> Option<Self> {
        let lanes = point.has_rare(RareFlags::COAT_NORMAL);
        if !lanes.any_true() {
            return None;
        }
        let normal = outlined!(point.simd(), point.normal_under(map));
        Some(Self { on_front: normal.flip_unless(point.surface.front_face), lanes })
    }

    /// The normal that the coat reflects about.
    #[inline(always)]
    fn towards(&self, incidence: &Incidence<S>) -> Vec3<S> {
        incidence.keep_reflection_outside(self.on_front.flip_unless(incidence.front_face))
    }
}

/// The fraction of a material's emission that gets through its coat, as `KHR_materials_clearcoat` has it.
#[inline(never)]
pub fn coat_transmittance<S: Simd>(point: &ShadingPoint<S>) -> Float<S> {
    outlined!(point.simd(), {
        let slots = Slots::at(FIRST_OWN);
        let mut normal = point.surface.shading_normal;
        if let Some(own) = CoatNormal::fetch(point, slots.clearcoat_normal) {
            normal = Vec3::select(own.lanes, own.towards(&point.incidence()), normal);
        }
        let reflectance = fresnel::schlick(normal.dot(point.wo).abs()).fma(1.0 - COAT_F0, COAT_F0);
        1.0 - point.fraction(slots.clearcoat) * reflectance
    })
}
