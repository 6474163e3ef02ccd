//! Lays the scene out before any mesh is read: which distinct shapes there are, where they go, and whether they fit.
//!
//! Each primitive is an object. Those with the same vertices in the same pose share a mesh, whatever their materials.

use std::collections::BTreeMap;
use std::sync::Arc;

use burnish_core::scene::{Material, Mesh, Object, Shape};
use glam::{DAffine3, DMat3};
use rayon::prelude::*;

use super::nodes::{self, Instances};
use super::palette::Palette;
use super::pose::{Pose, Skeletons};
use super::primitive::{Geometry, Topology};
use super::schema::Whole;
use super::{At, File, Result};
use crate::import::MOST_OBJECTS;

/// Work is counted in the corners of triangles. Any file may ask for this much, and more for each of its bytes.
const FREE_WORK: usize = 1 << 24;
const WORK_PER_BYTE: usize = 128;
const WORK_PER_OBJECT: usize = 8;
const WORK_PER_PART: usize = 64;

/// A primitive: an index into the shapes, and its material.
type Part = (usize, Option<Whole>);

pub struct Layout<'a> {
    file: &'a File<'a>,
    skeletons: Skeletons,
    /// Each with its number, and the mesh and the primitive that first had it.
    shapes: BTreeMap<Geometry<'a>, (usize, Whole, usize)>,
    /// A model is a mesh of the file in one pose. These are indices into `models`.
    known: BTreeMap<(Whole, Pose), usize>,
    models: Vec<Vec<Part>>,
    nodes_with_cameras: Vec<(usize, DAffine3)>,
    work_left: usize,
    points: usize,
    lines: usize,
}

impl<'a> Layout<'a> {
    pub fn new(file: &'a File, palette: &mut Palette) -> Result<Self> {
        let mut layout = Self {
            file,
            skeletons: Skeletons::default(),
            shapes: BTreeMap::new(),
            known: BTreeMap::new(),
            models: Vec::new(),
            nodes_with_cameras: Vec::new(),
            work_left: most_work(file),
            points: 0,
            lines: 0,
        };
        let mut holders = Vec::new();
        let mut objects = 0usize;
        for index in file.tree.shown() {
            let node = &file.document.nodes[index];
            let Some(mesh) = node.mesh else { continue };
            let parts = mesh.of("meshes", &file.document.meshes).at("nodes", index)?.primitives.len().max(1);
            let instances = Instances::of(file, node).at("nodes", index)?;
            objects = objects.saturating_add(instances.count.saturating_mul(parts));
            if objects > MOST_OBJECTS {
                return Err(format!("nodes[{index}]: it takes the scene past the limit of {MOST_OBJECTS} objects"));
            }
            layout.spend(instances.count * parts * WORK_PER_OBJECT).at("nodes", index)?;
            holders.push((index, mesh, instances));
        }
        for (node, mesh, instances) in holders {
            layout.place(node, mesh, &instances, palette)?;
        }
        Ok(layout)
    }

    fn spend(&mut self, work: usize) -> Result<()> {
        let too_much = || {
            let size = self.file.size;
            let most = most_work(self.file) / 3;
            format!("it takes the scene past the limit for a file of {size} bytes, which is worth {most} triangles")
        };
        self.work_left = self.work_left.checked_sub(work).ok_or_else(too_much)?;
        Ok(())
    }

