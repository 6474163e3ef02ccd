//! The film that a set of shards extends, and what the set still lacks.

use std::path::Path;

use burnish_core::World;
use burnish_core::film::{Coverage, Pass, Samples};
use burnish_formats::Error;
use burnish_formats::film::{FilmFile, Label, Split};

use crate::compatibility::{check_estimators, check_passes, check_world};

/// A finished film that shards are to add samples to.
pub struct BaseFilm {
    pub samples: u64,
    pub passes: Vec<Pass>,
    pub warning: Option<String>,
}

impl BaseFilm {
    /// Fails unless it is finished, and of the render that `label` describes.
    pub fn read(path: &Path, label: &Label, world: &World, mix_versions: bool) -> Result<Self, Error> {
        let file = FilmFile::open(path)?;
        let refuse = |cause| Error::new(path, cause);
        let warning = check_world(path, &file.label, label, world, mix_versions)?.warning(path);
        check_estimators(&file.label, mix_versions).map_err(refuse)?;
        let passes = file.passes();
        check_passes(&passes, &label.passes).map_err(refuse)?;
        if let Some(split) = file.label.split {
            return Err(refuse(format!("it holds {split}; merge the whole set before extending it")));
        }
        let coverage = file.inspect()?.coverage;
        if !(coverage.is_even() && coverage.everywhere.is_prefix()) {
            return Err(refuse(format!(
                "it is unfinished; before extending it, render it on one machine with --samples {}",
                coverage.somewhere.end()
            )));
        }
        Ok(Self { samples: coverage.everywhere.count(), passes, warning })
    }
}

/// What a merge with this coverage lacks of a render of this many samples, in words.
pub fn gaps(split: Split, samples: u64, coverage: &Coverage) -> Option<String> {
    let lacks = |range| coverage.everywhere.gaps(range).next().is_some();
    let [mut missing, mut unfinished] = [Samples::default(), Samples::default()];
    for index in (0..split.shards).filter(|&index| lacks(split.range(index, samples))) {
        let is_begun = !Samples::from(split.range(index, samples)).intersection(&coverage.somewhere).is_empty();
        if is_begun { &mut unfinished } else { &mut missing }.insert(index.into()..u64::from(index) + 1);
    }
    let phrase = |(shards, state): (Samples, &str)| match shards.count() {
        0 => None,
        1 => Some(format!("shard {shards} of {} is {state}", split.shards)),
        _ => Some(format!("shards {shards} of {} are {state}", split.shards)),
    };
    let base =
        lacks(0..split.from).then(|| format!("the film of {} samples that the shards extend is missing", split.from));
    let causes: Vec<_> =
        [(missing, "missing"), (unfinished, "unfinished")].into_iter().filter_map(phrase).chain(base).collect();
    (!causes.is_empty()).then(|| causes.join("; "))
}
