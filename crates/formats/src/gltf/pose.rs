//! Morph targets and skins, as the file leaves them when no animation plays.

use std::collections::BTreeMap;

use glam::{DAffine3, DMat3, DVec3};

use super::accessor::Accessor;

use super::schema::{Attributes, Mesh, Node, Primitive, Whole};
use super::vertices::Vertices;
use super::{At, File, Result, nodes};
use crate::mesh::measures::cofactors;

/// What a node does to the vertices of its mesh. Numbers are kept as bits, so that poses can be keys.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Pose {
    /// Of the morph targets. Without them, the mesh's own count.
    pub weights: Option<Vec<u64>>,
    pub skin: Option<Whole>,
    /// A transform without an inverse, which an object cannot have.
    flattening: Option<[u64; 9]>,
}

impl Pose {
    pub fn of(node: &Node, mesh: &Mesh) -> Self {
        let weights = node.weights.as_ref().map(|weights| weights.iter().map(|weight| weight.to_bits()).collect());
        let has_joints = |_: &Whole| mesh.primitives.iter().any(|part| part.attributes.contains_key("JOINTS_0"));
        Self { weights, skin: node.skin.filter(has_joints), flattening: None }
    }

    pub fn flattened_by(&self, matrix: DMat3) -> Self {
        Self { flattening: Some(matrix.to_cols_array().map(f64::to_bits)), ..self.clone() }
    }

    /// With just the weights that the primitive has targets for.
    pub fn for_primitive(&self, mesh: &Mesh, primitive: &Primitive) -> Self {
        let weight = |target: usize| match &self.weights {
            Some(own) => own.get(target).copied(),
            None => mesh.weights.get(target).map(|weight| weight.to_bits()),
        };
        Self { weights: Some((0..primitive.targets.len()).map_while(weight).collect()), ..*self }
    }

    /// The targets that have a weight, and their indices.
    pub fn morphs<'a>(&self, targets: &'a [Attributes]) -> impl Iterator<Item = (usize, (&'a Attributes, f64))> {
        let weights = self.weights.iter().flatten().map(|&bits| f64::from_bits(bits));
        targets.iter().zip(weights).enumerate().filter(|&(_, (_, weight))| weight != 0.0)
    }
}

/// For each skin in use, from the mesh to the world by way of each joint.
#[derive(Default)]
pub struct Skeletons(BTreeMap<Whole, Vec<DAffine3>>);

impl Skeletons {
    pub fn add(&mut self, file: &File, pose: &Pose) -> Result<()> {
        let Some(index) = pose.skin.filter(|skin| !self.0.contains_key(skin)) else { return Ok(()) };
        let skin = index.of("skins", &file.document.skins)?;
        let binds = skin.inverse_bind_matrices.map(|binds| Accessor::open(file, binds, 16..=16));
        let binds = binds.transpose().at("skins", index)?;
        let joint = |(place, node): (usize, &Whole)| {
            let bind = match &binds {
                None => DAffine3::IDENTITY,
                Some(binds) if place < binds.count => nodes::affine(&binds.get(place)),
                Some(_) => return Err("it has more joints than inverseBindMatrices".into()),
            };
            Ok(*node.of("nodes", &file.tree.transforms)? * bind)
        };
        self.0.insert(index, skin.joints.iter().enumerate().map(joint).collect::<Result<_>>().at("skins", index)?);
        Ok(())
    }
}

/// The parts of vertices that move. `normals` and `tangents` are empty, or as long as `positions`.
pub struct Figure {
    pub positions: Vec<DVec3>,
    pub normals: Vec<DVec3>,
    /// With their signs.
    pub tangents: Vec<(DVec3, f64)>,
    /// Whether the pose is a mirror image, whose triangles wind the other way.
    pub mirrored: bool,
}

impl Figure {
    pub fn strike(
        &mut self,
        pose: &Pose,
        targets: &[Attributes],
        vertices: &Vertices,
        skins: &Skeletons,
    ) -> Result<()> {
        for (index, (target, weight)) in pose.morphs(targets) {
            self.morph(target, weight, vertices).at("targets", index)?;
        }
        if let Some(skin) = pose.skin {
            self.bend(&skins.0[&skin], vertices)?;
        }
        if let Some(bits) = pose.flattening {
            let matrix = DMat3::from_cols_array(&bits.map(f64::from_bits));
            self.positions.iter_mut().for_each(|position| *position = matrix * *position);
            (self.normals, self.tangents) = Default::default();
            self.mirrored ^= matrix.determinant() < 0.0;
        }
        Ok(())
    }

    fn morph(&mut self, target: &Attributes, weight: f64, vertices: &Vertices) -> Result<()> {
        let add = |name, values: &mut dyn Iterator<Item = &mut DVec3>| {
            let Some(shifts) = vertices.plain(target, name, 3..=4)? else { return Ok(()) };
            values.zip(vertices.each(&shifts)).for_each(|(value, shift)| *value += DVec3::from(shift) * weight);
            Ok(())
        };
        add("POSITION", &mut self.positions.iter_mut())
            .and_then(|()| add("NORMAL", &mut self.normals.iter_mut()))
            .and_then(|()| add("TANGENT", &mut self.tangents.iter_mut().map(|(tangent, _)| tangent)))
    }

    fn bend(&mut self, joints: &[DAffine3], vertices: &Vertices) -> Result<()> {
        let mut sets = Vec::new();
        while let Some(set) = vertices.attribute(&format!("JOINTS_{}", sets.len()), 4..=4)? {
            let weights = format!("WEIGHTS_{}", sets.len());
            sets.push((set, vertices.attribute(&weights, 4..=4)?.ok_or(format!("it has joints but no {weights}"))?));
        }
        let mut handedness = 0.0;
        for (vertex, &source) in vertices.used.iter().enumerate() {
            let blend = blended(joints, &sets, source as usize).map_err(|cause| format!("vertex {source}: {cause}"))?;
            let sign = blend.matrix3.determinant().signum();
            handedness += sign;
            self.positions[vertex] = blend.transform_point3(self.positions[vertex]);
            if let Some(normal) = self.normals.get_mut(vertex) {
                *normal = (cofactors(blend.matrix3) * *normal * sign).normalize_or_zero();
            }
            if let Some((tangent, side)) = self.tangents.get_mut(vertex) {
                *tangent = (blend.matrix3 * *tangent).normalize_or_zero();
                *side *= sign;
            }
        }
        self.mirrored = handedness < 0.0;
        Ok(())
    }
}

/// `sets` are joints and their weights. A vertex without any weight stays where it is.
fn blended(joints: &[DAffine3], sets: &[(Accessor, Accessor)], vertex: usize) -> Result<DAffine3> {
    let mut sum = DAffine3::ZERO;
    let mut total = 0.0;
    for (indices, weights) in sets {
        let pairs = indices.get::<4>(vertex).into_iter().zip(weights.get::<4>(vertex));
        for (index, weight) in pairs.filter(|&(_, weight)| weight > 0.0) {
            let missing = || format!("it follows joint {index}, but its skin has {}", joints.len());
            let joint = joints.get(index as usize).ok_or_else(missing)?;
            sum.matrix3 += joint.matrix3 * weight;
            sum.translation += joint.translation * weight;
            total += weight;
        }
    }
    let mean = DAffine3 { matrix3: sum.matrix3 / total, translation: sum.translation / total };
    Ok(if total > 0.0 { mean } else { DAffine3::IDENTITY })
}
