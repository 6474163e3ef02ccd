//! What cannot be continued or merged is refused by its cause, and no file is touched.

use burnish_cli::{Reel, Vault};
use burnish_core::film::{Film, Layer};
use burnish_formats::film::FilmFile;

use crate::support::*;

const RENDER: &str = "render cornell --size 12x20 --samples 8";

#[track_caller]
fn assert_refused(folder: &Folder, arguments: &str, status: i32, causes: &[&str]) {
    let files = || folder.names().into_iter().map(|name| (folder.read(&name), name)).collect::<Vec<_>>();
    let before = files();
    assert_says(&folder.run(arguments, status), causes);
    assert!(files() == before, "`{arguments}` changed the folder");
}

#[test]
fn a_film_of_another_render_is_refused() {
    let folder = Folder::new();
    folder.run(&format!("{RENDER} --film a.film"), 0);
    folder.run(&format!("{RENDER} --shard 1/2 --film shard.film --seed 5"), 0);
    assert_refused(&folder, "render mirror --size 12x20 --film a.film", 1, &["a.film", "another scene"]);
    for (flags, cause) in [
        ("--seed 5", "another seed (0, where this render has 5)"),
        ("--size 20x12", "another size"),
        ("--crop 0,0,4,4", "another crop"),
        ("--filter box", "another filter"),
        ("--max-bounces 3", "another bounce limit"),
        ("--clamp 2.5", "another clamp (none, where this render has 2.5)"),
        ("--transparent", "another background"),
        ("--aov depth", "begun without the depth pass"),
        ("--shard 0/2", "--extend"),
        ("--stats a.film", "cannot be both"),
    ] {
        assert_refused(&folder, &format!("{RENDER} --film a.film {flags}"), 1, &["a.film", cause]);
    }
    folder.run(&format!("{RENDER} --shard 0/2 --film passes.film --seed 5 --aov id"), 0);
    assert_refused(&folder, "merge shard.film passes.film", 1, &["shard.film", "begun without the id pass"]);
    assert_refused(&folder, &format!("{RENDER} --stats shard.film"), 1, &["shard.film is a film"]);
    assert_refused(&folder, "diff a.film a.film --json shard.film", 1, &["shard.film is a film"]);
    assert_refused(&folder, "merge a.film --aov albedo", 1, &["a.film", "begun without the albedo pass"]);
    assert_refused(&folder, "merge a.film shard.film", 1, &["shard.film", "another seed"]);
    assert_refused(&folder, "merge shard.film --partial --film a.film", 1, &["a.film", "would be lost"]);
    assert_refused(&folder, &format!("{RENDER} --film cornell.png -o b.png"), 1, &["not a film"]);
}

#[test]
fn shards_that_do_not_fit_together_are_refused() {
    let folder = Folder::new();
    for index in 0..4 {
        folder.run(&format!("{RENDER} --shard {index}/4 --film {index}.film"), 0);
    }
    // So short a time ends it after its first sample.
    folder.run(&format!("{RENDER} --shard 3/4 --film begun.film --time 1ns"), 0);
    for (films, causes) in [
        ("0.film 1.film 2.film 3.film 1.film", ["1.film", "overlap with those already merged: 2 to 3"]),
        ("0.film 3.film", ["shards 1 to 2 of 4 are missing", "--partial"]),
        ("2.film", ["shards 0 to 1, 3 of 4 are missing", "--partial"]),
        ("0.film 1.film 2.film begun.film", ["shard 3 of 4 is unfinished", "--partial"]),
    ] {
        assert_refused(&folder, &format!("merge {films} -o a.png --film all.film"), 1, &causes);
    }
    for (flags, cause) in [
        ("--shard 1/4 --samples 16", "another --samples"),
        ("--shard 2/4", "holds shard 1/4, not shard 2/4"),
        ("--quiet", "the same --shard"),
    ] {
        assert_refused(&folder, &format!("{RENDER} --film 1.film {flags}"), 1, &["1.film", cause]);
    }
    assert_refused(&folder, &format!("{RENDER} --shard 0/2 --extend 0.film"), 1, &["merge the whole set"]);
    assert_refused(&folder, &format!("{RENDER} --shard 1/4 --noise 0.1"), 2, &["--shard", "--noise"]);
    assert_refused(&folder, &format!("{RENDER} --shard 4/4"), 2, &["from 0 to N - 1"]);
    assert_says(&folder.run("merge 0.film begun.film --partial", 0), &["merged.png: 12x20, 3 samples"]);
}

