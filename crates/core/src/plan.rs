//! What has been learned about a shot before its samples are taken.

/// It decides where the work goes, and so the noise. With any plan, a render converges to the same picture.
#[derive(Clone, Debug)]
pub struct Plan {
    /// Paths with less throughput than this play roulette.
    pub roulette_threshold: f32,
}

impl Plan {
    /// The plan for a shot of which nothing is known.
    pub const CAUTIOUS: Self = Self { roulette_threshold: 0.05 };
}
