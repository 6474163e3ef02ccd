//! Decides which film a render continues, where its film lives, and when that is saved.
//!
//! A render that names no film has an automatic one. Any later render of the same picture takes that over, so its
//! samples are never lost and never lie in two files.

use std::cmp::Reverse;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, OnceLock};
use std::time::{Duration, Instant};

use burnish_core::World;
use burnish_core::film::{FilmTooLarge, Pass};
use burnish_formats::film::{FilmFile, Label, Split};
use burnish_formats::{Error, Output};

use crate::compatibility::SceneMatch;
use crate::{Reel, Vault, automatic_film, sibling};

/// A shorter render is cheaper to do again than its film is to tidy away. The first checkpoint also comes then.
const WORTH_KEEPING: Duration = Duration::from_secs(60);
const USUAL_INTERVAL: Duration = Duration::from_secs(5 * 60);
/// Unless an interval was asked for, a vast frame or a slow disk makes checkpoints this much rarer than they are long.
const INTERVALS_PER_SAVE: u32 = 100;

/// Where a render's film is kept, and how often it is saved.
#[derive(Clone, Copy)]
pub struct CheckpointOptions<'a> {
    /// Without it, a shard's film is named after the shard, and any other is automatic.
    pub film: Option<&'a Path>,
    /// A film that is not named lies beside this file, and is named after it.
    pub first_output: &'a Path,
    /// A [`tag`](crate::tag) that differs between renders of one picture that may run side by side.
    pub tag: &'a str,
    /// Those that a new film is to have.
    pub passes: &'a [Pass],
    /// By default, the first checkpoint comes after a minute, and then one every five.
    pub interval: Option<Duration>,
    pub start: Instant,
    pub resume: ResumeOptions,
}

/// How a saved film is taken up.
#[derive(Clone, Copy, Debug, Default)]
pub struct ResumeOptions {
    /// Whether its samples may be from another version's estimator.
    pub mix_versions: bool,
    /// Whether it keeps its estimate of the noise.
    pub with_gauge: bool,
}

/// What [`Checkpointer::open`] gives.
pub struct Opened {
    pub checkpointer: Checkpointer,
    /// To render into. It has whatever an earlier run left.
    pub reel: Reel,
    /// Why films of the same picture were passed over.
    pub notes: Vec<String>,
    pub warnings: Vec<String>,
}