#[test]
fn every_damaged_or_cut_off_film_is_found() {
    let folder = Folder::new();
    folder.run("render cornell --size 3x10 --samples 2 --film a.film", 0);
    let film = folder.read("a.film");
    let flipped = |place: usize| [&film[..place], &[film[place] ^ 0x10], &film[place + 1..]].concat();
    for place in 0..film.len() {
        for bytes in [&film[..place], &flipped(place)] {
            let read = FilmFile::open(&folder.write("b.film", bytes).path("b.film")).and_then(FilmFile::inspect);
            assert!(read.is_err(), "byte {place}");
        }
    }
    let cases = [
        (flipped(film.len() - 40), "damaged"),
        (flipped(40), "damaged"),
        (flipped(8), "needs a newer Burnish"),
        (film[..film.len() - 100].into(), "cut off"),
        (Vec::new(), "cut off"),
        ([&film[..], b"\n"].concat(), "stray bytes"),
    ];
    for (bytes, cause) in cases {
        for command in ["render cornell --size 3x10 --film b.film", "merge b.film", "info b.film"] {
            assert_refused(folder.write("b.film", &bytes), command, 1, &["b.film", cause]);
        }
    }
}

#[test]
fn a_film_in_use_is_refused_under_any_name() {
    let folder = Folder::new();
    folder.run(&format!("{RENDER} --film a.film"), 0);
    let locked = Vault::claim(&folder.path("a.film")).unwrap();
    assert_refused(&folder, &format!("{RENDER} --film ./a.film"), 1, &["in use by another process"]);
    assert_refused(&folder, "merge a.film --film a.film", 1, &["in use by another process"]);
    drop(locked);
    assert_eq!(folder.names(), ["a.film", "cornell.png"]);
}

#[test]
fn another_estimator_develops_but_mixes_only_when_asked() {
    let folder = Folder::new();
    // The files themselves differ, since they record the estimators.
    let pixels = |arguments: &str| {
        folder.run(&format!("{arguments} -o out.exr"), 0);
        folder.channels("out.exr")
    };
    let whole = pixels(RENDER);
    let first = pixels(&format!("{RENDER} --shard 0/2 --film 0.film"));
    folder.run(&format!("{RENDER} --shard 1/2 --film 1.film"), 0);
    // Another version may also count in another step.
    let file = FilmFile::open(&folder.path("0.film")).unwrap();
    let finer = Layer { step_exponent: file.layers[0].step_exponent - 3, ..file.layers[0] };
    let mut reel = Reel::new(file.label.clone(), Film::new(12, 20, vec![finer]).unwrap());
    file.add_to(&reel.film).unwrap();
    reel.label.estimators = vec![0];
    Vault::claim(&folder.path("0.film")).unwrap().save(&reel).unwrap();
    reel.label.split = None;
    Vault::claim(&folder.path("old.film")).unwrap().save(&reel).unwrap();

    assert_eq!(pixels("merge old.film"), first);
    for command in ["merge 1.film 0.film".into(), format!("{RENDER} --film old.film")] {
        assert_refused(&folder, &command, 1, &["estimator 0", "--mix-versions"]);
        assert_eq!(pixels(&format!("{command} --mix-versions")), whole);
    }
    assert_says(&folder.run("info old.film", 0), &["estimator    0 and"]);
}

#[test]
fn a_merge_of_nothing_is_an_error() {
    assert!(matches!(burnish_cli::merge(&[], &[], false), Err(burnish_cli::MergeError::NoFilms)));
}
