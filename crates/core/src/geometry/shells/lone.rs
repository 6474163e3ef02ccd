//! Finds the solids that no path needs to keep track of.

use rstar::primitives::{GeomWithData, Rectangle};
use rstar::{AABB, RTree};

use crate::scene::{Bounds, Material, Object, Scene, Shape};

/// For each object, whether no other solid comes near it, in a scene without media. If it is convex too, then air is always on
/// its outside, and its surface alone tells what is on each side.
pub fn lone_objects(scene: &Scene, bounds: &[Bounds]) -> Vec<bool> {
    let mut is_lone = vec![false; scene.objects.len()];
    let solids: Vec<_> =
        scene.objects.iter().enumerate().filter(|(_, object)| any_material(object, Material::makes_solids)).collect();
    let has_media = |object| any_material(object, |material| material.media.is_some());
    if scene.medium.is_some() || scene.objects.iter().any(has_media) {
        return is_lone;
    }
    let envelope = |index: usize| {
        let margin = 1e-4 * bounds[index].size().max_element();
        AABB::from_corners((bounds[index].min - margin).to_array(), (bounds[index].max + margin).to_array())
    };
    let boxes = solids.iter().map(|&(index, _)| GeomWithData::new(Rectangle::from_aabb(envelope(index)), index));
    let tree: RTree<GeomWithData<_, usize>> = RTree::bulk_load(boxes.collect());
    for (index, _) in solids {
        is_lone[index] = tree.locate_in_envelope_intersecting(envelope(index)).all(|other| other.data == index);
    }
    is_lone
}

fn any_material(object: &Object, test: impl Fn(&Material) -> bool) -> bool {
    match (&object.material, &object.shape) {
        (Some(material), _) => test(material),
        (None, Shape::Mesh { mesh, .. }) => mesh.materials.iter().any(|material| test(material)),
        (None, _) => false,
    }
}
