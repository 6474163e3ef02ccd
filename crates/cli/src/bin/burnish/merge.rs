//! `burnish merge`.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use burnish_cli::{Merged, Reel, Vault};
use burnish_formats::Format;
use burnish_formats::film::FilmFile;

use crate::arguments::Merge;
use crate::destinations::{Destinations, report, warn_of_dropped};
use crate::signals::Signals;
use crate::{start_threads, tell, words};

pub fn run(arguments: &Merge) -> Result<()> {
    let signals = Signals::catch()?;
    start_threads(arguments.threads)?;
    let mut destinations = Destinations::prepare(&images(arguments), &arguments.images, None)?;
    let vault = arguments.film.as_deref().map(Vault::claim).transpose()?;
    let Merged { mut reel, gaps } = burnish_cli::merge(&arguments.films, &destinations.passes, arguments.mix_versions)?;
    if let Some(gaps) = gaps.as_ref().filter(|_| !arguments.partial) {
        bail!("{gaps}; --partial takes the samples that there are");
    }
    (reel.label.view, reel.label.exposure) = arguments.look.or(reel.label.view, reel.label.exposure);
    if destinations.passes.is_empty() {
        destinations.passes = reel.label.passes.clone();
    }
    let sources: Vec<PathBuf> = arguments.films.iter().filter_map(|film| film.canonicalize().ok()).collect();
    destinations.check(reel.label.subject.region(), vault.as_ref().map(Vault::output), (&sources, "the films"))?;
    if let Some(old) = vault
        .as_ref()
        .map(Vault::output)
        .filter(|old| old.path().exists() && !sources.iter().any(|source| source == old.target()))
    {
        check_nothing_is_lost(old.path(), &reel)?;
    }

    signals.defer();
    let mut failures = Vec::from_iter(vault.and_then(|vault| vault.save(&reel).err()));
    failures.extend(destinations.write(&reel));
    report(&failures)?;
    warn_of_dropped(&reel);
    if !arguments.quiet {
        gaps.into_iter().chain(destinations.shortfalls(&reel)).for_each(|note| tell(format_args!("note: {note}")));
        let names = words::paths(destinations.names().chain(arguments.film.as_deref()));
        tell(format_args!(
            "{names}: {}x{}, {}",
            reel.film.width(),
            reel.film.height(),
            words::coverage(&reel.film.coverage())
        ));
    }
    Ok(())
}

fn images(arguments: &Merge) -> Vec<(PathBuf, Format)> {
    if !arguments.images.output.is_empty() || arguments.film.is_some() {
        return arguments.images.output.clone();
    }
    let name = if let [only] = &arguments.films[..] { only.file_name() } else { None };
    let shows_passes =
        arguments.films.iter().any(|film| FilmFile::open(film).is_ok_and(|file| !file.label.passes.is_empty()));
    arguments
        .images
        .usual(Path::new(name.unwrap_or("merged".as_ref())), shows_passes || !arguments.images.passes().is_empty())
}

fn check_nothing_is_lost(path: &Path, reel: &Reel) -> Result<()> {
    let old = FilmFile::open(path)?;
    let is_contained = old.label.subject == reel.label.subject
        && old.passes().iter().all(|old| reel.film.passes().any(|pass| pass == *old))
        && old.inspect()?.coverage.somewhere.without(&reel.film.coverage().everywhere).is_empty();
    ensure!(
        is_contained,
        "{} holds samples or passes that the merged films do not, which would be lost; merge it too, or name another film",
        path.display()
    );
    Ok(())
}
