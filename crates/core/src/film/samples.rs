//! Sets of sample indices.

use std::fmt;
use std::ops::Range;

/// Sample indices, as sorted ranges that do not touch.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Samples(Vec<Range<u64>>);

impl Samples {
    pub fn ranges(&self) -> &[Range<u64>] {
        &self.0
    }

    pub fn count(&self) -> u64 {
        self.0.iter().map(|range| range.end - range.start).sum()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// One past the last index.
    pub fn end(&self) -> u64 {
        self.0.last().map_or(0, |range| range.end)
    }

    /// Whether these are the samples of a plain render: all from the first up to some count.
    pub fn is_prefix(&self) -> bool {
        self.count() == self.end()
    }

    pub fn insert(&mut self, range: Range<u64>) {
        if range.is_empty() {
            return;
        }
        let touched =
            self.0.partition_point(|own| own.end < range.start)..self.0.partition_point(|own| own.start <= range.end);
        let joined =
            self.0[touched.clone()].iter().fold(range, |all, own| all.start.min(own.start)..all.end.max(own.end));
        self.0.splice(touched, [joined]);
    }

    pub fn union(mut self, other: &Self) -> Self {
        // Each insertion may move all later ranges, so many are merged in one pass instead.
        const MOST_INSERTED: usize = 8;
        if other.0.len() <= MOST_INSERTED {
            other.0.iter().for_each(|range| self.insert(range.clone()));
            return self;
        }
        let mut later = self.0.split_off(self.0.partition_point(|own| own.start < other.0[0].start));
        later.extend_from_slice(&other.0);
        later.sort_by_key(|range| range.start);
        later.into_iter().for_each(|range| self.insert(range));
        self
    }

    /// Its time follows the smaller of the two sets.
    pub fn intersection(&self, other: &Self) -> Self {
        let (few, many) = if self.0.len() <= other.0.len() { (self, other) } else { (other, self) };
        few.without(&few.without(many))
    }

    pub fn without(&self, other: &Self) -> Self {
        self.0.iter().flat_map(|range| other.gaps(range.clone())).collect()
    }

    /// The parts of `range` that are not in this set.
    pub fn gaps(&self, range: Range<u64>) -> impl Iterator<Item = Range<u64>> {
        let later = &self.0[self.0.partition_point(|own| own.end <= range.start)..];
        let starts = [range.start].into_iter().chain(later.iter().map(|own| own.end));
        let ends = later.iter().map(|own| own.start).chain([range.end]);
        let gaps = starts.zip(ends).take_while(move |&(start, _)| start < range.end);
        gaps.map(move |(start, end)| start..end.min(range.end)).filter(|gap| !gap.is_empty())
    }

    /// The lowest `count` indices.
    pub fn first(&self, mut count: u64) -> Self {
        let take = |range: &Range<u64>| {
            let taken = count.min(range.end - range.start);
            count -= taken;
            range.start..range.start + taken
        };
        self.0.iter().map(take).collect()
    }
}

impl From<Range<u64>> for Samples {
    fn from(range: Range<u64>) -> Self {
        [range].into_iter().collect()
    }
}

impl FromIterator<Range<u64>> for Samples {
    fn from_iter<I: IntoIterator<Item = Range<u64>>>(ranges: I) -> Self {
        let mut samples = Self::default();
        ranges.into_iter().for_each(|range| samples.insert(range));
        samples
    }
}

/// Such as "0 to 15, 32", in ASCII. The precision is the most ranges that are spelt out: 8 by default.
impl fmt::Display for Samples {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let most_shown = f.precision().unwrap_or(8);
        let show = |&Range { start, end }: &Range<u64>| match end - 1 {
            last if last == start => start.to_string(),
            last => format!("{start} to {last}"),
        };
        let more = (self.0.len() > most_shown).then(|| "...".into());
        let parts: Vec<String> = self.0.iter().take(most_shown).map(show).chain(more).collect();
        f.write_str(&if parts.is_empty() { "none".into() } else { parts.join(", ") })
    }
}

#[cfg(test)]
mod tests {
    use rand::rngs::Xoshiro256PlusPlus;
    use rand::{Rng, SeedableRng};

    use super::*;

    fn of_bits(bits: u32) -> Samples {
        (0..32).map(|step| step * 13 % 32).filter(|bit| bits >> bit & 1 == 1).map(|bit| bit..bit + 1).collect()
    }

    /// In quadratic time, this would take hours.
    #[test]
    fn a_million_ranges_are_merged() {
        const COUNT: u64 = 1_000_000;
        let mut even = Samples::default();
        for index in 0..COUNT {
            let added = Samples::from(2 * index..2 * index + 1);
            assert!(even.intersection(&added).is_empty());
            even = even.union(&added);
        }
        let odd = Samples::from(0..2 * COUNT).without(&even);
        assert_eq!(odd.ranges().len() as u64, COUNT);
        assert_eq!(even.union(&odd), (0..2 * COUNT).into());
    }

    #[test]
    fn sets_behave_as_bit_masks_do() {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
        for _ in 0..2000 {
            let a = random.next_u32() | random.next_u32();
            let b = random.next_u32() & random.next_u32();
            for (a, b) in [(a, b), (b, a), (a, 0), (0, a)] {
                let (first, second) = (of_bits(a), of_bits(b));
                assert_eq!(first.ranges().len() as u32, (a & !(a << 1)).count_ones());
                assert_eq!((first.count(), first.end()), (a.count_ones().into(), (32 - a.leading_zeros()).into()));
                assert_eq!(first.intersection(&second), of_bits(a & b));
                assert_eq!(first.without(&second), of_bits(a & !b));
                assert_eq!(first.first(u64::from((a & 0xfff).count_ones())), of_bits(a & 0xfff));
                assert_eq!(first.union(&second), of_bits(a | b));
            }
        }
    }
}
