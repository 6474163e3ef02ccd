//! The tree of nodes: where each is, and which of them the scene shows.

use glam::{DAffine3, DMat4, DQuat, DVec3, DVec4};

use super::accessor::Accessor;
use super::schema::{Document, Node, Whole};
use super::{At, File, Result};

/// No coordinate or scale may be larger, so that all of them fit single precision.
pub const LARGEST: f64 = 1e30;

pub struct Tree {
    /// For every node of the file, from its own space to the world.
    pub transforms: Vec<DAffine3>,
    /// The nodes of the default scene, parents first.
    pub in_scene: Vec<usize>,
    hidden: Vec<bool>,
}

impl Tree {
    pub fn new(document: &Document) -> Result<Self> {
        let nodes = &document.nodes;
        let parents = parents(nodes)?;
        let roots = (0..nodes.len()).filter(|&node| parents[node].is_none());
        let all = descendants(nodes, roots.clone());
        if all.len() < nodes.len() {
            return Err(format!("nodes[{}] is its own ancestor: the nodes form a cycle", in_cycle(&all, &parents)));
        }
        let mut transforms = vec![DAffine3::IDENTITY; nodes.len()];
        let mut hidden = vec![false; nodes.len()];
        for &index in &all {
            let node = &nodes[index];
            let parent = parents[index];
            transforms[index] = parent.map_or(local(node), |parent| transforms[parent] * local(node));
            hidden[index] = node.extensions.visibility.visible == Some(false) || parent.is_some_and(|at| hidden[at]);
        }
        let in_scene = if document.scenes.is_empty() {
            all
        } else {
            let index = document.scene.unwrap_or_default();
            let roots = &index.of("scenes", &document.scenes)?.nodes;
            roots.iter().try_for_each(|root| root.of("nodes", nodes).map(drop)).at("scenes", index)?;
            descendants(nodes, roots.iter().map(|root| root.0))
        };
        in_scene.iter().try_for_each(|&index| checked(transforms[index]).map(drop).at("nodes", index))?;
        Ok(Self { transforms, in_scene, hidden })
    }

    /// The nodes whose meshes and lights count.
    pub fn shown(&self) -> impl Iterator<Item = usize> {
        self.in_scene.iter().copied().filter(|&node| !self.hidden[node])
    }
}

fn parents(nodes: &[Node]) -> Result<Vec<Option<usize>>> {
    let mut parents = vec![None; nodes.len()];
    for (index, node) in nodes.iter().enumerate() {
        for &child in &node.children {
            child.of("nodes", nodes).at("nodes", index)?;
            if let Some(other) = parents[child.0].replace(index).filter(|&other| other != index) {
                return Err(format!(
                    "nodes[{child}] is a child of both nodes[{other}] and nodes[{index}]; \
                     nodes must form a tree, with no cycle and no second parent"
                ));
            }
        }
    }
    Ok(parents)
}

/// The roots and all below them, each once. A tree may be too deep for recursion.
fn descendants(nodes: &[Node], roots: impl DoubleEndedIterator<Item = usize>) -> Vec<usize> {
    let mut waiting = Vec::from_iter(roots.rev());
    let mut seen = vec![false; nodes.len()];
    let mut found = Vec::new();
    while let Some(node) = waiting.pop() {
        if !std::mem::replace(&mut seen[node], true) {
            found.push(node);
            waiting.extend(nodes[node].children.iter().rev().map(|child| child.0));
        }
    }
    found
}

/// A node that no root leads to hangs from a cycle, so going up for long enough ends on that.
fn in_cycle(reached: &[usize], parents: &[Option<usize>]) -> usize {
    let mut is_reached = vec![false; parents.len()];
    reached.iter().for_each(|&node| is_reached[node] = true);
    let stray = is_reached.iter().position(|&reached| !reached).unwrap_or_default();
    parents.iter().fold(stray, |node, _| parents[node].unwrap_or(node))
}

fn local(node: &Node) -> DAffine3 {
    match &node.matrix {
        Some(columns) if **columns != DMat4::IDENTITY.to_cols_array() => affine(columns),
        _ => composed(node.translation, node.rotation, node.scale),
    }
}

pub fn affine(columns: &[f64; 16]) -> DAffine3 {
    DAffine3::from_mat4(DMat4::from_cols_array(columns))
}

fn composed(translation: Option<[f64; 3]>, rotation: Option<[f64; 4]>, scale: Option<[f64; 3]>) -> DAffine3 {
    // Rounded and quantised quaternions are not quite of length 1.
    let rotation = rotation.and_then(|rotation| DVec4::from(rotation).try_normalize()).unwrap_or(DVec4::W);
    let scale = scale.map_or(DVec3::ONE, DVec3::from);
    let translation = translation.unwrap_or_default().into();
    DAffine3::from_scale_rotation_translation(scale, DQuat::from_vec4(rotation), translation)
}

pub fn checked(transform: DAffine3) -> Result<DAffine3> {
    let fits = transform.to_cols_array().iter().all(|number| number.abs() <= LARGEST);
    fits.then_some(transform).ok_or_else(|| format!("its transform has a number that is not within ±{LARGEST:e}"))
}

/// The copies of a node's mesh that `EXT_mesh_gpu_instancing` asks for, or else the one.
pub struct Instances<'a> {
    pub count: usize,
    /// Translations, rotations and scales.
    parts: [Option<Accessor<'a>>; 3],
}

impl<'a> Instances<'a> {
    pub fn of(file: &'a File, node: &Node) -> Result<Self> {
        let attributes = &node.extensions.instancing.attributes;
        let open = |name: &str, width| {
            let accessor = attributes.get(name).map(|&index: &Whole| Accessor::open(file, index, width..=width));
            accessor.transpose().map_err(|cause| format!("the instances' {name}: {cause}"))
        };
        let parts = [open("TRANSLATION", 3)?, open("ROTATION", 4)?, open("SCALE", 3)?];
        let count = parts.iter().flatten().map(|part| part.count).max().unwrap_or(1);
        if parts.iter().flatten().any(|part| part.count != count) {
            return Err("the instances' TRANSLATION, ROTATION and SCALE have different counts".into());
        }
        Ok(Self { count, parts })
    }

    /// From a copy's space to the node's.
    pub fn transform(&self, copy: usize) -> DAffine3 {
        let [translation, rotation, scale] = self.parts.each_ref().map(Option::as_ref);
        let vector = |part: &Accessor| part.get(copy);
        composed(translation.map(vector), rotation.map(|part| part.get(copy)), scale.map(vector))
    }
}
