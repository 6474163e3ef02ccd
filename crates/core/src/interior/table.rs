//! Gives numbers to the interiors that one thread's paths have been in, so that a path carries a single number.
//!
//! The numbers depend on what the thread has rendered before. What they stand for does not.

use bytemuck::{Pod, Zeroable};
use rustc_hash::FxHashMap;

use super::{Interior, Passage, interior_around};
use crate::compiled::CompiledScene;
use crate::medium::{MediumId, MediumIds};
use crate::ray::{Hit, Ray};
use crate::sampling::{Decision, Sampler, warp};
use crate::simd::*;

/// Past this many known passages, the table starts afresh when it next can.
const MOST_KEPT: usize = 1 << 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Pod, Zeroable)]
#[repr(transparent)]
pub struct InteriorId(pub u32);

impl InteriorId {
    /// That which the table was started with.
    pub const START: Self = Self(0);
}

lanes! {
    /// An [`InteriorId`] in each lane.
    pub struct InteriorIds<S> {
        pub rows: Uint<S>,
    }
}

impl<S: Simd> InteriorIds<S> {
    #[inline(always)]
    pub fn splat(simd: S, id: InteriorId) -> Self {
        Self { rows: uint(simd, id.0) }
    }

    #[inline(always)]
    pub fn select(mask: Mask<S>, yes: Self, no: Self) -> Self {
        Self { rows: mask.select(yes.rows, no.rows) }
    }
}

/// The interiors on the two sides of a surface.
#[derive(Clone, Copy)]
pub struct Transition {
    pub near: InteriorId,
    pub far: InteriorId,
}

pub struct Interiors<'a> {
    scene: &'a CompiledScene,
    ids: FxHashMap<Interior, InteriorId>,
    transitions: FxHashMap<(InteriorId, Passage), Transition>,
    /// By the primitive and the instance.
    around_lamps: FxHashMap<(u32, u32), InteriorId>,
    /// These four have an entry for each id.
    interiors: Vec<Interior>,
    indices: Vec<f32>,
    media: Vec<MediumId>,
    without_solids: Vec<InteriorId>,
}

impl<'a> Interiors<'a> {
    pub fn new(scene: &'a CompiledScene, start: Interior) -> Self {
        let mut table = Self {
            scene,
            ids: FxHashMap::default(),
            transitions: FxHashMap::default(),
            around_lamps: FxHashMap::default(),
            interiors: Vec::new(),
            indices: Vec::new(),
            media: Vec::new(),
            without_solids: Vec::new(),
        };
        table.id_of(start);
        table
    }

    /// Keeps the memory bounded. No id but [`InteriorId::START`] may be in use.
    pub fn trim(&mut self) {
        if self.transitions.len() > MOST_KEPT {
            *self = Self::new(self.scene, self.interiors.swap_remove(0));
        }
    }

    pub fn id_of(&mut self, interior: Interior) -> InteriorId {
        if let Some(&id) = self.ids.get(&interior) {
            return id;
        }
        let id = InteriorId(self.interiors.len() as u32);
        let (index, medium) = interior.contents(self.scene);
        let outside = interior.without_solids(self.scene);
        self.ids.insert(interior.clone(), id);
        self.interiors.push(interior);
        self.indices.push(index);
        self.media.push(medium);
        self.without_solids.push(id);
        self.without_solids[id.0 as usize] = self.id_of(outside);
        id
    }

    /// What the light of one lane's lamp starts in. The middle of its primitive stands for all of it.
    #[inline(always)]
    pub fn around_lamp<S: Simd>(&mut self, lamps: &Hit<S>, lane: usize) -> InteriorId {
        let key = (lamps.primitive[lane], lamps.instance[lane]);
        if let Some(&id) = self.around_lamps.get(&key) {
            return id;
        }
        let simd = lamps.distance.simd;
        let scene = self.scene;
        let interior = outlined!(simd, {
            let lamp = Hit { distance: float(simd, 0.0), primitive: uint(simd, key.0), instance: uint(simd, key.1) };
            let (position, normal) = scene.geometry.sample_area(lamp, [float(simd, 0.5); 2], all_lanes(simd));
            let clearance =
                position.abs().max_component().at_least(1.0).fma(1e-5, scene.geometry.contacts.widest_gap(&lamp));
            let [u, v] = Sampler::new(uint(simd, 0), lane_numbers(simd)).draw(Decision::Camera, uint(simd, 0));
            let rays = Ray { origin: normal.fma(clearance, position), direction: warp::sphere(u, v) };
            interior_around(
                scene,
                &rays,
                scene.materials.sides(scene.geometry.material_of(key.0, key.1)).medium_in_front(),
            )
        });
        let id = self.id_of(interior);
        self.around_lamps.insert(key, id);
        id
    }

    /// For a path that comes to a surface in `from`.
    #[inline]
    pub fn transition(&mut self, from: InteriorId, passage: Passage) -> Transition {
        match self.transitions.get(&(from, passage)) {
            Some(&known) => known,
            None => self.add_transition(from, passage),
        }
    }

    #[cold]
    fn add_transition(&mut self, from: InteriorId, passage: Passage) -> Transition {
        let near = self.interiors[from.0 as usize].clone().before(self.scene, passage);
        let far = near.clone().after(self.scene, passage);
        let transition = Transition { near: self.id_of(near), far: self.id_of(far) };
        self.transitions.insert((from, passage), transition);
        transition
    }

    #[inline]
    pub fn index(&self, id: InteriorId) -> f32 {
        self.indices[id.0 as usize]
    }

    #[inline]
    pub fn is_in_solid(&self, id: InteriorId) -> bool {
        self.without_solids[id.0 as usize] != id
    }

    #[inline(always)]
    pub fn media<S: Simd>(&self, ids: InteriorIds<S>) -> MediumIds<S> {
        MediumIds { rows: gather(&self.media, ids.rows) }
    }

    #[inline(always)]
    pub fn are_in_solids<S: Simd>(&self, ids: InteriorIds<S>) -> Mask<S> {
        if ids.rows.simd_eq(InteriorId::START.0).all_true() {
            return Mask::splat(ids.rows.simd, self.is_in_solid(InteriorId::START));
        }
        self.without_solids(ids).rows.simd_ne(ids.rows)
    }

    /// What each would be outside all its solids.
    #[inline(always)]
    pub fn without_solids<S: Simd>(&self, ids: InteriorIds<S>) -> InteriorIds<S> {
        InteriorIds { rows: gather(&self.without_solids, ids.rows) }
    }
}
