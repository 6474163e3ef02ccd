//! What a point is inside of, and so its index of refraction and its medium (Schmidt and Budge 2002, "Simple Nested Dielectrics
//! in Ray Traced Images").
//!
//! Both depend only on the set of solids, and never on the order in which a path has entered them.

mod enclosure;
mod table;

use std::cmp::Reverse;

pub use enclosure::interior_around;
pub use table::{InteriorId, InteriorIds, Interiors};

use crate::compiled::CompiledScene;
use crate::geometry::{MaterialId, ShellId};
use crate::material::{Filling, Refractivity, Sides};
use crate::medium::MediumId;

/// A path knows of this many solids at once. If it enters another, it forgets the one that ranks lowest.
const MOST_NESTED: usize = 32;

/// A shell in its place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Solid {
    pub shell: ShellId,
    pub instance: u32,
}

/// A ray's way through one surface.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Passage {
    /// If it is a mix, then not one of its parts.
    pub material: MaterialId,
    /// There is none behind an open sheet, or behind a material with explicit sides.
    pub solid: Option<Solid>,
    /// Whether it goes from the front to the back.
    pub enters: bool,
}

impl Passage {
    #[inline]
    pub fn at(scene: &CompiledScene, primitive: u32, instance: u32, enters: bool) -> Self {
        let material = scene.geometry.material_of(primitive, instance);
        let shell = scene.geometry.shell_of(primitive).filter(|_| scene.materials.sides(material).makes_solids);
        Self { material, solid: shell.map(|shell| Solid { shell, instance }), enters }
    }

    pub fn reversed(self) -> Self {
        Self { enters: !self.enters, ..self }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Interior {
    /// By rising rank, each with a material of its own. A solid that overlaps itself is there more than once.
    solids: Vec<(Solid, MaterialId)>,
    /// The scene's own medium, or that which a surface has named since.
    named_medium: MediumId,
    /// How many solids the path was in then. The named medium counts until the path enters one more.
    named_within: usize,
}

impl Interior {
    /// Outside all solids, in this medium.
    pub fn outside(medium: MediumId) -> Self {
        Self { solids: Vec::new(), named_medium: medium, named_within: 0 }
    }

    /// What is on the far side of a surface.
    pub fn after(mut self, scene: &CompiledScene, passage: Passage) -> Self {
        let Sides { filling, outer_medium, names_media, .. } = scene.materials.sides(passage.material);
        match (passage.solid, passage.enters) {
            (Some(solid), true) => {
                let place =
                    self.solids.partition_point(|&other| rank(scene, other) < rank(scene, (solid, passage.material)));
                self.solids.insert(place, (solid, passage.material));
                self.solids.drain(..self.solids.len().saturating_sub(MOST_NESTED));
            }
            (Some(solid), false) => {
                if let Some(place) = self.solids.iter().position(|&(other, _)| other == solid) {
                    self.solids.remove(place);
                }
                let named = outer_medium.filter(|_| self.solids.is_empty());
                if named.is_some() || self.named_within > self.solids.len() {
                    self.name(scene, named);
                }
            }
            (None, true) if names_media => self.name(scene, Some(filling.medium)),
            (None, false) if names_media => self.name(scene, outer_medium),
            (None, _) => {}
        }
        self
    }

    /// What must be on the near side of a surface, if the path is in `self` for all it knows. A path that leaves a solid has been
    /// in it, even if it got in through a crack.
    fn before(self, scene: &CompiledScene, passage: Passage) -> Self {
        match passage.solid {
            Some(solid) if passage.enters || self.solids.iter().any(|&(other, _)| other == solid) => self,
            _ => self.after(scene, passage.reversed()),
        }
    }

    /// `None` goes back to the medium of the solid around, or else to the scene's own.
    fn name(&mut self, scene: &CompiledScene, medium: Option<MediumId>) {
        self.named_medium = medium.or(scene.own_medium).unwrap_or(MediumId::CLEAR);
        self.named_within = if medium.is_some() { self.solids.len() } else { 0 };
    }

    fn without_solids(&self, scene: &CompiledScene) -> Self {
        let medium = if self.named_within == 0 { Some(self.named_medium) } else { scene.own_medium };
        Self::outside(medium.unwrap_or(MediumId::CLEAR))
    }

    /// The index of refraction, and the medium.
    fn contents(&self, scene: &CompiledScene) -> (f32, MediumId) {
        let mut index = 1.0;
        let mut medium = self.named_medium;
        for filling in self.fillings(scene) {
            index = match filling.refractivity {
                Refractivity::Own(own) => own,
                Refractivity::Ratio(ratio) => index * ratio,
                Refractivity::None | Refractivity::Textured => index,
            };
            medium = filling.medium;
        }
        (index, if self.solids.len() > self.named_within { medium } else { self.named_medium })
    }

    /// By rising rank, without the cavities and the solids that they hollow out.
    fn fillings(&self, scene: &CompiledScene) -> Vec<Filling> {
        let filling = |&(_, material): &(Solid, MaterialId)| scene.materials.sides(material).filling;
        let mut filled: Vec<(Solid, MaterialId)> = Vec::new();
        for inner in &self.solids {
            let is_hollowed = |outer: &(Solid, MaterialId)| {
                filling(outer).refractivity == filling(inner).refractivity && is_cavity(scene, inner.0, outer.0)
            };
            match filled.iter().rposition(is_hollowed) {
                Some(outer) => drop(filled.remove(outer)),
                None => filled.push(*inner),
            }
        }
        filled.iter().map(filling).collect()
    }
}

/// A shell that faces inwards is a cavity in a solid of its own index. If a whole object is inside out, its cavities face outwards.
fn is_cavity(scene: &CompiledScene, inner: Solid, outer: Solid) -> bool {
    let [inner_shell, outer_shell] = [inner, outer].map(|solid| scene.geometry.shell(solid.shell));
    let are_one_object = inner.instance == outer.instance && inner_shell.object_number == outer_shell.object_number;
    inner_shell.was_inside_out != outer_shell.was_inside_out && (inner_shell.was_inside_out || are_one_object)
}

/// Where solids overlap, the highest in this order fills the overlap. Between equal priorities that is the less bulky: ice in
/// water, and the wall of a glass that the water reaches into. The order of the objects matters only between equal fillings.
pub fn rank(scene: &CompiledScene, (solid, material): (Solid, MaterialId)) -> impl Ord + use<> {
    let Filling { refractivity, medium, priority } = scene.materials.sides(material).filling;
    let bulk = scene.geometry.shell(solid.shell).bulk * scene.geometry.instance_scale(solid.instance);
    // Positive numbers are in the order of their bits. The last few are left out, since moving a solid changes them.
    (priority, Reverse(bulk.to_bits() >> 10), refractivity.nominal().to_bits(), scene.media.bits(medium), solid)
}
