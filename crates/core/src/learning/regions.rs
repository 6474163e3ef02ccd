//! Cuts the scene into regions that each have enough records to learn from, and makes the guide of them.

use glam::{UVec3, Vec3};
use rayon::prelude::*;

use super::clock::Clock;
use super::fit::{Fitted, fit_mixture};
use super::resampling::systematic_counts;
use super::training::Record;
use crate::guide::{CLASSES, Grid, Guide, Region, UNGUIDED_CLASS};

const CELLS: f32 = (1 << 15) as f32;
/// The grid leaves out this share of the records at each end of each axis, so that a wide ground does not coarsen it.
const STRAYS: usize = 50;
/// A region is cut in two if its light is spread over as many records as this, in effect.
const ENOUGH: f64 = 200.0;
/// Fewer than this say little, and no cut may leave a region with so few.
const FEW: f64 = 30.0;
/// A region may have rare light that the training has missed, so it is taken to have this share of the whole scene's more.
const UNSEEN: f64 = 0.15;

/// A mixture must have this gain to pay for its cost and for the stratification that it spoils.
const LEAST_GAIN: f32 = 0.15;
/// This many regions are fitted first, to tell whether the others are worth it.
const TRIALS: usize = 24;
/// Roulette's noise is less well stratified than the picture's, so it plays by this share of the threshold that theory gives.
const CAUTION: f32 = 0.7;
/// It goes by a noise of at least this, or it would hardly end a path in a picture that is nearly clean.
const LEAST_NOISE_PER_COST: f32 = 0.02;

/// What roulette must know of some records.
#[derive(Clone, Copy, Default)]
struct Sums {
    light: f64,
    /// That of the weights with which the records enter `light`.
    squared_weights: f64,
    squared_light: f64,
    squared_brightness: f64,
    count: f64,
    length: f64,
}

impl Sums {
    fn of(records: &[Record]) -> Self {
        let one = |record: &Record| {
            let [count, light, brightness, length] =
                [record.count, record.light, record.brightness, record.length].map(f64::from);
            Self {
                light: count * light,
                squared_weights: count * light * count * light,
                squared_light: count * light * light,
                squared_brightness: count * brightness * brightness,
                count,
                length: count * length,
            }
        };
        records.iter().map(one).fold(Self::default(), Self::plus)
    }

    fn plus(self, other: Self) -> Self {
        Self {
            light: self.light + other.light,
            squared_weights: self.squared_weights + other.squared_weights,
            squared_light: self.squared_light + other.squared_light,
            squared_brightness: self.squared_brightness + other.squared_brightness,
            count: self.count + other.count,
            length: self.length + other.length,
        }
    }

    /// How many records of equal weight would say as much about the light.
    fn effective_count(&self) -> f64 {
        self.light * self.light / self.squared_weights.max(f64::MIN_POSITIVE)
    }

    /// The second moment of what a path of brightness 1 finds, over the cost of finding it.
    fn moment_per_cost(&self) -> f64 {
        if self.squared_brightness > 0.0 {
            self.squared_light / self.squared_brightness * self.count / self.length
        } else {
            0.0
        }
    }
}

/// The cells from `low` up to `high`, and the records in them.
struct Leaf<'a> {
    class: usize,
    low: UVec3,
    high: UVec3,
    records: &'a mut [Record],
}

pub struct Learned {
    pub guide: Guide,
    /// The mean of the mixtures' gains, over all light that has scattered.
    pub gain: f32,
}

