//! Reads one primitive into a mesh.

use burnish_core::scene::Mesh;
use glam::{DVec3, Vec3};

use super::accessor::{Accessor, Component};
use super::palette::Needs;
use super::pose::{Figure, Pose, Skeletons};
use super::schema::{Attributes, Draco, Primitive, Whole};
use super::vertices::Vertices;
use super::{File, Result, draco, nodes, tangents};

const TRIANGLES: Whole = Whole(4);
const STRIP: Whole = Whole(5);
const FAN: Whole = Whole(6);

/// What a primitive is made of, and how many of them it declares.
pub enum Topology {
    Points(usize),
    Lines(usize),
    Triangles(usize),
}

impl Topology {
    pub fn of(file: &File, primitive: &Primitive) -> Result<Self> {
        // glTF lets extensions give a primitive its positions, and has all others skip it.
        let Some(&positions) = primitive.attributes.get("POSITION") else { return Ok(Self::Points(0)) };
        let count = primitive.indices.unwrap_or(positions).of("accessors", &file.document.accessors)?.count.0;
        Ok(match primitive.mode.unwrap_or(TRIANGLES) {
            Whole(0) => Self::Points(count),
            Whole(1) => Self::Lines(count / 2),
            Whole(2) => Self::Lines(count),
            Whole(3) => Self::Lines(count.saturating_sub(1)),
            TRIANGLES => Self::Triangles(count / 3),
            STRIP | FAN => Self::Triangles(count.saturating_sub(2)),
            other => return Err(format!("its mode is {other}, and not one from 0 to 6")),
        })
    }
}

/// All that a mesh depends on.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Geometry<'a> {
    indices: Option<Whole>,
    mode: Whole,
    attributes: &'a Attributes,
    targets: &'a [Attributes],
    draco: Option<&'a Draco>,
    pose: Pose,
    needs: Needs,
}

impl<'a> Geometry<'a> {
    pub fn new(primitive: &'a Primitive, pose: Pose, needs: Needs) -> Self {
        let Primitive { attributes, indices, mode, targets, extensions, .. } = primitive;
        let mode = mode.unwrap_or(TRIANGLES);
        let draco = extensions.draco.as_ref();
        Self { indices: *indices, mode, attributes, targets, draco, pose, needs }
    }

    /// About how many elements reading it visits, if it has this many corners.
    pub fn work(&self, file: &File, corners: usize) -> usize {
        let morphs: Vec<_> = self.pose.morphs(self.targets).map(|(_, (target, _))| target).collect();
        let accessors = morphs.iter().chain([&self.attributes]).flat_map(|attributes| attributes.values());
        let declared = accessors.chain(&self.indices).filter_map(|index| file.document.accessors.get(index.0));
        let sparse = declared.map(|accessor| accessor.sparse.as_ref().map_or(1, |sparse| sparse.count.0));
        // A mesh has several corners for each of its vertices.
        let passes = 1 + (morphs.len() + self.attributes.len()) / 8;
        sparse.fold(corners.saturating_mul(passes), usize::saturating_add)
    }

    /// There is no mesh if no triangle has any area.
    pub fn read(&self, file: &File, skeletons: &Skeletons) -> Result<Option<Mesh>> {
        let declared = |index: Whole| index.of("accessors", &file.document.accessors).map(|own| own.count.0);
        let mut count = declared(self.attributes["POSITION"])?;
        let corners = self.indices.map_or(Ok(count), declared)?;
        let unpacked = self.draco.map(|packed| draco::Unpacked::new(file, packed, corners)).transpose()?;
        let mut triangles = match &unpacked {
            Some(unpacked) => {
                count = unpacked.vertices();
                unpacked.triangles()
            }
            None => self.triangles(file, corners)?,
        };
        if let Some(beyond) = triangles.as_flattened().iter().find(|&&vertex| vertex as usize >= count) {
            return Err(format!("it has the index {beyond}, but only {count} vertices"));
        }
        let used = keep_used(&mut triangles, count);
        let vertices = Vertices { file, attributes: self.attributes, unpacked, count, used };

        let mut figure = vertices.figure(self.needs.tangents)?;
        figure.strike(&self.pose, self.targets, &vertices, skeletons)?;
        if figure.mirrored {
            triangles.iter_mut().for_each(|corners| corners.swap(1, 2));
        }
        let mut mesh = Mesh { triangles, ..single_precision(figure, &vertices.used)? };
        if !has_area(&mesh) {
            return Ok(None);
        }
        vertices.paint(&mut mesh, &self.needs.uv_sets)?;
        if self.needs.tangents && mesh.tangents.is_empty() {
            tangents::add(&mut mesh);
        }
        Ok(Some(mesh))
    }

