//! `burnish scaling`. No test here depends on how long anything takes.

use crate::support::*;

const SCALING: &str = "scaling cornell --size 40x24 --samples 6 -q";

fn json(folder: &Folder, name: &str) -> serde_json::Value {
    serde_json::from_slice(&folder.read(name)).unwrap()
}

#[test]
fn the_figures_follow_from_the_times_in_every_output() {
    let folder = Folder::new();
    let printed = folder
        .run(&format!("{SCALING} --threads 300,1,2 --repeats 3 --tile 8 --simd portable --json a.json --csv a.csv"), 0);
    assert_says(&printed, &["40x24, 6 samples, portable, tile 8", "Karp-Flatt", "the same image"]);
    let report = json(&folder, "a.json");
    let runs = report["runs"].as_array().unwrap();
    let cores = report["cores"].as_f64().unwrap();
    assert!(runs.len() == 3 && report["same_image"] == true && (printed.contains("*300") || cores >= 300.0));
    for (run, threads) in runs.iter().zip([1.0, 2.0, 300.0]) {
        let get = |key: &str| run[key].as_f64().unwrap();
        let speedup = runs[0]["seconds"].as_f64().unwrap() / get("seconds");
        assert!(get("threads") == threads && run["beyond_cores"] == (threads > cores));
        assert!((get("least_seconds")..=get("most_seconds")).contains(&get("seconds")));
        assert_near(get("samples_per_second") * get("seconds"), 40.0 * 24.0 * 6.0, 1e-9);
        assert_near(get("efficiency") * threads, speedup, 1e-9);
        if threads > 1.0 {
            // Amdahl's law with that serial fraction gives the speed-up back.
            assert_near(1.0 / (get("karp_flatt") + (1.0 - get("karp_flatt")) / threads), speedup, 1e-9);
        }
    }
    let csv = String::from_utf8(folder.read("a.csv")).unwrap();
    assert!(
        csv.starts_with("threads,")
            && csv.lines().map(|line| line.split(',').next().unwrap()).eq(["threads", "1", "2", "300"])
    );
}

#[test]
fn weak_scaling_and_projections_are_laid_over_each_other_and_labels_stay_text() {
    let folder = Folder::new();
    folder.run(&format!("{SCALING} --weak --threads 2,6 --repeats 1 --json a.json --label </text><b>&\u{1b}é"), 0);
    assert_eq!([0, 1].map(|run| json(&folder, "a.json")["runs"][run]["samples"].as_u64()), [Some(6), Some(18)]);
    folder.write("as saved.json", [b"\xef\xbb\xbf", &folder.read("a.json")[..]].concat());
    let mut command = folder.command(&format!("{SCALING} --project 64 --json b.json --plot b.svg"));
    let printed = String::from_utf8(command.args(["--overlay", "as saved.json"]).output().unwrap().stdout).unwrap();
    assert_says(&printed, &["a projection", "NUMA", "</text><b>&é"]);
    let svg = String::from_utf8(folder.read("b.svg")).unwrap();
    assert_says(&svg, &["ideal", "&lt;/text&gt;&lt;b&gt;&amp;é", "(projected)"]);
    // So small a picture has two tiles, which cannot keep 64 cores busy.
    assert!(json(&folder, "b.json")["projections"][1]["lost_idle"].as_f64() > Some(0.0) && !svg.contains('\u{1b}'));

    for (text, cause) in [("{", "not a result"), ("{}", "no runs"), (r#"{"runs": [{"threads": 0}]}"#, "impossible")] {
        assert_says(
            &folder.write("bad.json", text).run(&format!("{SCALING} --overlay bad.json"), 1),
            &["bad.json", cause],
        );
    }
    assert_says(&folder.run(&format!("{SCALING} --json a --csv a"), 1), &["cannot be both"]);
    assert_says(&folder.run(&format!("{SCALING} --plot a.png"), 2), &[".svg"]);
}

#[test]
fn hundreds_of_threads_share_one_pixel_or_a_frame_and_change_no_byte() {
    let folder = Folder::new();
    for render in ["render cover --size 1x1 --samples 2000000", "render textures --size 160x90 --samples 64"] {
        assert_eq!(
            folder.outcome(&format!("{render} --threads 256")),
            folder.outcome(&format!("{render} --threads 1"))
        );
    }
}
