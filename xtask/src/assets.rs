//! The meshes and images of the example scenes, from formulas.

use std::f64::consts::{PI, TAU};
use std::io::Cursor;

use anyhow::Result;
use glam::{DVec2, DVec3};
use image::codecs::hdr::HdrEncoder;
use image::{ImageFormat, Rgb, RgbImage};
use libm::{cos, exp, sin};

fn pairs(rows: u32, columns: u32) -> impl Iterator<Item = (u32, u32)> {
    (0..rows).flat_map(move |row| (0..columns).map(move |column| (row, column)))
}

/// Quads with texture coordinates and two materials, and no normals.
pub fn vase() -> String {
    const RINGS: u32 = 28;
    const AROUND: u32 = 32;
    let mut text = String::from("# Written by `cargo xtask generate`.\nmtllib vase.mtl\n");
    for (ring, step) in pairs(RINGS + 1, AROUND + 1) {
        let height = f64::from(ring) / f64::from(RINGS);
        let turn = f64::from(step) / f64::from(AROUND);
        let radius = 0.5 + 0.3 * sin(TAU * height * 0.95 - 0.2) - 0.06 * height;
        let x = radius * sin(TAU * f64::from(step % AROUND) / f64::from(AROUND));
        let z = radius * cos(TAU * turn);
        text += &format!("v {x:.4} {:.4} {z:.4}\nvt {turn:.4} {height:.4}\n", 2.0 * height);
    }
    for (ring, step) in pairs(RINGS, AROUND) {
        if step == 0 && [0, RINGS - 3].contains(&ring) {
            text += if ring == 0 { "usemtl tiles\n" } else { "usemtl rim\n" };
        }
        let first = ring * (AROUND + 1) + step + 1;
        text += &format!(
            "f {}\n",
            [0, 1, AROUND + 2, AROUND + 1].map(|offset| format!("{0}/{0}", first + offset)).join(" ")
        );
    }
    text
}

/// A trefoil knot as binary PLY, with a rainbow of vertex colours.
pub fn knot() -> Vec<u8> {
    const RINGS: u32 = 120;
    const AROUND: u32 = 12;
    let count = RINGS * AROUND;
    let mut bytes = format!(
        "ply\nformat binary_little_endian 1.0\ncomment Written by `cargo xtask generate`.\nelement vertex {count}\n\
         property float x\nproperty float y\nproperty float z\nproperty uchar red\nproperty uchar green\nproperty uchar blue\n\
         element face {count}\nproperty list uchar ushort vertex_indices\nend_header\n"
    )
    .into_bytes();
    let curve = |t: f64| DVec3::new(sin(t) + 2.0 * sin(2.0 * t), cos(t) - 2.0 * cos(2.0 * t), -sin(3.0 * t));
    for (ring, step) in pairs(RINGS, AROUND) {
        let t = TAU * f64::from(ring) / f64::from(RINGS);
        let angle = TAU * f64::from(step) / f64::from(AROUND);
        let forward = (curve(t + 1e-4) - curve(t)).normalize();
        let side = forward.cross(DVec3::Z).normalize();
        let position = curve(t) + 0.45 * (side * cos(angle) + forward.cross(side) * sin(angle));
        bytes.extend(position.as_vec3().to_array().map(f32::to_le_bytes).as_flattened());
        bytes.extend([0.0, 1.0, 2.0].map(|third| (145.0 + 90.0 * cos(t + third * TAU / 3.0)) as u8));
    }
    for (ring, step) in pairs(RINGS, AROUND) {
        let corners =
            [(0, 0), (0, 1), (1, 1), (1, 0)].map(|(on, round)| (ring + on) % RINGS * AROUND + (step + round) % AROUND);
        bytes.push(4);
        bytes.extend(corners.map(|corner| (corner as u16).to_le_bytes()).as_flattened());
    }
    bytes
}

/// The closed outline of a tumbler, as radii and heights.
pub fn tumbler() -> String {
    let corners = [(0.0, 0.0), (0.62, 0.0), (0.78, 1.9), (0.72, 1.9), (0.58, 0.24), (0.0, 0.24)];
    turned(&corners, &[0.05, 0.028, 0.028, 0.12])
}