    fn place(&mut self, index: usize, mesh: Whole, instances: &Instances, palette: &mut Palette) -> Result<()> {
        let pose = Pose::of(&self.file.document.nodes[index], &self.file.document.meshes[mesh.0]);
        self.skeletons.add(self.file, &pose).at("nodes", index)?;
        // A skinned mesh goes where its joints are.
        let place = if pose.skin.is_some() { DAffine3::IDENTITY } else { self.file.tree.transforms[index] };
        let model = self.model(mesh, pose.clone(), palette)?;
        for copy in 0..instances.count {
            let transform = nodes::checked(place * instances.transform(copy)).at("nodes", index)?;
            match dimensions(transform.matrix3) {
                3 => self.nodes_with_cameras.push((model, transform)),
                2 => {
                    self.spend(pose.weights.as_ref().map_or(0, Vec::len)).at("nodes", index)?;
                    let flat = self.model(mesh, pose.flattened_by(transform.matrix3), palette)?;
                    self.nodes_with_cameras.push((flat, DAffine3::from_translation(transform.translation)));
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn model(&mut self, mesh: Whole, pose: Pose, palette: &mut Palette) -> Result<usize> {
        let key = (mesh, pose);
        if let Some(&known) = self.known.get(&key) {
            return Ok(known);
        }
        let mut parts = Vec::new();
        for primitive in 0..self.file.document.meshes[mesh.0].primitives.len() {
            parts.extend(in_primitive(self.part(mesh, primitive, &key.1, palette), mesh, primitive)?);
        }
        self.known.insert(key, self.models.len());
        self.models.push(parts);
        Ok(self.models.len() - 1)
    }

    fn part(&mut self, mesh: Whole, index: usize, pose: &Pose, palette: &mut Palette) -> Result<Option<Part>> {
        let own = &self.file.document.meshes[mesh.0];
        let primitive = &own.primitives[index];
        let names: usize = primitive.targets.iter().chain([&primitive.attributes]).map(|names| names.len() + 1).sum();
        self.spend(WORK_PER_PART + names)?;
        let corners = match Topology::of(self.file, primitive)? {
            Topology::Points(count) => return Ok(self.skip(count, 0)),
            Topology::Lines(count) => return Ok(self.skip(0, count)),
            Topology::Triangles(count) => 3 * count,
        };
        let geometry = Geometry::new(primitive, pose.for_primitive(own, primitive), palette.needs(primitive.material)?);
        if !self.shapes.contains_key(&geometry) {
            self.spend(geometry.work(self.file, corners))?;
        }
        let next = self.shapes.len();
        Ok(Some((self.shapes.entry(geometry).or_insert((next, mesh, index)).0, primitive.material)))
    }

    fn skip(&mut self, points: usize, lines: usize) -> Option<Part> {
        self.points = self.points.saturating_add(points);
        self.lines = self.lines.saturating_add(lines);
        None
    }

    /// One for each shape, unless it has no area.
    pub fn read_meshes(&self) -> Result<Vec<Option<Arc<Mesh>>>> {
        let mut shapes = Vec::from_iter(&self.shapes);
        shapes.sort_by_key(|(_, (number, ..))| number);
        let read = |(geometry, &(_, mesh, primitive)): (&Geometry, _)| {
            Ok(in_primitive(geometry.read(self.file, &self.skeletons), mesh, primitive)?.map(Arc::new))
        };
        // Going on after an error makes it the same one for any number of threads.
        shapes.into_par_iter().with_max_len(1).map(read).collect::<Vec<_>>().into_iter().collect()
    }

    pub fn objects(
        &self,
        meshes: &[Option<Arc<Mesh>>],
        mut material: impl FnMut(Option<Whole>, &Mesh) -> Arc<Material>,
    ) -> Result<Vec<Object>> {
        let mut objects = Vec::new();
        for &(model, transform) in &self.nodes_with_cameras {
            objects.extend(self.models[model].iter().filter_map(|&(shape, index)| {
                let mesh = meshes[shape].clone()?;
                Some(Object {
                    material: Some(material(index, &mesh)),
                    shape: Shape::Mesh { mesh, smooth: None },
                    transform,
                })
            }));
        }
        if let Some(warning) = crate::mesh::skipped(self.points, self.lines, !objects.is_empty())? {
            self.file.warn(warning);
        }
        Ok(objects)
    }
}

fn most_work(file: &File) -> usize {
    FREE_WORK + WORK_PER_BYTE * file.size
}

fn in_primitive<T>(result: Result<T>, mesh: Whole, primitive: usize) -> Result<T> {
    result.map_err(|cause| format!("meshes[{mesh}].primitives[{primitive}]: {cause}"))
}

/// How many of space's three a transform leaves, as far as single precision can tell.
fn dimensions(matrix: DMat3) -> usize {
    const LEAST: f64 = 1e-7;
    let [x, y, z] = [matrix.x_axis, matrix.y_axis, matrix.z_axis];
    let longest = x.length().max(y.length()).max(z.length());
    let largest_face = x.cross(y).length().max(y.cross(z).length()).max(z.cross(x).length());
    match matrix.determinant().abs() {
        _ if longest < 1.0 / nodes::LARGEST || largest_face == 0.0 => 1,
        volume if volume > LEAST * largest_face * longest => 3,
        _ => 2,
    }
}
