//! A render that names no film keeps one all the same, and any later render of its picture takes that over.

use crate::interruptions::{ENDLESS, PIXELS, held, send, start, wait_until};
use crate::support::*;

fn films(folder: &Folder) -> Vec<String> {
    folder.names().into_iter().filter(|name| name.ends_with(".film")).collect()
}

#[track_caller]
fn only_film(folder: &Folder) -> String {
    let [film] = films(folder).try_into().unwrap();
    film
}

/// Returns the samples that it traced.
fn interrupt(folder: &Folder, flags: &str) -> u64 {
    let child = start(folder, folder.command(&format!("{ENDLESS} --checkpoint-every 10ms --stats stats.json {flags}")));
    send(&child, &["TERM"]);
    assert_eq!(child.wait_with_output().unwrap().status.code(), Some(143));
    folder.stats()["traced_samples"].as_u64().unwrap()
}

#[test]
fn whatever_the_outputs_and_limits_one_film_holds_all_the_work() {
    let folder = Folder::new();
    let mut traced = 0;
    for flags in ["-o a.png", "-o b.exr -o a.png", "-o c.jpg --time 1h", "-o a.png --noise 1e-9"] {
        traced += interrupt(&folder, flags);
        assert_eq!(held(&folder, &only_film(&folder)).0, traced, "{flags}");
    }
    let film = only_film(&folder);
    assert!(film.starts_with(&format!("a.{}.", folder.stats()["fingerprint"].as_str().unwrap())));

    let samples = held(&folder, &film).1 + 3;
    let render = format!("{ENDLESS} --samples {samples}");
    assert_eq!(folder.outcome(&render).images, Folder::new().outcome(&render).images);
    assert_eq!(folder.stats()["traced_samples"], samples * PIXELS - traced);
    assert_eq!(held(&folder, &only_film(&folder)), (samples * PIXELS, samples));

    folder.write("kept/note", "").outcome(&format!("{render} --film kept/named.film"));
    assert!(folder.stats()["traced_samples"] == 0 && films(&folder).is_empty());
    assert_eq!(held(&folder, "kept/named.film").1, samples);
}

#[test]
fn a_render_that_ends_at_its_time_can_be_extended() {
    let folder = Folder::new();
    let render = "render cornell --size 75x50 --time 200ms --checkpoint-every 1ns --stats stats.json";
    let mut traced = 0;
    for _ in 0..2 {
        assert_says(&folder.run(render, 0), &["stays until you delete it"]);
        traced += folder.stats()["traced_samples"].as_u64().unwrap();
        assert_eq!(folder.stats()["samples"], traced / PIXELS);
        assert_eq!(held(&folder, &only_film(&folder)).0, traced);
    }
}

#[test]
fn a_film_that_does_not_fit_is_named_and_left_alone() {
    let folder = Folder::new();
    while films(&folder).is_empty() || held(&folder, &only_film(&folder)).1 < 2 {
        interrupt(&folder, "-o out.png");
    }
    let film = only_film(&folder);
    let saved = folder.read(&film);
    let glance = format!("{ENDLESS} --samples 1 --checkpoint-every 1ns");
    assert_eq!(folder.outcome(&glance), Folder::new().outcome(&glance));
    assert_says(&folder.run(&glance, 0), &["not continuing from", &film, "more than the 1 samples"]);
    assert_says(&folder.run(&format!("{ENDLESS} --time 1ns --aov id"), 0), &[&film, "without the id pass"]);
    assert!(!folder.run(&format!("{ENDLESS} --time 1ns --seed 1"), 0).contains(&film));
    assert!(only_film(&folder) == film && folder.read(&film) == saved);
}

#[test]
fn a_running_render_keeps_its_film_from_its_twin_and_lends_it_to_a_preview() {
    let folder = Folder::new();
    let render = format!("{ENDLESS} --checkpoint-every 10ms --stats stats.json");
    let child = start(&folder, folder.command(&render));
    let film = only_film(&folder);
    wait_until(|| held(&folder, &film).0 > 0);
    let preview = folder.command(&format!("{ENDLESS} --time 1ns -o look.jpg")).output().unwrap();
    let twin = folder.command(&format!("{render} -q")).output().unwrap();
    send(&child, &["TERM"]);
    assert_eq!(child.wait_with_output().unwrap().status.code(), Some(143));
    assert_says(&String::from_utf8(preview.stderr).unwrap(), &["note: continuing from", &film]);
    assert_says(&String::from_utf8(twin.stderr).unwrap(), &["in use by another process"]);
    assert_eq!(folder.stats()["traced_samples"], held(&folder, &only_film(&folder)).0);
}

#[test]
fn the_film_follows_the_output_from_folder_to_folder() {
    let folder = Folder::new();
    folder.write("first/note", "").write("second/note", "");
    let mut traced = 0;
    for output in ["first/a.png", "second/b.png", "c.png"] {
        let flags = "--time 200ms --checkpoint-every 1ns --stats stats.json";
        folder.run(&format!("{ENDLESS} {flags} -o {output}"), 0);
        traced += folder.stats()["traced_samples"].as_u64().unwrap();
        assert_eq!(folder.stats()["samples"], traced / PIXELS);
    }
    let film = only_film(&folder);
    assert_eq!(folder.names(), [&film, "c.png", "first", "second", "stats.json"]);
    assert!(["first", "second"].iter().all(|name| folder.path(name).read_dir().unwrap().count() == 2));
}