/// Why a render has no film to start from.
#[derive(Debug, thiserror::Error)]
pub enum OpenError {
    #[error(transparent)]
    File(#[from] Error),
    #[error(transparent)]
    TooLarge(#[from] FilmTooLarge),
}

/// Saves a render's film as it goes.
pub struct Checkpointer {
    path: PathBuf,
    is_automatic: bool,
    /// An automatic film is claimed only when it is first read or saved.
    locked: OnceLock<Vault>,
    /// The film that the render continues.
    source: Option<PathBuf>,
    first_save: Mutex<FirstSave>,
    start: Instant,
    interval: Option<Duration>,
    /// The time since the start. Whoever holds this is saving.
    next_checkpoint: Mutex<Duration>,
}

/// What is still to be done about the film that the render continues.
#[derive(Default)]
struct FirstSave {
    /// Before the save, the film is copied to here.
    backup: Option<PathBuf>,
    /// After it, this automatic film holds nothing that the new one lacks.
    taken_over: Option<Vault>,
}

impl Checkpointer {
    /// Finds the film that this render continues, if there is one. It changes no film.
    pub fn open(world: &World, label: Label, options: &CheckpointOptions) -> Result<Opened, OpenError> {
        let of_shard =
            |Split { index, shards, .. }| Some(sibling(options.first_output, &format!("{}-of-{shards}.film", index?)));
        let named = options.film.map(PathBuf::from).or(label.split.and_then(of_shard));
        let automatic = automatic_film::path(options.first_output, &label, options.tag);
        let mut checkpointer = Self {
            is_automatic: named.is_none(),
            path: named.unwrap_or(automatic.clone()),
            locked: OnceLock::new(),
            source: None,
            first_save: Mutex::default(),
            start: options.start,
            interval: options.interval,
            next_checkpoint: Mutex::new(options.interval.unwrap_or(WORTH_KEEPING)),
        };
        if !checkpointer.is_automatic || checkpointer.path.exists() || Vault::has_lock_file(&checkpointer.path) {
            checkpointer.claim()?;
        }

        let mut notes = Vec::new();
        let resumed = if !checkpointer.is_automatic && checkpointer.path.exists() {
            Some(checkpointer.resume_own(world, &label, options.resume)?)
        } else if label.split.is_none() {
            let films =
                automatic_film::find(&label, &automatic, [options.first_output, &checkpointer.path].into_iter());
            checkpointer.resume_fullest(films, world, &label, options.resume, &mut notes)?
        } else {
            None
        };
        let mut warnings = Vec::from_iter(checkpointer.locked.get().and_then(Vault::warning));
        let reel = match resumed {
            Some(mut reel) => {
                warnings.extend(reel.warning.take());
                reel
            }
            None => Reel::new(label, world.film_with(options.passes)?),
        };
        Ok(Opened { checkpointer, reel, notes, warnings })
    }

    fn resume_own(&mut self, world: &World, label: &Label, options: ResumeOptions) -> Result<Reel, Error> {
        let mut resumed = Reel::resume(label.clone(), world, &self.path, options.mix_versions, options.with_gauge)?;
        self.source = Some(self.path.clone());
        if let Some(warning) = &mut resumed.warning {
            let backup = sibling(&self.path, "film.original");
            *warning += &format!("; the film as it is now stays in {}", backup.display());
            self.first_save().backup = Some(backup);
        }
        Ok(resumed)
    }

    /// Continues the one of these automatic films that has the most samples, of those that fit the render.
    fn resume_fullest(
        &mut self,
        films: Vec<(PathBuf, SceneMatch)>,
        world: &World,
        label: &Label,
        options: ResumeOptions,
        notes: &mut Vec<String>,
    ) -> Result<Option<Reel>, Error> {
        let mut pass_over = |cause: Error| notes.push(format!("not continuing from {cause}"));
        let mut candidates = Vec::new();
        for (path, scene_match) in films {
            if !same_file::is_same_file(&path, &self.path).unwrap_or(false) {
                match samples_within_goal(&path, label) {
                    Ok(samples) => candidates.push((scene_match, Reverse(samples), Some(path))),
                    Err(cause) => pass_over(cause),
                }
            }
        }
        if self.path.exists() {
            // It is about to be replaced, so it is continued or refused unless another is fuller.
            candidates.push((SceneMatch::Same, Reverse(samples_within_goal(&self.path, label)?), None));
        }
        candidates.sort();
        for (scene_match, _, path) in candidates {
            let Some(path) = path else { return self.resume_own(world, label, options).map(Some) };
            // A film that another process is writing is only copied, and so is one that may be of another scene.
            let taken_over = Vault::claim(&path).ok().filter(|_| scene_match == SceneMatch::Same);
            match Reel::resume(label.clone(), world, &path, options.mix_versions, options.with_gauge) {
                Ok(resumed) => {
                    if taken_over.is_some() {
                        self.claim()?;
                    }
                    self.first_save().taken_over = taken_over;
                    self.source = Some(path);
                    return Ok(Some(resumed));
                }
                Err(cause) => pass_over(cause),
            }
        }
        Ok(None)
    }

    fn claim(&self) -> Result<&Vault, Error> {
        match self.locked.get() {
            Some(locked) => Ok(locked),
            None => Vault::claim(&self.path).map(|locked| self.locked.get_or_init(|| locked)),
        }
    }

    fn first_save(&self) -> MutexGuard<'_, FirstSave> {
        self.first_save.lock().expect("a panic ends the render")
    }

    /// The film that the render has started from, if any.
    pub fn source(&self) -> Option<&Path> {
        self.source.as_deref()
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The film's file, once it is claimed.
    pub fn output(&self) -> Option<&Output> {
        self.locked.get().map(Vault::output)
    }

    /// Whether nobody named the film.
    pub fn is_automatic(&self) -> bool {
        self.is_automatic
    }

    /// Whether the render has a film on the disk, or has run long enough to get one.
    pub fn is_worth_saving(&self) -> bool {
        !self.is_automatic || self.path.exists() || self.first_save().taken_over.is_some() || self.is_long()
    }

    fn is_long(&self) -> bool {
        self.start.elapsed() >= WORTH_KEEPING
    }

    /// Runs a checkpoint if one is due and no other thread is at it. The interval counts from its end.
    pub fn when_due(&self, checkpoint: impl FnOnce()) {
        if let Ok(mut due) = self.next_checkpoint.try_lock()
            && self.start.elapsed() >= *due
        {
            let begun = Instant::now();
            checkpoint();
            let interval = self.interval.unwrap_or(USUAL_INTERVAL.max(begun.elapsed() * INTERVALS_PER_SAVE));
            *due = self.start.elapsed().saturating_add(interval);
        }
    }

    /// May be called while other threads render.
    pub fn save(&self, reel: &Reel) -> Result<(), Error> {
        let mut first_save = self.first_save();
        if let Some(backup) = first_save.backup.take_if(|backup| !backup.exists()) {
            let copy =
                |output: Output| output.write(|file| std::io::copy(&mut File::open(&self.path)?, file).map(drop));
            Output::prepare(&backup).and_then(copy).inspect_err(|_| first_save.backup = Some(backup.clone()))?;
        }
        self.claim()?.save(reel)?;
        let has_moved = first_save.taken_over.take().map(Vault::remove).is_some();
        if self.is_automatic || has_moved {
            automatic_film::update_folder_list(&self.path);
        }
        Ok(())
    }

    /// For a render that has reached its sample count, and whose images are written. If all of it took less than a
    /// minute, its automatic film is removed.
    pub fn finish(self) {
        let is_short = self.source.is_none() && !self.is_long();
        if let Some(locked) = self.locked.into_inner().filter(|_| self.is_automatic && is_short) {
            locked.remove();
            automatic_film::update_folder_list(&self.path);
        }
    }
}

/// The samples that every pixel of a film has, and that any has. A render must not end with more than it asks for.
fn samples_within_goal(path: &Path, label: &Label) -> Result<[u64; 2], Error> {
    let coverage = FilmFile::open(path)?.inspect()?.coverage;
    if coverage.somewhere.end() > label.goal() {
        return Err(Error::new(path, format!("it holds more than the {} samples asked for", label.goal())));
    }
    Ok([coverage.everywhere.count(), coverage.somewhere.count()])
}
