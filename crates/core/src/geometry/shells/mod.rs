//! Finds the closed surfaces that bound solids, and mends them.
//!
//! Meshes come wound inside out, wholly or in part, with faces that are stored twice, and with holes. Afterwards every shell
//! faces outwards and is closed. A surface that is too open for that belongs to no shell, and stays as it is.

mod closure;
mod disjoint_sets;
mod lone;
mod patches;

use std::num::NonZeroU32;
use std::ops::Range;

use closure::{Hole, Plug, Skin};
pub use lone::lone_objects;
use patches::Face;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::weld::{Place, place, weld};
use super::{FillingId, Geometry, MaterialId};
use crate::shape::triangle::Vertex;
use crate::simd::*;

/// Shells are numbered from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ShellId(NonZeroU32);

#[derive(Clone, Copy, Debug)]
pub struct Shell {
    /// The fourth root of its volume squared over its area, in its own space. That is a length, and it is small both for a
    /// small solid and for one with thin walls.
    pub bulk: f32,
    /// Whether it faced inwards. Inside another solid, that is how a cavity is modelled.
    pub was_inside_out: bool,
    pub object_number: u32,
}

impl Shell {
    pub(super) fn new(volume: f64, area: f64, object_number: u32) -> Self {
        Self { bulk: (volume * volume / area).sqrt().sqrt() as f32, was_inside_out: volume < 0.0, object_number }
    }
}

impl Geometry {
    #[inline]
    pub fn shell_of(&self, primitive: u32) -> Option<ShellId> {
        NonZeroU32::new(*self.shell_numbers.get(primitive as usize)?).map(ShellId)
    }

    /// The scene must have a shell.
    #[inline(always)]
    pub fn are_on_shells<S: Simd>(&self, primitive: Uint<S>) -> Mask<S> {
        gather(&self.shell_numbers, primitive).simd_ne(0)
    }

    pub fn shell(&self, id: ShellId) -> Shell {
        self.shells[id.0.get() as usize - 1]
    }

    pub fn has_shells(&self) -> bool {
        !self.shells.is_empty()
    }

    pub(super) fn add_shell(&mut self, shell: Shell, primitives: impl Iterator<Item = u32>) {
        self.shells.push(shell);
        for primitive in primitives {
            self.shell_numbers.resize(self.shell_numbers.len().max(primitive as usize + 2), 0);
            self.shell_numbers[primitive as usize] = self.shells.len() as u32;
        }
    }

    /// Finds the shells among the last `triangles`, which share one space. The caps of their holes are added after them. Returns
    /// the first primitive of each cap, with the number of its object.
    pub(super) fn find_shells(
        &mut self,
        triangles: Range<u32>,
        filling_of: impl Fn(MaterialId) -> Option<FillingId> + Sync,
        object_of: impl Fn(&Self, u32) -> u32,
    ) -> Vec<(u32, u32)> {
        let filling = |geometry: &Self, primitive: u32| filling_of(geometry.own_material(primitive));
        let solid: Vec<_> =
            triangles.clone().filter_map(|primitive| Some((primitive, filling(self, primitive)?))).collect();
        let positions: Vec<_> = solid.iter().flat_map(|&(primitive, _)| self.positions(primitive)).collect();
        let welded = weld(&positions);
        let faces = solid.into_iter().zip(welded.as_chunks().0).map(|((primitive, filling), &corners)| Face {
            primitive,
            object: object_of(self, primitive),
            filling,
            corners,
            is_flipped: false,
        });
        let mut faces: Vec<Face> =
            faces.filter(|&Face { corners: [a, b, c], .. }| a != b && b != c && c != a).collect();
        for repeat in patches::remove_repeats(&mut faces) {
            // A triangle without area is left out of every tree.
            let corners = self.triangle_mut(repeat);
            *corners = [corners[0]; 3];
        }

        let patches = patches::find(&mut faces, &positions);
        let skins = patches.into_iter().map(|patch| Skin::new(patch, &faces, &positions)).collect();
        let mut skins = closure::join_loose_patches(skins, &faces);
        skins.retain(|skin| skin.area > 0.0 && skin.is_nearly_closed());
        self.find_plugs(&mut skins, &faces, &positions, triangles, |primitive| filling(self, primitive));
        skins.retain(|skin| skin.holes.iter().all(|hole| hole.plug != Plug::OtherSolid));

        let mut caps = Vec::new();
        for skin in skins {
            let own = || skin.faces.iter().map(|&face| &faces[face as usize]);
            let Face { object, filling, .. } = faces[skin.faces[0] as usize];
            let shell = Shell::new(skin.volume(&faces, &positions), skin.area, object);
            if shell.was_inside_out && filling.trusts_winding {
                continue;
            }
            for face in own().filter(|face| face.is_flipped != shell.was_inside_out) {
                self.triangle_mut(face.primitive).swap(1, 2);
            }
            let first_cap = self.materials.len() as u32;
            for hole in skin.holes.iter().filter(|hole| hole.plug == Plug::None) {
                caps.push((self.materials.len() as u32, shell.object_number));
                self.add_cap(hole, &faces, &positions, shell.was_inside_out);
            }
            self.add_shell(shell, own().map(|face| face.primitive).chain(first_cap..self.materials.len() as u32));
        }
        caps
    }

