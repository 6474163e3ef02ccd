//! Joins the faces of solid materials into connected patches that are wound one way, and finds their holes.

use std::collections::BTreeMap;

use glam::{DVec3, Vec3};
use rayon::prelude::*;

use super::disjoint_sets::DisjointSets;
use crate::geometry::FillingId;

#[derive(Clone, Copy)]
pub struct Face {
    pub primitive: u32,
    pub object: u32,
    pub filling: FillingId,
    /// Corners at the same place have the same number.
    pub corners: [u32; 3],
    /// Whether it must be turned over to agree with its neighbours.
    pub is_flipped: bool,
}

impl Face {
    /// Along its normal once it is turned, and as long as its area.
    pub fn area_vector(&self, positions: &[[f32; 3]]) -> DVec3 {
        let [a, b, c] = self.corners.map(|corner| point(positions, corner));
        (b - a).cross(c - a) * if self.is_flipped { -0.5 } else { 0.5 }
    }

    /// Its corners in rising order, and whether that order is its winding.
    fn outline(&self) -> ([u32; 3], bool) {
        let [a, b, c] = self.corners;
        let mut sorted = self.corners;
        sorted.sort_unstable();
        (sorted, (a < b) ^ (b < c) ^ (a < c))
    }
}

pub fn point(positions: &[[f32; 3]], corner: u32) -> DVec3 {
    Vec3::from(positions[corner as usize]).as_dvec3()
}

/// A side of a face that no other face of the patch continues. It runs the way that the face is wound once it is turned.
#[derive(Clone, Copy)]
pub struct OpenEdge {
    pub from: u32,
    pub to: u32,
    pub face: u32,
}

#[derive(Default)]
pub struct Patch {
    /// Indices into the list of faces.
    pub faces: Vec<u32>,
    /// The edges around each hole.
    pub holes: Vec<Vec<OpenEdge>>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Edge {
    /// The lower comes first.
    ends: [u32; 2],
    filling: FillingId,
    object: u32,
    face: u32,
    /// Whether the face runs from the lower end to the higher.
    rises: bool,
}

/// Takes out the faces that repeat another, and the second sides of an object that has two sides everywhere. Two faces back to
/// back among others stay, since they are where two parts touch. Returns the primitives that were taken out.
pub fn remove_repeats(faces: &mut Vec<Face>) -> Vec<u32> {
    let mut sorted = faces.clone();
    sorted.par_sort_unstable_by_key(|face| (face.object, face.filling, face.outline().0, face.primitive));
    let mut repeats = Vec::new();
    for body in sorted.chunk_by(|a, b| (a.object, a.filling) == (b.object, b.filling)) {
        let stacks = || body.chunk_by(|a, b| a.outline().0 == b.outline().0);
        let back_of = |stack: &[Face]| stack.iter().position(|face| face.outline().1 != stack[0].outline().1);
        let is_double_sided = stacks().all(|stack| back_of(stack).is_some());
        for stack in stacks().filter(|stack| stack.len() > 1) {
            let kept = back_of(stack).filter(|_| !is_double_sided);
            repeats.extend((1..stack.len()).filter(|&index| Some(index) != kept).map(|index| stack[index].primitive));
        }
    }
    repeats.sort_unstable();
    faces.retain(|face| repeats.binary_search(&face.primitive).is_err());
    repeats
}

/// Also marks the faces that are wound against most of their patch.
pub fn find(faces: &mut [Face], positions: &[[f32; 3]]) -> Vec<Patch> {
    let edges = sorted_edges(faces);
    orient(faces, positions, &edges);
    let mut connected = DisjointSets::new(faces.len());
    let mut rims = DisjointSets::new(positions.len());
    let mut open_edges = Vec::new();
    for seam in seams(&edges) {
        seam.iter().for_each(|edge| connected.join(seam[0].face, edge.face));
        let rises = |edge: &&Edge| edge.rises != faces[edge.face as usize].is_flipped;
        let excess = 2 * seam.iter().filter(rises).count() as isize - seam.len() as isize;
        let [low, high] = seam[0].ends;
        let (from, to) = if excess > 0 { (low, high) } else { (high, low) };
        if excess != 0 {
            rims.join(from, to);
            open_edges.push(OpenEdge { from, to, face: seam[0].face });
        }
    }

    // A root is the lowest face of its patch, so it is met first.
    let mut patches: Vec<Patch> = Vec::new();
    let mut patch_of = Vec::with_capacity(faces.len());
    for face in 0..faces.len() as u32 {
        let patch = patch_of.get(connected.root(face) as usize).copied().unwrap_or(patches.len());
        patches.resize_with(patches.len().max(patch + 1), Patch::default);
        patches[patch].faces.push(face);
        patch_of.push(patch);
    }
    let mut holes: BTreeMap<_, Vec<OpenEdge>> = BTreeMap::new();
    for edge in open_edges {
        holes.entry((patch_of[edge.face as usize], rims.root(edge.from))).or_default().push(edge);
    }
    for ((patch, _), hole) in holes {
        patches[patch].holes.push(hole);
    }
    patches
}

fn sorted_edges(faces: &[Face]) -> Vec<Edge> {
    let sides = |(face, &Face { corners: [a, b, c], filling, object, .. }): (u32, &Face)| {
        [(a, b), (b, c), (c, a)].map(|(from, to)| Edge {
            ends: [from.min(to), from.max(to)],
            filling,
            object,
            face,
            rises: from < to,
        })
    };
    let mut edges: Vec<Edge> = (0..).zip(faces).flat_map(sides).collect();
    edges.par_sort_unstable();
    edges
}

/// The sets of edges at which faces continue each other. One solid may be split over several objects, but where more than two
/// faces meet, it is separate objects that touch.
fn seams(edges: &[Edge]) -> impl Iterator<Item = &[Edge]> {
    let shared = edges.chunk_by(|a, b| a.ends == b.ends && a.filling == b.filling);
    shared.flat_map(|shared| shared.chunk_by(move |a, b| shared.len() == 2 || a.object == b.object))
}

/// Each face is in these sets twice: at 2n as it is, and at 2n + 1 turned over. A set then holds the faces that agree.
fn orient(faces: &mut [Face], positions: &[[f32; 3]], edges: &[Edge]) {
    let mut agreeing = DisjointSets::new(2 * faces.len());
    for seam in seams(edges) {
        if let [first, second] = seam {
            let disagree = u32::from(first.rises == second.rises);
            agreeing.join(2 * first.face, 2 * second.face + disagree);
            agreeing.join(2 * first.face + 1, 2 * second.face + 1 - disagree);
        }
    }
    let mut areas = vec![0.0; 2 * faces.len()];
    for (number, face) in (0..).zip(&*faces) {
        areas[agreeing.root(2 * number) as usize] += face.area_vector(positions).length();
    }
    for (number, face) in (0..).zip(faces) {
        let [as_it_is, turned] = [2 * number, 2 * number + 1].map(|member| agreeing.root(member) as usize);
        face.is_flipped = (areas[turned], as_it_is) > (areas[as_it_is], turned);
    }
}
