//! Decides which patches enclose a solid, and which of their holes need a cap.

use glam::{DVec3, Vec3A};
use rstar::primitives::{GeomWithData, Rectangle};
use rstar::{AABB, RTree};

use super::disjoint_sets::DisjointSets;
use super::patches::{Face, OpenEdge, Patch, point};
use crate::aabb::Aabb;

/// A patch is a solid if its holes are no larger than this share of its area. A box without a lid is, and a dome is not.
const MOST_OPEN: f64 = 0.25;
/// Patches that touch make one solid if their area vectors cancel to within this share of their area.
const MOST_UNBALANCED: f64 = 0.1;
/// A hole with less area than this, times the square of its perimeter, is only a crack.
const CRACK: f64 = 1e-4;
/// This many of the patches that touch one are enough to join it to the rest.
const MOST_NEIGHBOURS: usize = 32;

/// What other faces of the scene continue the rim of a hole.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Plug {
    None,
    /// Such as a label that is part of a bottle. No path gets through the hole.
    Opaque,
    /// Such as the boundary between a drink and its glass, modelled as a surface of its own.
    OtherSolid,
}

pub struct Hole {
    pub edges: Vec<OpenEdge>,
    pub center: DVec3,
    area: f64,
    pub plug: Plug,
}

/// Faces that may enclose a solid.
pub struct Skin {
    pub faces: Vec<u32>,
    pub holes: Vec<Hole>,
    pub area: f64,
    pub bounds: Aabb,
    area_vector: DVec3,
}

impl Skin {
    pub fn new(patch: Patch, faces: &[Face], positions: &[[f32; 3]]) -> Self {
        let own = || patch.faces.iter().map(|&face| &faces[face as usize]);
        let area_vectors = || own().map(|face| face.area_vector(positions));
        Self {
            area: area_vectors().map(DVec3::length).sum(),
            area_vector: area_vectors().sum(),
            bounds: Aabb::around(own().flat_map(|face| face.corners).map(|corner| positions[corner as usize].into())),
            holes: patch.holes.into_iter().filter_map(|edges| Hole::new(edges, positions)).collect(),
            faces: patch.faces,
        }
    }

    /// It is negative if the faces look inwards. For a skin with holes, it is about right.
    pub fn volume(&self, faces: &[Face], positions: &[[f32; 3]]) -> f64 {
        let center = self.bounds.center().as_dvec3();
        let cone = |face: &Face| (point(positions, face.corners[0]) - center).dot(face.area_vector(positions)) / 3.0;
        self.faces.iter().map(|&face| cone(&faces[face as usize])).sum()
    }

    pub fn is_nearly_closed(&self) -> bool {
        self.holes.iter().map(|hole| hole.area).sum::<f64>() <= MOST_OPEN * self.area
    }

    /// Adds the faces of another. Each is taken to close the other's holes.
    fn absorb(&mut self, other: Self) {
        self.faces.extend(other.faces);
        self.holes.clear();
        self.area += other.area;
        self.area_vector += other.area_vector;
        self.bounds = self.bounds.union(&other.bounds);
    }
}

impl Hole {
    /// It is `None` for a crack.
    fn new(edges: Vec<OpenEdge>, positions: &[[f32; 3]]) -> Option<Self> {
        let ends = || edges.iter().map(|edge| (point(positions, edge.from), point(positions, edge.to)));
        let center = ends().map(|(from, _)| from).sum::<DVec3>() / edges.len() as f64;
        let area = ends().map(|(from, to)| (from - center).cross(to - center)).sum::<DVec3>().length() / 2.0;
        let perimeter: f64 = ends().map(|(from, to)| from.distance(to)).sum();
        (area > CRACK * perimeter * perimeter).then_some(Self { edges, center, area, plug: Plug::None })
    }
}

/// Joins open skins that together are closed, although their vertices do not meet. CAD programs export solids like that.
pub fn join_loose_patches(skins: Vec<Skin>, faces: &[Face]) -> Vec<Skin> {
    let mut touching = touching_sets(&skins, faces);
    let mut sums = vec![(0.0, DVec3::ZERO); skins.len()];
    for (number, skin) in (0..).zip(&skins) {
        let (area, area_vector) = &mut sums[touching.root(number) as usize];
        *area += skin.area;
        *area_vector += skin.area_vector;
    }
    let mut joined: Vec<Option<Skin>> = Vec::with_capacity(skins.len());
    for (number, skin) in (0..).zip(skins) {
        let root = touching.root(number) as usize;
        let (area, area_vector) = sums[root];
        match joined.get_mut(root) {
            Some(Some(whole)) if area_vector.length() <= MOST_UNBALANCED * area => {
                whole.absorb(skin);
                joined.push(None);
            }
            _ => joined.push(Some(skin)),
        }
    }
    joined.into_iter().flatten().collect()
}

/// The sets of open skins that have the same filling, and whose boxes touch.
fn touching_sets(skins: &[Skin], faces: &[Face]) -> DisjointSets {
    let open = || (0..).zip(skins).filter(|(_, skin)| !skin.holes.is_empty());
    let envelope = |skin: &Skin| {
        let Aabb { min, max } = skin.bounds.grown(1e-3 * skin.bounds.diagonal().max_element());
        let [min, max] = [min, max].map(|corner: Vec3A| corner.as_dvec3().to_array());
        AABB::from_corners(min, max)
    };
    let filling = |skin: &Skin| faces[skin.faces[0] as usize].filling;
    let boxes = open().map(|(number, skin)| GeomWithData::new(Rectangle::from_aabb(envelope(skin)), number));
    let tree: RTree<GeomWithData<_, u32>> = RTree::bulk_load(boxes.collect());
    let mut sets = DisjointSets::new(skins.len());
    for (number, skin) in open() {
        for neighbour in tree.locate_in_envelope_intersecting(envelope(skin)).take(MOST_NEIGHBOURS) {
            if filling(&skins[neighbour.data as usize]) == filling(skin) {
                sets.join(number, neighbour.data);
            }
        }
    }
    sets
}
