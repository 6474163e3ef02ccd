//! STL, as text or binary. The winding gives each facet's front; the normals in the file are often wrong.

use rustc_hash::FxHashMap;

use super::Source;
use super::builder::{Builder, position};
use super::statements::{Statement, statements};
use super::stl_colors::{self, Palette};
use crate::error::quoted;
use crate::files;

const HEADER: usize = 84;
const FACET: usize = 50;

/// Joins the corners that are at one place, which makes a sixth as many vertices.
#[derive(Default)]
struct Welder {
    mesh: Builder,
    vertices: FxHashMap<[u64; 3], u32>,
}

impl Welder {
    fn add_corner(&mut self, coordinates: [f64; 3]) -> Result<(), String> {
        let position = position(coordinates)?;
        // A float's low bits are often all zero, and this hash needs them to vary.
        let vertex = *self.vertices.entry(coordinates.map(|x| x.to_bits().swap_bytes())).or_insert_with(|| {
            self.mesh.positions.push(position);
            self.mesh.positions.len() as u32 - 1
        });
        self.mesh.corners.push(vertex);
        Ok(())
    }
}

pub fn read(Source { bytes, with_materials, .. }: Source) -> Result<Builder, String> {
    let claimed =
        bytes.get(HEADER - 4..).and_then(<[u8]>::first_chunk).map(|&count| u32::from_le_bytes(count) as usize);
    // A binary header may start with `solid` too, but the size gives it away, or else a zero byte.
    let start = files::text(&bytes[..bytes.len().min(4 * HEADER)]);
    let is_text = start.trim_start().to_lowercase().starts_with("solid") && !start.contains('\0');
    let mesh = match claimed {
        Some(count) if bytes.len() == HEADER + count * FACET => binary(bytes, count),
        _ if is_text => text(&files::text(bytes)),
        Some(count) => binary(bytes, count),
        None => Err(format!("the file is cut off: it has {} bytes, and an STL header takes {HEADER}", bytes.len())),
    }?;
    Ok(if with_materials { mesh } else { Builder { materials: Vec::new(), face_materials: Vec::new(), ..mesh } })
}

fn binary(bytes: &[u8], count: usize) -> Result<Builder, String> {
    let (facets, rest) = bytes[HEADER..].as_chunks::<FACET>();
    // A program that writes as it goes may leave the count at zero. Others pad the file, or sign it.
    let count = if count == 0 && rest.is_empty() { facets.len() } else { count };
    let has_more = |more: &[[u8; FACET]]| rest.is_empty() && more.as_flattened().iter().any(|&byte| byte != 0);
    let Some((facets, _)) = facets.split_at_checked(count).filter(|(_, more)| !has_more(more)) else {
        let hint = if count > facets.len() { "; is it cut off?" } else { "" };
        return Err(format!("the header promises {count} facets, but the file holds {}{hint}", facets.len()));
    };
    let mut welder = Welder::default();
    welder.vertices.reserve(count / 2);
    for (number, facet) in (1..).zip(facets) {
        for corner in facet[12..48].as_chunks::<4>().0.as_chunks::<3>().0 {
            welder
                .add_corner(corner.map(|bytes| f32::from_le_bytes(bytes).into()))
                .map_err(|cause| format!("facet {number}: {cause}"))?;
        }
    }
    let attributes = facets.iter().map(|&[.., low, high]| u16::from_le_bytes([low, high]));
    let palette = stl_colors::of_binary(&bytes[..HEADER - 4], attributes);
    Ok(palette.paint(Builder { face_sizes: vec![3; count], ..welder.mesh }))
}

fn text(text: &str) -> Result<Builder, String> {
    let mut welder = Welder::default();
    let mut facet_start = 0;
    let mut is_open = false;
    let mut palette = Palette::default();
    let mut color = None;
    let mut read = |statement: &Statement| {
        let is = |keyword: &str| statement.keyword.eq_ignore_ascii_case(keyword);
        is_open = !(is("endsolid") || is("end"));
        if is("vertex") {
            return welder.add_corner(statement.numbers(3)?.0);
        }
        if is("endloop") {
            let size = welder.mesh.corners.len() - std::mem::replace(&mut facet_start, welder.mesh.corners.len());
            welder.mesh.face_sizes.push(size as u32);
            palette.add_facet(color);
            return if size < 3 { Err(format!("a facet needs 3 vertices, but this has {size}")) } else { Ok(()) };
        }
        if is("solid") {
            color = None;
        } else if is("color") {
            color = statement.numbers(3).ok().map(|(channels, _)| stl_colors::of_text(channels));
        }
        let is_known = ["facet", "outer", "endfacet", "solid", "endsolid", "end", "color"].into_iter().any(is);
        if is_known {
            Ok(())
        } else {
            Err(format!("{} is not an STL keyword; is the file cut off?", quoted(statement.keyword)))
        }
    };
    let mut last_line = 0;
    for statement in statements(text) {
        last_line = statement.line;
        read(&statement).map_err(|cause| format!("line {last_line}: {cause}"))?;
    }
    if is_open {
        Err(format!("line {last_line}: the file is cut off before `endsolid`"))
    } else {
        Ok(palette.paint(welder.mesh))
    }
}
