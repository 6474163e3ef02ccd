//! Decides where a render's film lives, and when it is saved.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};
use std::time::{Duration, Instant};

use anyhow::Result;
use burnish_cli::{Reel, Vault};
use burnish_core::World;
use burnish_core::film::Pass;
use burnish_core::scene::Named;
use burnish_formats::film::{Label, Split};
use burnish_formats::{Error, Output};

use crate::arguments::Render;
use crate::destinations::sibling;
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
        let beside = &arguments.first_output();
        let resume = |path: &Path| -> Result<(Vault, Reel)> {
            let (vault, label) = (Vault::claim(path)?, label.clone());
            let reel = match path.exists() {
                true => Reel::resume(label, world, path, arguments.mix_versions, arguments.noise.is_some())?,
                false => Reel::new(label, world.film_with(passes)?),
            };
            Ok((vault, reel))
        };
        let keeper = |path: PathBuf, is_automatic, vault: Option<Vault>| Self {
            path,
            is_automatic,
            vault: vault.map_or_else(OnceLock::new, OnceLock::from),
            start,
            interval: arguments.checkpoint_every,
            next_checkpoint: Mutex::new(arguments.checkpoint_every.unwrap_or(WORTH_KEEPING)),
        };
        let of_shard = |Split { index, shards, .. }| Some(sibling(beside, &format!("{}-of-{shards}.film", index?)));
        if let Some(path) = arguments.film.clone().or(label.split.and_then(of_shard)) {
            let (vault, reel) = resume(&path)?;
            return Ok((keeper(path, false, Some(vault)), reel));
        }

        // A render with other passes can neither use the film nor be let to remove it.
        let names =
            Pass::OPTIONAL.into_iter().filter(|pass| passes.contains(pass)).map(|pass| format!("+{}", pass.name()));
        let fingerprint = label.subject.fingerprint() + &String::from_iter(names);
        let (usual, own) = (
            sibling(beside, &format!("{fingerprint}.film")),
            sibling(beside, &format!("{fingerprint}-{}.film", label.goal())),
        );
        for path in [&own, &usual].into_iter().filter(|path| path.exists()) {
            let (vault, reel) = resume(path)?;
            // A quick look must neither end with another count than it asked for, nor cost a longer render its film.
            if reel.film.coverage().somewhere.end() <= label.goal() {
                return Ok((keeper(path.clone(), true, Some(vault)), reel));
            }
        }
        Ok((keeper(if usual.exists() { own } else { usual }, true, None), Reel::new(label, world.film_with(passes)?)))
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

    /// Removes the film, unless it is another process's.
    pub fn discard(self) {
        if let Some(output) = self.output() {
            let _ = std::fs::remove_file(output.path());
        }
    }
}