/// What is poured into it. As is usual, it reaches a little way into the glass, so that no air is left between the two.
pub fn liquid() -> String {
    turned(&[(0.0, 0.22), (0.598, 0.22), (0.7, 1.42), (0.0, 1.42)], &[0.1, 0.005])
}

/// An outline that is turned about the y axis, with its inner corners rounded over these lengths.
fn turned(corners: &[(f64, f64)], roundings: &[f64]) -> String {
    const AROUND: u32 = 48;
    const ARC_STEPS: u32 = 4;
    let corners: Vec<DVec2> = corners.iter().map(|&corner| corner.into()).collect();
    let mut outline = vec![(corners[0], DVec2::X)];
    for (&[before, corner, after], &length) in corners.array_windows().zip(roundings) {
        let arriving = (corner - before).normalize();
        let leaving = (after - corner).normalize();
        outline.extend((0..=ARC_STEPS).map(|step| f64::from(step) / f64::from(ARC_STEPS)).map(|t| {
            (
                corner + length * (leaving * t * t - arriving * (1.0 - t) * (1.0 - t)),
                arriving.lerp(leaving, t).normalize(),
            )
        }));
    }
    outline.push((corners[corners.len() - 1], DVec2::NEG_X));

    let mut text = String::from("# Written by `cargo xtask generate`.\n");
    let rings = outline.len() as u32;
    for (ring, step) in pairs(rings, AROUND) {
        let (place, tangent) = outline[ring as usize];
        let angle = TAU * f64::from(step) / f64::from(AROUND);
        let [position, normal] =
            [place, -tangent.perp()].map(|at| DVec3::new(at.x * sin(angle), at.y, at.x * cos(angle)));
        text += &format!("v {:.4} {:.4} {:.4}\n", position.x, position.y, position.z);
        text += &format!("vn {:.3} {:.3} {:.3}\n", normal.x, normal.y, normal.z);
    }
    for (ring, step) in pairs(rings - 1, AROUND) {
        let corner = |(up, round): (u32, u32)| format!("{0}//{0}", (ring + up) * AROUND + (step + round) % AROUND + 1);
        text += &format!("f {}\n", [(0, 0), (0, 1), (1, 1), (1, 0)].map(corner).join(" "));
    }
    text
}

/// A cube that has begun to melt, from -1 to 1.
pub fn ice() -> String {
    const STEPS: u32 = 10;
    let mut text = String::from("# Written by `cargo xtask generate`.\n");
    for (side, (axis, sign)) in (0..).zip((0..3).flat_map(|axis| [(axis, 1.0), (axis, -1.0)])) {
        for (row, column) in pairs(STEPS + 1, STEPS + 1) {
            let [u, v] = [column, row].map(|step| (2.0 * f64::from(step) - f64::from(STEPS)) / f64::from(STEPS));
            let on_cube =
                DVec3::AXES[axis] * sign + DVec3::AXES[(axis + 1) % 3] * u * sign + DVec3::AXES[(axis + 2) % 3] * v;
            let rounded = on_cube / libm::pow(on_cube.abs().powf(9.0).element_sum(), 1.0 / 9.0);
            let dents = 1.0 + 0.03 * sin(2.3 * rounded.x + 1.7 * rounded.y) * cos(2.9 * rounded.z - rounded.y);
            let DVec3 { x, y, z } = rounded * dents;
            text += &format!("v {x:.4} {y:.4} {z:.4}\n");
        }
        for (row, column) in pairs(STEPS, STEPS) {
            let first = (side * (STEPS + 1) + row) * (STEPS + 1) + column + 1;
            text +=
                &format!("f {}\n", [0, 1, STEPS + 2, STEPS + 1].map(|offset| (first + offset).to_string()).join(" "));
        }
    }
    text
}