    /// A hole is plugged if faces with another filling, or with none, continue most of its rim.
    fn find_plugs(
        &self,
        skins: &mut [Skin],
        faces: &[Face],
        positions: &[[f32; 3]],
        triangles: Range<u32>,
        filling: impl Fn(u32) -> Option<FillingId> + Sync,
    ) {
        let key =
            |from: [f32; 3], to: [f32; 3]| -> [Place; 2] { [place(from).min(place(to)), place(from).max(place(to))] };
        let mut holes: Vec<&mut Hole> = skins.iter_mut().flat_map(|skin| &mut skin.holes).collect();
        let mut rims: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for (number, hole) in holes.iter().enumerate() {
            for edge in &hole.edges {
                let ends = key(positions[edge.from as usize], positions[edge.to as usize]);
                rims.entry(ends).or_default().push((number, faces[edge.face as usize].filling));
            }
        }
        if rims.is_empty() {
            return;
        }
        let continued = |primitive: u32| {
            let [a, b, c] = self.positions(primitive);
            let beside = [key(a, b), key(b, c), key(c, a)].into_iter().filter_map(|ends| rims.get(&ends)).flatten();
            let filling = &filling;
            beside.filter_map(move |&(hole, own)| match filling(primitive) {
                None => Some((hole, Plug::Opaque)),
                Some(other) => (own != other).then_some((hole, Plug::OtherSolid)),
            })
        };
        let mut found: Vec<_> = triangles.into_par_iter().flat_map_iter(continued).collect();
        found.sort_unstable();
        for same_hole in found.chunk_by(|a, b| a.0 == b.0) {
            let (hole, plug) = same_hole[same_hole.len() - 1];
            if 2 * same_hole.len() > holes[hole].edges.len() {
                holes[hole].plug = plug;
            }
        }
    }

    /// Closes a hole with a flat-shaded fan, which takes its material and its attributes from the faces around it.
    fn add_cap(&mut self, hole: &Hole, faces: &[Face], positions: &[[f32; 3]], is_inside_out: bool) {
        let center = hole.center.as_vec3().to_array();
        for edge in &hole.edges {
            let beside = faces[edge.face as usize].primitive;
            let model = self.triangle_mut(beside)[0] as usize;
            let [from, to] = [edge.from, edge.to].map(|corner| positions[corner as usize]);
            let corners = if is_inside_out { [from, to, center] } else { [to, from, center] };
            let triangle = corners.map(|position| {
                self.vertices.push(Vertex { position, normal: [0.0; 3], ..self.vertices[model] });
                for table in [&mut self.colors, &mut self.more_uvs, &mut self.tangents] {
                    table.extend(table.get(model).copied());
                }
                self.vertices.len() as u32 - 1
            });
            self.triangles.push(triangle);
            self.materials.push(self.own_material(beside));
        }
    }

    fn positions(&self, primitive: u32) -> [[f32; 3]; 3] {
        self.triangles[(primitive - self.first_triangle()) as usize]
            .map(|vertex| self.vertices[vertex as usize].position)
    }

    pub(super) fn triangle_mut(&mut self, primitive: u32) -> &mut [u32; 3] {
        let index = primitive - self.first_triangle();
        &mut self.triangles[index as usize]
    }
}
