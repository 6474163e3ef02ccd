//! Cuts faces into triangles that keep their winding.

use earcut::Earcut;
use glam::DVec3;

/// Cutting ears can take time in the square of this.
const MOST_CORNERS: usize = 50_000;

#[derive(Default)]
pub struct Triangulator {
    earcut: Earcut<f64>,
    ears: Vec<u32>,
}

impl Triangulator {
    pub fn add(&mut self, corners: &[u32], positions: &[DVec3], triangles: &mut Vec<[u32; 3]>) -> Result<(), String> {
        match *corners {
            [] | [_] | [_, _] => {}
            [a, b, c] => triangles.push([a, b, c]),
            _ if corners.len() > MOST_CORNERS => {
                return Err(format!("it has {} corners; the limit is {MOST_CORNERS}", corners.len()));
            }
            _ => self.add_polygon(corners, positions, triangles),
        }
        Ok(())
    }

    fn add_polygon(&mut self, corners: &[u32], positions: &[DVec3], triangles: &mut Vec<[u32; 3]>) {
        let point = |corner: usize| positions[corners[corner] as usize] - positions[corners[0] as usize];
        let fan = (2..corners.len()).map(|corner| point(corner - 1).cross(point(corner)));
        let normal: DVec3 = fan.clone().sum();
        // A quad whose first diagonal lies inside it is cut there, as nearly every other program does.
        if corners.len() == 4 && fan.clone().all(|part| part.dot(normal) > 0.0) {
            return triangles.extend([[corners[0], corners[1], corners[2]], [corners[0], corners[2], corners[3]]]);
        }
        let axis = normal.abs().max_position();
        let flat = (0..corners.len()).map(|corner| [point(corner)[(axis + 1) % 3], point(corner)[(axis + 2) % 3]]);
        self.earcut.earcut(flat, &[], &mut self.ears);
        for ear in self.ears.as_chunks::<3>().0 {
            let [a, b, c] = ear.map(|corner| corner as usize);
            let agrees = (point(b) - point(a)).cross(point(c) - point(a))[axis] * normal[axis] >= 0.0;
            triangles.push(if agrees { [a, b, c] } else { [a, c, b] }.map(|corner| corners[corner]));
        }
    }
}
