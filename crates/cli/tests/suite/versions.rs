//! Another version's film continues with `--mix-versions`, although that version's defaults, hashes and steps differ.

use burnish_cli::{Reel, Vault};
use burnish_core::film::{Film, Layer};
use burnish_formats::film::FilmFile;

use crate::support::*;

const OLD: &str = "render cornell --size 32x32 --max-bounces 1024";
const NEW: &str = "render cornell --size 32x32 --max-bounces 100000";

/// Makes a film look as if an earlier version had written it, with a step that is `coarser_by` bits.
fn age(folder: &Folder, name: &str, has_other_hash: bool, coarser_by: i32) {
    let file = FilmFile::open(&folder.path(name)).unwrap();
    let layer = Layer { step_exponent: file.layers[0].step_exponent + coarser_by, ..file.layers[0] };
    let mut old = Reel::new(file.label.clone(), Film::new(32, 32, vec![layer]).unwrap());
    file.add_to(&old.film).unwrap();
    old.label.estimators = vec![1];
    if has_other_hash {
        old.label.subject.scene = "0".repeat(64);
    }
    Vault::claim(&folder.path(name)).unwrap().save(&old).unwrap();
}

/// Returns what the command printed.
#[track_caller]
fn assert_gives_32_samples(folder: &Folder, command: &str) -> String {
    folder.run(&format!("{NEW} --samples 32 --film whole.film -o whole.exr"), 0);
    let printed = folder.run(&format!("{command} --mix-versions -o mixed.exr"), 0);
    for (got, want) in folder.channels("mixed.exr")["G"].iter().zip(&folder.channels("whole.exr")["G"]) {
        assert!((got - want).abs() <= 1e-5 * (1.0 + want), "{got}, not {want}");
    }
    printed
}

#[test]
fn an_old_film_continues_and_is_kept_if_its_hash_differs() {
    for (has_other_hash, coarser_by) in [(false, 6), (true, -6)] {
        let folder = Folder::new();
        folder.run(&format!("{OLD} --samples 16 --film a.film"), 0);
        assert_says(&folder.run(&format!("{NEW} --film a.film --mix-versions"), 1), &["another bounce limit"]);
        age(&folder, "a.film", has_other_hash, coarser_by);
        let old = folder.read("a.film");
        let render = format!("{NEW} --samples 32 --film a.film --stats stats.json");
        assert_says(&folder.run(&render, 1), &["estimator 1", "--mix-versions"]);
        let printed = assert_gives_32_samples(&folder, &render);
        assert_eq!(folder.stats()["traced_samples"], 16 * 32 * 32);
        assert_eq!(printed.contains("warning: a.film: another version"), has_other_hash);
        assert_eq!(std::fs::read(folder.path("a.film.original")).ok(), has_other_hash.then_some(old));
        // From now on, its hash is this version's.
        let changed = format!("{render} --mix-versions --set camera.fov=40.001");
        assert_says(&folder.run(&changed, 1), &["another scene"]);
    }
}

#[test]
fn an_old_film_of_another_picture_is_still_refused() {
    let folder = Folder::new();
    folder.run(&format!("{OLD} --samples 16 --film a.film"), 0);
    age(&folder, "a.film", true, 0);
    let old = folder.read("a.film");
    for (render, cause) in [
        (NEW.replace("cornell", "mirror"), "another scene"),
        (format!("{NEW} --set camera.fov=30"), "another scene"),
        (format!("{NEW} --seed 1"), "another seed"),
        (format!("{NEW} --max-bounces 8"), "another bounce limit"),
    ] {
        assert_says(&folder.run(&format!("{render} --samples 17 --film a.film --mix-versions"), 1), &[cause]);
    }
    folder.run(&format!("{NEW} --samples 32 --shard 1/2 --film b.film --set camera.fov=30"), 0);
    assert_says(&folder.run("merge a.film b.film --mix-versions --film a.film", 1), &["another scene"]);
    assert!(folder.read("a.film") == old);
}

#[test]
fn old_films_merge_with_new_shards_and_are_extended_by_them() {
    let folder = Folder::new();
    folder.run(&format!("{OLD} --samples 32 --shard 0/2 --film old-shard.film"), 0);
    folder.run(&format!("{OLD} --samples 16 --film base.film"), 0);
    ["old-shard.film", "base.film"].iter().for_each(|name| age(&folder, name, true, 3));
    folder.run(&format!("{NEW} --samples 32 --shard 1/2 --film new-shard.film"), 0);
    folder.run(&format!("{NEW} --samples 32 --shard 0/1 --extend base.film --film more.film --mix-versions"), 0);
    for films in ["old-shard.film new-shard.film", "more.film base.film --film base.film"] {
        assert_says(&folder.run(&format!("merge {films}"), 1), &["--mix-versions"]);
        assert_says(&assert_gives_32_samples(&folder, &format!("merge {films}")), &["warning", "another version"]);
    }
}

#[test]
fn an_old_automatic_film_is_found_under_its_old_name() {
    let folder = Folder::new();
    let name = "mixed.0123456789abcdef.0a1b.2c3d.film";
    folder.run(&format!("{OLD} --samples 16 --film {name}"), 0);
    age(&folder, name, false, 0);
    let render = format!("{NEW} --samples 32 --stats stats.json");
    assert_says(&folder.run(&render, 0), &["not continuing from", name, "--mix-versions"]);
    folder.run(&format!("{render} --mix-versions"), 0);
    assert_eq!(folder.stats()["traced_samples"], 16 * 32 * 32);
}
