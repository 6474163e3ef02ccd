//! Finds the vertices that are at the same place.

use rayon::prelude::*;

/// Equal for equal positions.
pub type Place = [u32; 3];

pub fn place(position: [f32; 3]) -> Place {
    // Adding zero turns -0 into 0.
    position.map(|coordinate| (coordinate + 0.0).to_bits())
}

/// For each position, the index of the first that is equal to it.
pub fn weld(positions: &[[f32; 3]]) -> Vec<u32> {
    let mut by_place: Vec<(Place, u32)> = positions.iter().copied().map(place).zip(0..).collect();
    by_place.par_sort_unstable();
    let mut leaders = vec![0; positions.len()];
    for same_place in by_place.chunk_by(|a, b| a.0 == b.0) {
        for &(_, vertex) in same_place {
            leaders[vertex as usize] = same_place[0].1;
        }
    }
    leaders
}
