//! `burnish diff`, against figures on paper.

use glam::DVec3;

use crate::support::*;

/// `a.pfm` is `b.pfm`, but for the left quarter.
fn pair(left: f64) -> Folder {
    let folder = Folder::new();
    folder.write_pfm("a.pfm", (4, 2), |x, _| DVec3::splat(if x < 0.25 { left } else { 0.3 })).write_pfm(
        "b.pfm",
        (4, 2),
        |_, _| DVec3::splat(0.3),
    );
    folder
}

fn figure(folder: &Folder, images: &str, key: &str) -> f64 {
    folder.run(&format!("diff {images} --json stats.json"), 0);
    folder.stats()[key].as_f64().unwrap()
}

#[test]
fn the_figures_and_the_heat_map_are_those_on_paper() {
    let folder = pair(-0.1);
    for (key, want) in [("rmse", 0.2), ("relative_mse", 0.4), ("psnr", 13.9794), ("differing_pixels", 2.0)] {
        assert_near(figure(&folder, "a.pfm b.pfm", key), want, 1e-5);
    }
    assert_says(&folder.run("diff a.pfm b.pfm -o heat.png", 0), &["RMSE", "2.0000e-1", "13.98 dB", "4.000e-1"]);
    assert_eq!(image::open(folder.path("heat.png")).unwrap().into_luma8().into_raw(), [255, 0, 0, 0, 255, 0, 0, 0]);
    assert_eq!(figure(&folder, "b.pfm b.pfm -o heat.png --threshold 0", "rmse"), 0.0);
    assert!(folder.stats()["psnr"].is_null() && folder.stats()["within_threshold"] == true);
}

#[test]
fn a_threshold_sets_the_status_and_no_number_passes_for_nan() {
    for (metric, passing, failing) in [("rmse", 0.21, 0.19), ("relative-mse", 0.41, 0.39), ("psnr", 13.9, 14.0)] {
        for (left, threshold, status) in [(0.7, passing, 0), (0.7, failing, 3), (f64::NAN, passing, 3)] {
            let printed =
                pair(left).run(&format!("diff a.pfm b.pfm --metric {metric} --threshold {threshold} -o a.png"), status);
            assert_eq!(printed.contains("2 pixels infinite or not a number"), left.is_nan());
        }
    }
}

#[test]
fn any_two_formats_can_be_compared() {
    let folder = Folder::new();
    folder.run(
        "render mirror --size 16x9 --samples 4 --view srgb --transparent --aov albedo -o a.exr -o a.pfm -o a.png --film a.film",
        0,
    );
    for (other, most) in [("a.pfm", 0.0), ("a.film", 0.0), ("a.png", 0.003)] {
        assert!(figure(&folder, &format!("a.exr {other}"), "rmse") <= most, "{other}");
    }
    folder.write("dim.ppm", b"P6 1 1 255 ddd").write("é.PPM", b"P6 1 1 255 eee");
    assert_near(figure(&folder, "dim.ppm é.PPM", "psnr"), 48.1308, 1e-5);
    assert_says(&folder.run("diff a.exr dim.ppm", 1), &["a.exr has 16x9", "dim.ppm has 1x1"]);
    assert_says(&folder.run("diff a.exr gone.exr", 1), &["gone.exr"]);
    assert_says(&folder.run("diff a.exr a.png -o a.png", 1), &["one of the images to compare"]);
}
