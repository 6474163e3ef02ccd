//! Decides where a render's film lives, and when it is saved.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};
use std::time::{Duration, Instant};

use anyhow::Result;
use burnish_cli::{Reel, Vault};
use burnish_core::World;
use burnish_core::film::Pass;
use burnish_core::scene::Named;
use burnish_formats::film::{FilmFile, Label, Split};
use burnish_formats::{Error, Output};

use crate::arguments::Render;
use crate::paths::{sibling, tag};
use crate::timed;

/// A shorter render is cheaper to do again than its film is to tidy away. The first checkpoint also comes then.
const WORTH_KEEPING: Duration = Duration::from_secs(60);
const USUAL_INTERVAL: Duration = Duration::from_secs(5 * 60);
/// Unless an interval was asked for, a vast frame or a slow disk makes checkpoints this much rarer than they are long.
const INTERVALS_PER_SAVE: u32 = 100;

pub struct Keeper {
    path: PathBuf,
    /// Whether nobody asked for the film, so that it goes when the outputs are safe.
    is_automatic: bool,
    /// An automatic film is claimed only when it is first read or saved.
    vault: OnceLock<Vault>,
    /// Another command's film, which was read and is left as it is.
    borrowed: Option<PathBuf>,
    /// The passes that this command writes.
    shown: Vec<Pass>,
    start: Instant,
    interval: Option<Duration>,
    /// The time since the start. Whoever holds this is saving.
    next_checkpoint: Mutex<Duration>,
}

impl Keeper {
    /// Also gives the reel to render into, with whatever an earlier run left. A new film gets these `passes`.
    pub fn open(
        arguments: &Render,
        label: Label,
        passes: &[Pass],
        world: &World,
        start: Instant,
    ) -> Result<(Self, Reel)> {
        let of_shard = |Split { index, shards, .. }| {
            Some(sibling(&arguments.first_output(), &format!("{}-of-{shards}.film", index?)))
        };
        let named = arguments.film.clone().or(label.split.and_then(of_shard));
        let mut keeper = Self {
            is_automatic: named.is_none(),
            path: named.unwrap_or_else(|| automatic_path(arguments, &label)),
            vault: OnceLock::new(),
            borrowed: None,
            shown: label.passes.clone(),
            start,
            interval: arguments.checkpoint_every,
            next_checkpoint: Mutex::new(arguments.checkpoint_every.unwrap_or(WORTH_KEEPING)),
        };
        if !keeper.is_automatic || keeper.path.exists() {
            keeper.vault = Vault::claim(&keeper.path)?.into();
        }
        let resume =
            |path: &Path| Reel::resume(label.clone(), world, path, arguments.mix_versions, arguments.noise.is_some());
        if keeper.vault.get().is_some() && keeper.path.exists() {
            return Ok(resume(&keeper.path).map(|reel| (keeper, reel))?);
        }
        // A quick look must not end with more samples than it asked for.
        let fits = |(reel, _): &(Reel, PathBuf)| reel.film.coverage().somewhere.end() <= label.goal();
        let others = keeper.others().filter_map(|path| Some((resume(&path).ok()?, path))).filter(fits);
        let reel;
        (reel, keeper.borrowed) = others.max_by_key(|(reel, _)| reel.film.total_samples()).unzip();
        Ok((keeper, reel.map_or_else(|| world.film_with(passes).map(|film| Reel::new(label, film)), Ok)?))
    }

    /// The automatic films of the same picture that other commands have left beside this one.
    fn others(&self) -> impl Iterator<Item = PathBuf> + use<> {
        let picture = |path: &Path| path.with_extension("").with_extension("").with_extension("");
        let (own, folder) = (self.path.clone(), Path::new(".").join(self.path.with_file_name("")));
        let entries = self.is_automatic.then(|| folder.read_dir().ok()).flatten().into_iter().flatten().flatten();
        let paths: Vec<PathBuf> = entries.map(|entry| own.with_file_name(entry.file_name())).collect();
        paths
            .into_iter()
            .filter(move |path| *path != own && path.extension() == own.extension() && picture(path) == picture(&own))
    }

    /// The film that the render has started from, if any.
    pub fn source(&self) -> &Path {
        self.borrowed.as_deref().unwrap_or(&self.path)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn output(&self) -> Option<&Output> {
        self.vault.get().map(Vault::output)
    }

    pub fn is_automatic(&self) -> bool {
        self.is_automatic
    }

    pub fn is_worth_saving(&self) -> bool {
        self.vault.get().is_some() || self.start.elapsed() >= WORTH_KEEPING
    }

    /// Runs a checkpoint if one is due and no other thread is at it. The interval counts from its end.
    pub fn when_due(&self, checkpoint: impl FnOnce()) {
        if let Ok(mut due) = self.next_checkpoint.try_lock()
            && self.start.elapsed() >= *due
        {
            let ((), took) = timed(checkpoint);
            let interval = self.interval.unwrap_or(USUAL_INTERVAL.max(took * INTERVALS_PER_SAVE));
            *due = self.start.elapsed().saturating_add(interval);
        }
    }

    pub fn save(&self, reel: &Reel) -> Result<(), Error> {
        match self.vault.get() {
            Some(vault) => vault.save(reel),
            None => Vault::claim(&self.path).and_then(|vault| self.vault.get_or_init(|| vault).save(reel)),
        }
    }

    /// Removes the film, unless it is another process's. That of another command for the same files goes too if this
    /// one has reached its count, or has taken it to a count of its own. A look at a time or a noise level does neither.
    pub fn discard(self, Reel { film, label, .. }: &Reel) {
        let without_aim = |path: &Path| path.with_extension("").with_extension("");
        let is_outdone = |vault: &Vault| {
            let path = vault.output().path();
            let is_replaced = self.borrowed.as_deref() == Some(path) && film.samples() == label.goal();
            FilmFile::open(path).is_ok_and(|other| {
                (is_replaced || other.label.goal() <= film.samples())
                    && other.label.passes.iter().all(|pass| self.shown.contains(pass))
            })
        };
        let for_the_same_files = self.others().filter(|path| without_aim(path) == without_aim(&self.path));
        let others = for_the_same_files.filter_map(|path| Vault::claim(&path).ok()).filter(is_outdone);
        for vault in others.chain(self.vault.into_inner()) {
            let _ = std::fs::remove_file(vault.output().path());
        }
    }
}

/// `NAME.FINGERPRINT.OUTPUTS.AIM.film`. Only the same command has the same one, so no other replaces or removes it.
fn automatic_path(arguments: &Render, label: &Label) -> PathBuf {
    let outputs = Vec::from_iter(
        arguments
            .outputs()
            .into_iter()
            .map(|(path, _)| path.file_name().map(|name| name.to_string_lossy().into_owned())),
    );
    let passes = Vec::from_iter(label.passes.iter().map(|pass| pass.name()));
    let aim = tag((label.samples, arguments.time, arguments.noise, passes));
    sibling(&arguments.first_output(), &format!("{}.{}.{aim}.film", label.subject.fingerprint(), tag(outputs)))
}
