//! A junction is all the surfaces that a ray meets at one place. This puts them in order, and works out what is on either side.
//!
//! The surfaces that do not refract come first, so that glass never hides the floor that it stands on. All that refract act as
//! one boundary, between the indices on the two sides of the junction.

use std::cmp::Reverse;

use crate::bvh::OrderedHit;
use crate::compiled::CompiledScene;
use crate::geometry::Primitive;
use crate::interior::{InteriorId, Interiors, Passage, rank};
use crate::material::{MaterialFlags, Refractivity, Sides};

/// Indices that differ by less than this share are equal.
const SAME_INDEX: f32 = 1e-4;

#[derive(Clone, Copy)]
pub struct Member {
    pub hit: OrderedHit,
    passage: Passage,
    sides: Sides,
    /// Whether the ray passes it unbent, since the index does not change there, or since another member does the bending.
    pub is_hidden: bool,
    /// See [`ShadingPoint::ior_scale`](crate::material::ShadingPoint::ior_scale).
    pub ior_scale: f32,
}

impl Member {
    #[inline]
    pub fn new(scene: &CompiledScene, hit: OrderedHit, front_face: bool) -> Self {
        let passage = Passage::at(scene, hit.primitive, hit.instance, front_face);
        Self { hit, passage, sides: scene.materials.sides(passage.material), is_hidden: false, ior_scale: 1.0 }
    }

    /// The index beyond it over that before it, as far as the interiors do not tell that. They know nothing of open sheets.
    fn untracked_eta(&self, index_around: f32) -> f32 {
        let inwards = match (self.sides.filling.refractivity, self.passage.solid) {
            (Refractivity::Own(own), None) => own / index_around,
            (Refractivity::Ratio(ratio), None) => ratio,
            (Refractivity::Textured, _) => 1.0 / index_around,
            _ => 1.0,
        };
        if self.passage.enters { inwards } else { 1.0 / inwards }
    }
}

/// Sorts the members of a junction into the order in which the ray meets them, and completes them. Returns the interiors before
/// and beyond the junction, for a ray that has come in `from`.
pub fn resolve(
    scene: &CompiledScene,
    interiors: &mut Interiors,
    members: &mut Vec<Member>,
    from: InteriorId,
) -> (InteriorId, InteriorId) {
    if members.len() > 1 {
        sort(scene, members);
    }
    let (near, far) = both_sides(interiors, members, from);
    let index = interiors.index(near);
    let eta = members.iter().fold(interiors.index(far) / index, |eta, member| eta * member.untracked_eta(index));
    members.iter_mut().for_each(|member| member.is_hidden = member.sides.refracts());
    if let Some(boundary) = members.last_mut().filter(|member| member.sides.refracts()) {
        // Outside all solids, shadow rays stop at the first hit without asking what it is. Paths must agree with them.
        let shadows_pass = interiors.is_in_solid(from) || scene.materials.has_index_of_air;
        boundary.is_hidden = boundary.sides.only_refracts && (eta - 1.0).abs() < SAME_INDEX && shadows_pass;
        let inwards = if boundary.passage.enters { eta } else { 1.0 / eta };
        boundary.ior_scale = inwards / boundary.sides.filling.refractivity.nominal();
    }
    (near, far)
}

fn both_sides(interiors: &mut Interiors, members: &[Member], from: InteriorId) -> (InteriorId, InteriorId) {
    if let [Member { passage, .. }] = *members {
        let transition = interiors.transition(from, passage);
        return (transition.near, transition.far);
    }
    // A solid is entered before any is left, since two parts of one solid may touch. A sheet names the medium behind it last.
    let turn = |passage: &Passage| usize::from(passage.enters != passage.solid.is_some());
    let (mut near, mut far) = (from, from);
    for wanted in [0, 1] {
        for passage in members.iter().map(|member| member.passage).filter(|passage| turn(passage) == wanted) {
            let transition = interiors.transition(far, passage);
            let was_unknown = passage.solid.is_some() && transition.near != far;
            if was_unknown {
                near = interiors.transition(near, passage).near;
            }
            far = transition.far;
        }
    }
    (near, far)
}

/// Of the surfaces that do not refract, a lamp comes first, then what faces the ray, then what is clear, and then the later
/// object. Of those that do, the last stands for them all.
fn sort(scene: &CompiledScene, members: &mut Vec<Member>) {
    let geometry = &scene.geometry;
    let quad_area = |member: &Member| match geometry.primitive(member.hit.primitive) {
        Primitive::Quad(quad) => Some(quad.area()),
        _ => None,
    };
    // Quads of different sizes are a decal and its wall, and not the two sides of one face.
    let areas = || members.iter().filter_map(quad_area);
    let has_decal = areas().fold(0.0, f64::max) > 1.001 * areas().fold(f64::INFINITY, f64::min);
    members.sort_unstable_by_key(|member| {
        let Passage { material, solid, enters } = member.passage;
        let refracts = member.sides.refracts();
        let as_boundary =
            refracts.then(|| (!member.sides.only_refracts, solid.map(|solid| rank(scene, (solid, material)))));
        let shines = material.has(MaterialFlags::EMITS) && (enters || material.has(MaterialFlags::TWO_SIDED));
        let faces_the_ray = enters || has_decal && member.hit.primitive < geometry.first_sphere();
        let object = geometry.object_of(member.hit.primitive, member.hit.instance);
        let precedence =
            (shines, faces_the_ray, material.has(MaterialFlags::TRANSPARENT), object, member.hit.primitive);
        (as_boundary, Reverse(precedence), member.hit.distance_bits)
    });
    // A ray through an edge hits the faces on both sides of it.
    members.dedup_by(|a, b| a.passage == b.passage && (a.passage.solid.is_some() || a.sides.refracts()));
}
