//! How many paths from the camera make up each sample, in each part of the frame.

/// A coarse map of the whole frame.
#[derive(Clone, Debug)]
pub struct Splitting {
    pub width: u32,
    pub height: u32,
    /// Row by row. A sample is the mean of 2 to this power paths.
    pub doublings: Vec<u8>,
}

impl Splitting {
    pub const MOST_DOUBLINGS: u8 = 3;

    /// For a pixel of a frame of any size.
    #[inline]
    pub fn doublings_at(&self, (x, y): (u32, u32), (width, height): (u32, u32)) -> u32 {
        let cell = |place: u32, size: u32, cells: u32| {
            ((2 * u64::from(place) + 1) * u64::from(cells) / (2 * u64::from(size))).min(u64::from(cells) - 1) as usize
        };
        self.doublings[cell(y, height, self.height) * self.width as usize + cell(x, width, self.width)].into()
    }
}