/// A body of water from -1 to 1 along x and z, and from y = -1 up to waves around y = 0.
pub fn water() -> Vec<u8> {
    const STEPS: u32 = 72;
    let side = STEPS + 1;
    let height = |x: f64, z: f64| {
        let wave = |index: u32| {
            let number = f64::from(index);
            let frequency = 7.0 + 1.9 * number;
            1.1 * libm::pow(frequency, -1.8)
                * sin(frequency * (x * cos(2.4 * number) + z * sin(2.4 * number)) + 5.0 * number * number)
        };
        (0..9).map(wave).sum::<f64>()
    };
    let place = |step: u32| 2.0 * f64::from(step) / f64::from(STEPS) - 1.0;
    let mut positions: Vec<DVec3> = pairs(side, side)
        .map(|(row, column)| (place(column), place(row)))
        .map(|(x, z)| DVec3::new(x, height(x, z), z))
        .collect();
    let mut faces: Vec<Vec<u32>> = pairs(STEPS, STEPS)
        .map(|(row, column)| [0, side, side + 1, 1].map(|offset| row * side + column + offset).into())
        .collect();
    // The rim runs counter-clockwise from above, and each of its edges has a wall below it.
    let edges = [(0, side as i32), (STEPS * side, 1), (side * side - 1, -(side as i32)), (STEPS, -1)];
    let rim: Vec<u32> = edges
        .iter()
        .flat_map(|&(first, step)| (0..STEPS as i32).map(move |count| first.wrapping_add_signed(count * step)))
        .collect();
    let bottom = positions.len() as u32;
    positions.push(DVec3::NEG_Y);
    for (number, &top) in (0..).zip(&rim) {
        let next = (number + 1) % rim.len() as u32;
        positions.push(positions[top as usize].with_y(-1.0));
        faces.push(vec![rim[next as usize], top, bottom + 1 + number, bottom + 1 + next]);
        faces.push(vec![bottom, bottom + 1 + next, bottom + 1 + number]);
    }
    let mut bytes = format!(
        "ply\nformat binary_little_endian 1.0\ncomment Written by `cargo xtask generate`.\nelement vertex {}\n\
         property float x\nproperty float y\nproperty float z\nelement face {}\nproperty list uchar ushort vertex_indices\nend_header\n",
        positions.len(),
        faces.len()
    )
    .into_bytes();
    bytes.extend(positions.iter().flat_map(|position| position.as_vec3().to_array()).flat_map(f32::to_le_bytes));
    for face in faces {
        bytes.push(face.len() as u8);
        bytes.extend(face.iter().flat_map(|&corner| (corner as u16).to_le_bytes()));
    }
    bytes
}

/// A plain band.
pub fn ring() -> String {
    turned_smoothly(&[(0.92, 0.0), (1.0, 0.0), (1.0, 0.42), (0.92, 0.42)])
}

/// A closed outline that is turned about the y axis. It is smooth around the axis, and keeps its corners.
fn turned_smoothly(corners: &[(f64, f64)]) -> String {
    const AROUND: u32 = 96;
    let mut text = String::from("# Written by `cargo xtask generate`.\n");
    let count = corners.len() as u32;
    for (corner, step) in pairs(count, AROUND) {
        let (radius, height) = corners[corner as usize];
        let angle = TAU * f64::from(step) / f64::from(AROUND);
        text += &format!("v {:.5} {height} {:.5}\n", radius * sin(angle), radius * cos(angle));
    }
    for (corner, step) in pairs(count, AROUND) {
        if step == 0 {
            text += &format!("s {}\n", corner + 1);
        }
        let vertex =
            |(on, round): (u32, u32)| ((corner + on) % count * AROUND + (step + round) % AROUND + 1).to_string();
        text += &format!("f {}\n", [(0, 0), (0, 1), (1, 1), (1, 0)].map(vertex).join(" "));
    }
    text
}

