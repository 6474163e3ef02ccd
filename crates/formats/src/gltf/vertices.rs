//! The attributes of the vertices that a primitive's triangles use.

use std::ops::RangeInclusive;

use burnish_core::scene::Mesh;
use glam::DVec3;

use super::accessor::Accessor;
use super::pose::Figure;
use super::schema::Attributes;
use super::{File, Result, draco};

pub struct Vertices<'a> {
    pub file: &'a File<'a>,
    pub attributes: &'a Attributes,
    pub unpacked: Option<draco::Unpacked<'a>>,
    /// How many the file has, and which of those are read.
    pub count: usize,
    pub used: Vec<u32>,
}

impl<'a> Vertices<'a> {
    pub fn attribute(&self, name: &str, widths: RangeInclusive<usize>) -> Result<Option<Accessor<'a>>> {
        match (self.unpacked.as_ref().filter(|unpacked| unpacked.has(name)), self.attributes.get(name)) {
            (Some(unpacked), Some(index)) => {
                let declared = index.of("accessors", &self.file.document.accessors);
                let accessor = declared.and_then(|own| unpacked.attribute(name, Accessor::zeros(own, widths)?));
                accessor.map(Some).map_err(|cause| format!("{name}: {cause}"))
            }
            _ => self.plain(self.attributes, name, widths),
        }
    }

    /// An attribute that Draco has no part in.
    pub fn plain(&self, from: &Attributes, name: &str, widths: RangeInclusive<usize>) -> Result<Option<Accessor<'a>>> {
        let Some(&index) = from.get(name) else { return Ok(None) };
        match Accessor::open(self.file, index, widths).map_err(|cause| format!("{name}: {cause}"))? {
            Accessor { count, .. } if count < self.count => {
                Err(format!("{name}: accessors[{index}] has {count} elements for {} vertices", self.count))
            }
            accessor => Ok(Some(accessor)),
        }
    }

    pub fn each<const N: usize>(&self, accessor: &Accessor) -> impl Iterator<Item = [f64; N]> {
        self.used.iter().map(|&vertex| accessor.get(vertex as usize))
    }

    /// Empty if the primitive lacks the attribute.
    fn all<const N: usize, T>(&self, name: &str, make: impl Fn([f64; N]) -> T) -> Result<Vec<T>> {
        Ok(self.attribute(name, N..=N)?.map_or(Vec::new(), |accessor| self.each(&accessor).map(make).collect()))
    }

    pub fn figure(&self, with_tangents: bool) -> Result<Figure> {
        let positions = self.all("POSITION", DVec3::from)?;
        let normals = self.all("NORMAL", DVec3::from)?;
        // glTF ignores the tangents of a primitive without normals.
        let tangents = match with_tangents && !normals.is_empty() {
            true => self.all("TANGENT", |[x, y, z, sign]| (DVec3::new(x, y, z), sign))?,
            false => Vec::new(),
        };
        Ok(Figure { positions, normals, tangents, mirrored: false })
    }

    /// Adds texture coordinates and colours.
    pub fn paint(&self, mesh: &mut Mesh, uv_sets: &[usize]) -> Result<()> {
        let finite = |number: f64| if (number as f32).is_finite() { number as f32 } else { 0.0 };
        for (uvs, set) in std::iter::once(&mut mesh.uvs).chain(&mut mesh.more_uvs).zip(uv_sets) {
            *uvs = self.all(&format!("TEXCOORD_{set}"), |[u, v]| [u, 1.0 - v].map(finite))?;
        }
        let Some(mut colors) = self.attribute("COLOR_0", 3..=4)? else { return Ok(()) };
        // Whole numbers can only be fractions here, even if the file forgets to say so.
        colors.normalized = true;
        let split = |color: [f64; 4]| {
            let [red, green, blue, alpha] = color.map(|number| finite(number).clamp(0.0, 1.0));
            ([red, green, blue], alpha)
        };
        (mesh.colors, mesh.alphas) = self.each(&colors).map(split).unzip();
        // Many exporters write plain white, which would only make the material slower.
        if mesh.colors.iter().all(|&color| color == [1.0; 3]) {
            mesh.colors = Vec::new();
        }
        if mesh.alphas.iter().all(|&alpha| alpha == 1.0) {
            mesh.alphas = Vec::new();
        }
        Ok(())
    }
}