/// It is `None` unless it has more than `least_gain`.
pub fn learn_guide(jobs: Vec<Vec<Record>>, noise_per_cost: f32, least_gain: f32, clock: &mut Clock) -> Option<Learned> {
    let grid = grid_around(&jobs)?;
    let of_class = |class| jobs.iter().flatten().filter(|record| record.class as usize == class).copied().collect();
    let mut classes: Vec<Vec<Record>> = (0..CLASSES).into_par_iter().map(of_class).collect();
    let whole = classes.par_iter_mut().enumerate().map(|(class, records)| Leaf {
        class,
        low: UVec3::ZERO,
        high: grid.counts,
        records,
    });
    let leaves: Vec<(Leaf, Sums)> = whole
        .flat_map_iter(|leaf| {
            let sums = Sums::of(leaf.records);
            divided(&grid, leaf, sums)
        })
        .collect();
    let all = leaves.iter().map(|&(_, sums)| sums).fold(Sums::default(), Sums::plus);
    if all.moment_per_cost() == 0.0 {
        return None;
    }
    let fit = |(leaf, _): &(Leaf, Sums)| (leaf.class != UNGUIDED_CLASS).then(|| fit_mixture(leaf.records))?;
    let trials = chosen_by_light(&leaves, all.light);
    let gains: Vec<f32> = clock
        .in_parallel(TRIALS, || trials.into_par_iter().map(|leaf| fit(leaf).map_or(0.0, |fit| fit.gain)).collect());
    if gains.iter().sum::<f32>() / (TRIALS as f32) < least_gain / 2.0 {
        return None;
    }
    let fits: Vec<_> = clock.in_parallel(leaves.len(), || leaves.par_iter().map(fit).collect());

    let gain_of =
        |sums: &Sums, fit: &Option<Fitted>| fit.as_ref().map_or(0.0, |fit| fit.gain * (sums.light / all.light) as f32);
    let gain: f32 = leaves.iter().zip(&fits).map(|((_, sums), fit)| gain_of(sums, fit)).sum();
    if gain <= least_gain {
        return None;
    }
    // One region's gain is a rough guess, so that of the whole scene has a say.
    let pays = |fit: &Fitted| fit.gain + 2.0 * gain > LEAST_GAIN;
    let mut leaves: Vec<_> = leaves.into_iter().zip(fits.into_iter().map(|fit| fit.filter(pays))).collect();
    leaves.sort_by_key(|(_, fit)| fit.is_none());

    let mut guide = Guide { cells: vec![0; grid.cell_count()], grid, regions: Vec::new(), mixtures: Vec::new() };
    for ((Leaf { class, low, high, records }, sums), fit) in leaves {
        for (y, z) in (low.z..high.z).flat_map(|z| (low.y..high.y).map(move |y| (y, z))) {
            guide.cells[guide.grid.row(class, y, z)][low.x as usize..high.x as usize].fill(guide.regions.len() as u32);
        }
        // A path is worth going on with by the square root of this (Rath et al. 2022). Few records say little.
        let unseen = UNSEEN + FEW / (FEW + records.len() as f64);
        let moment_per_cost = sums.moment_per_cost() + unseen * all.moment_per_cost();
        guide.regions.push(Region {
            threshold: CAUTION * noise_per_cost.max(LEAST_NOISE_PER_COST) / moment_per_cost.sqrt() as f32,
            padding: [0.0; 2],
            guided_share: fit.as_ref().map_or(0.0, |fit| fit.share),
        });
        guide.mixtures.extend(fit.map(|fit| fit.mixture));
    }
    Some(Learned { guide, gain })
}

/// [`TRIALS`] of the leaves, each as often as its share of the light says.
fn chosen_by_light<'a, 'r>(leaves: &'a [(Leaf<'r>, Sums)], light: f64) -> Vec<&'a (Leaf<'r>, Sums)> {
    let mut count = systematic_counts();
    let repeats =
        |leaf: &'a (Leaf<'r>, Sums)| std::iter::repeat_n(leaf, count(leaf.1.light / light * TRIALS as f64) as usize);
    leaves.iter().flat_map(repeats).collect()
}

fn grid_around(jobs: &[Vec<Record>]) -> Option<Grid> {
    let some: Vec<Vec3> = jobs.iter().flatten().step_by(61).map(|record| record.position).collect();
    let last = some.len().checked_sub(1)?;
    let ranked = |rank: usize| {
        Vec3::from([0, 1, 2].map(|axis| {
            *Vec::from_iter(some.iter().map(|position| position[axis])).select_nth_unstable_by(rank, f32::total_cmp).1
        }))
    };
    Some(Grid::new(ranked(last / STRAYS), ranked(last - last / STRAYS), CELLS))
}

/// Cuts a box in two again and again, across the axis along which its records lie farthest apart.
fn divided<'a>(grid: &Grid, leaf: Leaf<'a>, sums: Sums) -> Vec<(Leaf<'a>, Sums)> {
    let is_wide = (leaf.high - leaf.low).cmpgt(UVec3::ONE);
    if sums.effective_count() <= ENOUGH || !is_wide.any() {
        return vec![(leaf, sums)];
    }
    let Leaf { class, low, high, records } = leaf;
    let places = || records.iter().step_by(records.len().div_ceil(256)).map(|record| grid.place(record.position));
    let center = places().sum::<Vec3>() / places().len() as f32;
    let spread = places().map(|place| (place - center).abs()).sum();
    let axis = Vec3::select(is_wide, spread, Vec3::NEG_ONE).max_position();
    let cut = (center[axis].round() as u32).clamp(low[axis] + 1, high[axis] - 1);

    let mut below = 0;
    for number in 0..records.len() {
        let is_below = grid.place(records[number].position)[axis] < cut as f32;
        records.swap(below, number);
        below += usize::from(is_below);
    }
    let halves = [Sums::of(&records[..below]), Sums::of(&records[below..])];
    if halves.iter().any(|half| half.count > 0.0 && half.effective_count() < FEW) {
        return vec![(Leaf { class, low, high, records }, sums)];
    }
    let (first, second) = records.split_at_mut(below);
    let (mut first, mut second) =
        (Leaf { class, low, high, records: first }, Leaf { class, low, high, records: second });
    (first.high[axis], second.low[axis]) = (cut, cut);
    let (mut leaves, more) = rayon::join(|| divided(grid, first, halves[0]), || divided(grid, second, halves[1]));
    leaves.extend(more);
    leaves
}