/// A brilliant with a girdle of radius 1 at y = 0.
pub fn gem() -> String {
    const AROUND: u32 = 12;
    let mut text = String::from("# Written by `cargo xtask generate`.\n");
    let rings = [(0.5, -0.45), (1.0, 0.0), (0.58, 0.32)];
    for (ring, step) in pairs(rings.len() as u32, AROUND) {
        let (radius, height) = rings[ring as usize];
        let angle = TAU * (f64::from(step) + f64::from(ring) / 2.0) / f64::from(AROUND);
        text += &format!("v {:.5} {height} {:.5}\n", radius * sin(angle), radius * cos(angle));
    }
    text += "v 0 -0.86 0\nv 0 0.32 0\n";
    let vertex = |ring: u32, step: u32| ring * AROUND + step % AROUND + 1;
    for step in 0..AROUND {
        text += &format!("f {} {} {}\n", vertex(3, 0), vertex(0, step + 1), vertex(0, step));
        for ring in 0..2 {
            text += &format!("f {} {} {}\n", vertex(ring, step), vertex(ring, step + 1), vertex(ring + 1, step));
            text +=
                &format!("f {} {} {}\n", vertex(ring, step + 1), vertex(ring + 1, step + 1), vertex(ring + 1, step));
        }
        text += &format!("f {} {} {}\n", vertex(3, 1), vertex(2, step), vertex(2, step + 1));
    }
    text
}

/// `pattern` gives the stored values, from 0 to 1, at a place from -1 to 1 with y up.
pub fn png(pattern: fn(DVec2) -> DVec3) -> Result<Vec<u8>> {
    const SIDE: u32 = 128;
    let image = RgbImage::from_fn(SIDE, SIDE, |x, y| {
        let place = (DVec2::new(x.into(), (SIDE - 1 - y).into()) + 0.5) / f64::from(SIDE) * 2.0 - 1.0;
        Rgb(pattern(place).to_array().map(|value| (value * 255.0).round() as u8))
    });
    let mut bytes = Cursor::new(Vec::new());
    image.write_to(&mut bytes, ImageFormat::Png)?;
    Ok(bytes.into_inner())
}

/// From 0 to 1 across a pixel or two, as `distance` passes zero.
fn edge(distance: f64) -> f64 {
    (0.5 + 40.0 * distance).clamp(0.0, 1.0)
}

pub fn tiles(place: DVec2) -> DVec3 {
    let white = DVec3::new(0.93, 0.91, 0.85);
    let blue = DVec3::new(0.1, 0.27, 0.6);
    let ochre = DVec3::new(0.9, 0.6, 0.15);
    let from_corner = (place.abs() - 1.0).length();
    white
        .lerp(blue, edge(0.13 - (from_corner - 0.82).abs()))
        .lerp(ochre, edge(0.3 - place.abs().element_sum()))
        .lerp(blue, edge(0.3 - from_corner))
}

/// The normals of one round stud.
pub fn studs(place: DVec2) -> DVec3 {
    let slope = if place.length() < 0.7 { place } else { DVec2::ZERO };
    (slope.extend((1.0 - slope.length_squared()).sqrt()) + 1.0) / 2.0
}

pub fn holes(place: DVec2) -> DVec3 {
    DVec3::splat(edge(place.length() - 0.8))
}

/// A clear sky with a small sun, over brown land.
pub fn sky() -> Result<Vec<u8>> {
    const WIDTH: u32 = 512;
    const HEIGHT: u32 = 256;
    let sun = DVec3::new(0.55, 0.6, 0.58).normalize();
    let radiance = |(row, column): (u32, u32)| {
        let down = PI * (f64::from(row) + 0.5) / f64::from(HEIGHT);
        let round = TAU * ((f64::from(column) + 0.5) / f64::from(WIDTH) - 0.5);
        let direction = DVec3::new(sin(down) * sin(round), cos(down), -sin(down) * cos(round));
        let apart = direction.distance(sun);
        let blue = DVec3::new(0.13, 0.26, 0.62).lerp(DVec3::new(0.7, 0.78, 0.88), exp(-5.0 * direction.y));
        let glare = DVec3::new(1.0, 0.9, 0.75) * (1.5 * exp(-9.0 * apart) + if apart < 0.014 { 5500.0 } else { 0.0 });
        let color = if direction.y > 0.0 { blue + glare } else { DVec3::new(0.25, 0.22, 0.18) };
        Rgb(color.as_vec3().to_array())
    };
    let mut bytes = Vec::new();
    HdrEncoder::new(&mut bytes).encode(
        &pairs(HEIGHT, WIDTH).map(radiance).collect::<Vec<_>>(),
        WIDTH as usize,
        HEIGHT as usize,
    )?;
    Ok(bytes)
}