    fn triangles(&self, file: &File, corners: usize) -> Result<Vec<[u32; 3]>> {
        let in_indices = |cause| format!("indices: {cause}");
        let indices = self.indices.map(|index| Accessor::open(file, index, 1..=1)).transpose().map_err(in_indices)?;
        if indices.as_ref().is_some_and(|indices| indices.component == Component::F32 || indices.normalized) {
            return Err(in_indices("they must be whole numbers".into()));
        }
        if self.mode == TRIANGLES && !corners.is_multiple_of(3) {
            file.warn("skipped the last corners of a list of triangles, which are too few to make one");
        }
        let vertex =
            |corner: usize| indices.as_ref().map_or(corner as u32, |own| own.get::<1>(corner)[0] as i64 as u32);
        let count = if self.mode == TRIANGLES { corners / 3 } else { corners.saturating_sub(2) };
        let triangle = |at: usize| match self.mode {
            STRIP => [at, at + 1 + at % 2, at + 2 - at % 2],
            FAN => [at + 1, at + 2, 0],
            _ => [3 * at, 3 * at + 1, 3 * at + 2],
        };
        Ok((0..count).map(|at| triangle(at).map(vertex)).collect())
    }
}

/// Numbers the vertices that the triangles use from 0, in their order, and returns their old numbers.
fn keep_used(triangles: &mut [[u32; 3]], count: usize) -> Vec<u32> {
    let corners = triangles.as_flattened_mut();
    // A table is quicker, but must not be as long as a list that many small primitives share.
    if count / 4 <= corners.len() {
        let mut numbers = vec![None; count];
        let mut used = Vec::new();
        corners.iter().for_each(|&vertex| numbers[vertex as usize] = Some(0));
        for (vertex, number) in numbers.iter_mut().enumerate().filter(|(_, number)| number.is_some()) {
            *number = Some(used.len() as u32);
            used.push(vertex as u32);
        }
        corners.iter_mut().for_each(|vertex| *vertex = numbers[*vertex as usize].unwrap_or_default());
        return used;
    }
    let mut used = corners.to_vec();
    used.sort_unstable();
    used.dedup();
    corners.iter_mut().for_each(|vertex| *vertex = used.partition_point(|other| other < vertex) as u32);
    used
}

fn single_precision(figure: Figure, numbers: &[u32]) -> Result<Mesh> {
    let Figure { positions, normals, tangents, .. } = figure;
    if let Some(bad) = positions.iter().position(|position| !position.abs().cmple(DVec3::splat(nodes::LARGEST)).all()) {
        let vertex = numbers[bad];
        let position = positions[bad].to_array();
        return Err(format!("vertex {vertex} is at {position:?}, which are not numbers within ±{:e}", nodes::LARGEST));
    }
    // Joints may take a small mesh far away.
    let (origin, positions) = crate::mesh::single_precision(&positions);
    // Exporters write NaN for the normals and tangents of degenerate faces.
    let direction = |vector: DVec3| Some(vector.as_vec3()).filter(|vector| vector.is_finite()).unwrap_or_default();
    let tangent = |(vector, sign): (DVec3, f64)| match direction(vector) {
        Vec3::ZERO => [0.0; 4],
        vector => vector.extend(if sign < 0.0 { -1.0 } else { 1.0 }).into(),
    };
    let normals = normals.into_iter().map(|normal| direction(normal).into()).collect();
    Ok(Mesh { origin, positions, normals, tangents: tangents.into_iter().map(tangent).collect(), ..Mesh::default() })
}

fn has_area(mesh: &Mesh) -> bool {
    let corner = |vertex: u32| Vec3::from(mesh.positions[vertex as usize]).as_dvec3();
    mesh.triangles.iter().any(|&[a, b, c]| (corner(b) - corner(a)).cross(corner(c) - corner(a)) != DVec3::ZERO)
}
