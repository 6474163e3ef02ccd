//! Groups lights that are alike in place and direction, for the light tree.
//!
//! The picture depends on this, so nothing here may depend on the number of threads.

use crate::aabb::Aabb;
use glam::Vec3A;

use crate::bvh::partition;
use crate::simd::LANES;

const BINS: usize = 8;

/// One light, or an instance that has lights.
#[derive(Clone, Copy)]
pub struct LightBounds {
    pub bounds: Aabb,
    /// The irradiance that it gives head-on at a distance of 1.
    pub intensity: f32,
    /// Along w, it gives at most saturate(w · axis + spread) of that.
    pub axis: Vec3A,
    pub spread: f32,
    /// With `radius`, a sphere around it.
    pub center: Vec3A,
    pub radius: f32,
    /// How far behind its centre it reaches, along `axis`.
    pub depth: f32,
    /// What the tree hands back when it is chosen.
    pub entry: u32,
}

impl LightBounds {
    /// One source that bounds all these.
    pub fn enclosing(members: &[Self]) -> Self {
        if let [only] = members {
            return *only;
        }
        let Extent { bounds, axes, intensity } = Extent::of(members);
        let center = bounds.center();
        let axis = axes.center();
        let mut all = Self { bounds, intensity, axis, spread: 0.0, center, radius: 0.0, depth: 0.0, entry: 0 };
        for member in members {
            let (own_axis, own_spread) = member.cone();
            all.spread = all.spread.max(own_axis.distance(axis) + own_spread);
            let farthest = member.center.distance(center) + member.radius;
            all.radius = all.radius.max(farthest);
            all.depth = all
                .depth
                .max(own_axis.dot(center - member.center) + member.depth.min(member.radius) + own_spread * farthest);
        }
        all
    }

    /// A bound like `axis` and `spread` whose axis is no longer than 1.
    fn cone(&self) -> (Vec3A, f32) {
        let length = self.axis.length().max(1.0);
        (self.axis / length, (self.spread / length).max(0.0))
    }
}

#[derive(Clone, Copy)]
struct Extent {
    bounds: Aabb,
    axes: Aabb,
    intensity: f32,
}

impl Extent {
    const EMPTY: Self = Self { bounds: Aabb::EMPTY, axes: Aabb::EMPTY, intensity: 0.0 };

    fn of(members: &[LightBounds]) -> Self {
        members.iter().fold(Self::EMPTY, Self::with)
    }

    fn with(self, source: &LightBounds) -> Self {
        self.union(&Self {
            bounds: source.bounds,
            axes: Aabb::from_point(source.cone().0),
            intensity: source.intensity,
        })
    }

    fn union(self, other: &Self) -> Self {
        let bounds = self.bounds.union(&other.bounds);
        let axes = self.axes.union(&other.axes);
        Self { bounds, axes, intensity: self.intensity + other.intensity }
    }

    /// How badly one source stands for these, after Estevez and Kulla 2018, "Importance Sampling of Many Lights with
    /// Adaptive LightTree Splitting".
    fn cost(&self) -> f64 {
        f64::from(self.intensity)
            * f64::from(self.bounds.diagonal().length_squared())
            * f64::from(1.0 + self.axes.diagonal().length())
    }
}

/// Reorders `sources` into at most sixteen groups.
pub fn groups(sources: &mut [LightBounds]) -> Vec<&mut [LightBounds]> {
    if sources.len() <= LANES {
        return sources.chunks_mut(1).collect();
    }
    // A group that will not fit one node is split first, which keeps the tree shallow.
    let rank = |group: &[LightBounds]| (group.len() > LANES, group.len() > 1, Extent::of(group).cost());
    let mut groups = vec![(rank(sources), sources)];
    while groups.len() < LANES {
        let worst =
            (1..groups.len()).fold(0, |worst, index| if groups[index].0 > groups[worst].0 { index } else { worst });
        let (_, group) = groups.remove(worst);
        let middle = split(group);
        let (left, right) = group.split_at_mut(middle);
        groups.splice(worst..worst, [(rank(left), left), (rank(right), right)]);
    }
    groups.into_iter().map(|(_, group)| group).collect()
}

/// Reorders two or more sources, and returns where the second part starts.
fn split(sources: &mut [LightBounds]) -> usize {
    let centers = sources.iter().fold(Aabb::EMPTY, |all, source| all.union(&Aabb::from_point(source.center)));
    let scale = BINS as f32 / centers.diagonal().max(Vec3A::splat(1e-30));
    let bin =
        |source: &LightBounds, axis: usize| (((source.center - centers.min) * scale)[axis] as usize).min(BINS - 1);
    let mut best: Option<(f64, usize, usize)> = None;
    for axis in (0..3).filter(|&axis| centers.diagonal()[axis] > 1e-30) {
        let mut bins = [Extent::EMPTY; BINS];
        for source in &*sources {
            bins[bin(source, axis)] = bins[bin(source, axis)].with(source);
        }
        for cut in 1..BINS {
            let cost: f64 = [&bins[..cut], &bins[cut..]]
                .map(|part| part.iter().fold(Extent::EMPTY, Extent::union).cost())
                .iter()
                .sum();
            if best.is_none_or(|(least, ..)| cost < least) {
                best = Some((cost, axis, cut));
            }
        }
    }
    let Some((_, axis, cut)) = best else { return sources.len() / 2 };
    partition(sources, |source| bin(source, axis) < cut)
}
