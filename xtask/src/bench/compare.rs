//! Compares two builds in alternating runs, so that the machine's drift cancels.

use anyhow::{Result, ensure};

use super::suite::Suite;

/// A benchmark whose first pairs show no change gets no more.
const FIRST_PAIRS: usize = 4;
const PAIRS: usize = 20;
/// A coin falls one way at least this often in [`PAIRS`] throws with a chance of 0.13%.
const CONVINCING: usize = 17;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Verdict {
    Same,
    Faster,
    Slower,
    /// The median is past the tolerance, but the pairs disagree.
    Unclear,
}

pub fn run(before: &str, after: Option<&str>, filter: &str, tolerance: f64) -> Result<()> {
    let suites = [Suite::of_commit(before)?, after.map_or_else(Suite::of_working_tree, Suite::of_commit)?];
    let (old, new) = (suites[0].names(filter)?, suites[1].names(filter)?);
    ensure!(new.iter().any(|name| old.contains(name)), "the two have no benchmark in common that matches");
    println!("{:<30}{:>8}{:>7}", "benchmark", "speed", "pairs");
    let mut slower = Vec::new();
    for name in new.iter().filter(|name| old.contains(name)) {
        let (verdict, median, pairs) = judge(tolerance, |pair| {
            let mut rates = [0.0; 2];
            for side in [pair % 2, 1 - pair % 2] {
                rates[side] = suites[side].glance(name)?;
            }
            Ok(rates[1] / rates[0])
        })?;
        println!("{name:<30}{:>+7.1}%{pairs:>7}  {}", 100.0 * (median - 1.0), format!("{verdict:?}").to_lowercase());
        slower.extend((verdict == Verdict::Slower).then_some(name.as_str()));
    }
    for name in old.iter().chain(&new).filter(|name| old.contains(name) != new.contains(name)) {
        println!("{name:<30} is only in one of the two");
    }
    ensure!(slower.is_empty(), "these got slower: {}", slower.join(", "));
    Ok(())
}

/// From the ratios of speed that `measure` gives for pairs of runs: the verdict, their median, and their number.
fn judge(tolerance: f64, mut measure: impl FnMut(usize) -> Result<f64>) -> Result<(Verdict, f64, usize)> {
    let mut ratios = Vec::new();
    let mut median_of = |pairs: usize, ratios: &mut Vec<f64>| -> Result<f64> {
        for pair in ratios.len()..pairs {
            ratios.push(measure(pair)?);
        }
        ratios.sort_by(f64::total_cmp);
        Ok((ratios[pairs / 2 - 1] * ratios[pairs / 2]).sqrt())
    };
    let first = median_of(FIRST_PAIRS, &mut ratios)?;
    if (first - 1.0).abs() < tolerance / 2.0 {
        return Ok((Verdict::Same, first, FIRST_PAIRS));
    }
    let median = median_of(PAIRS, &mut ratios)?;
    let agreeing = ratios.iter().filter(|&&ratio| (ratio < 1.0) == (median < 1.0)).count();
    let verdict = match median - 1.0 {
        change if change.abs() < tolerance => Verdict::Same,
        _ if agreeing < CONVINCING => Verdict::Unclear,
        ..0.0 => Verdict::Slower,
        _ => Verdict::Faster,
    };
    Ok((verdict, median, PAIRS))
}

#[cfg(test)]
mod tests {
    use rand::rngs::Xoshiro256PlusPlus;
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn a_tenth_shows_through_noise_and_noise_alone_does_not() {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
        let mut count = |speed: f64, noise: f64, wanted: Verdict| {
            let mut ratio =
                |_| Ok(speed * (1.0 - noise * random.random::<f64>()) / (1.0 - noise * random.random::<f64>()));
            (0..1000).filter(|_| judge(0.05, &mut ratio).unwrap().0 == wanted).count()
        };
        assert!(count(1.0 / 1.1, 0.1, Verdict::Slower) > 990 && count(1.1, 0.1, Verdict::Faster) > 990);
        assert!(count(1.0, 0.1, Verdict::Slower) == 0 && count(1.0, 0.4, Verdict::Slower) < 5);
    }
}
