//! Smoothing groups: the faces of one group share a normal at each vertex, unless the file gives them normals.

use glam::DVec3;

use super::corner::{ABSENT, Corner, NORMAL, POSITION};
use super::vertex_table::VertexTable;

/// The group of faces that are flat.
const OFF: u32 = 0;

#[derive(Default)]
pub struct Groups {
    /// For each `s` statement, the first face after it, and its group.
    changes: Vec<(usize, u32)>,
}

impl Groups {
    /// Besides numbers and `off`, exporters write `on` and `null`.
    pub fn set(&mut self, next_face: usize, name: &str) {
        let group = name.parse::<i64>().map_or(u32::from(name.eq_ignore_ascii_case("on")), |number| number as u32);
        self.changes.push((next_face, group));
    }

    /// Adds a normal for each corner in a group that has none. Faces count by their angle at the vertex, so it does not
    /// matter how they were cut up (Thürmer and Wüthrich 1998).
    pub fn add_normals(
        &self,
        positions: &[DVec3],
        face_sizes: &[u32],
        corners: &mut [Corner],
        normals: &mut Vec<[f32; 3]>,
    ) {
        let lacks_normal = |corner: &Corner| corner[NORMAL] == ABSENT;
        if self.changes.iter().all(|&(_, group)| group == OFF) || !corners.iter().any(lacks_normal) {
            return;
        }
        let mut table = VertexTable::new(positions.len());
        let mut sums: Vec<DVec3> = Vec::new();
        let mut changes = self.changes.iter().peekable();
        let mut group = OFF;
        let mut points = Vec::new();
        let mut rest = corners;
        for (face, &size) in face_sizes.iter().enumerate() {
            let corners;
            (corners, rest) = rest.split_at_mut(size as usize);
            while let Some(&(_, next)) = changes.next_if(|&&(first_face, _)| first_face <= face) {
                group = next;
            }
            if group == OFF || !corners.iter().any(lacks_normal) {
                continue;
            }
            points.clear();
            points.extend(corners.iter().map(|corner| positions[corner[POSITION] as usize]));
            let normal = face_normal(&points);
            for (index, corner) in corners.iter_mut().enumerate().filter(|(_, corner)| lacks_normal(corner)) {
                let shared = table.number(corner[POSITION], group) as usize;
                if shared == sums.len() {
                    sums.push(DVec3::ZERO);
                }
                sums[shared] += normal * angle_at(&points, index, normal);
                corner[NORMAL] = (normals.len() + shared) as u32;
            }
        }
        normals.extend(sums.iter().map(|sum| sum.normalize_or_zero().as_vec3().to_array()));
    }
}

fn face_normal(points: &[DVec3]) -> DVec3 {
    let fan = points.windows(2).skip(1).map(|edge| (edge[0] - points[0]).cross(edge[1] - points[0]));
    fan.sum::<DVec3>().normalize_or_zero()
}

/// The inner angle, which is above π at the dent of a concave face.
fn angle_at(points: &[DVec3], index: usize, normal: DVec3) -> f64 {
    let to_next = points.get(index + 1).unwrap_or(&points[0]) - points[index];
    let to_previous = points[index.checked_sub(1).unwrap_or(points.len() - 1)] - points[index];
    let angle = libm::atan2(to_next.cross(to_previous).dot(normal), to_next.dot(to_previous));
    if angle < 0.0 { angle + std::f64::consts::TAU } else { angle }
}
