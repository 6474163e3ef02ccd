//! Reads the elements of an accessor where they lie, in any order. Many primitives may each use a few of one.

use std::borrow::Cow;
use std::ops::RangeInclusive;

use super::schema::{self, Sparse, SparsePart, Whole};
use super::{At, File, Result};
use crate::error::quoted;

#[derive(Clone, Copy, PartialEq)]
pub enum Component {
    I8,
    U8,
    I16,
    U16,
    U32,
    F32,
}

impl Component {
    fn from_code(code: Whole) -> Result<Self> {
        Ok(match code.0 {
            5120 => Self::I8,
            5121 => Self::U8,
            5122 => Self::I16,
            5123 => Self::U16,
            // 5124 is a signed integer, which glTF forbids but some exporters write for indices.
            5124 | 5125 => Self::U32,
            5126 => Self::F32,
            _ => return Err(format!("{code} is no componentType")),
        })
    }

    fn size(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::U32 | Self::F32 => 4,
        }
    }

    fn full(self) -> f64 {
        match self {
            Self::I8 => i8::MAX.into(),
            Self::U8 => u8::MAX.into(),
            Self::I16 => i16::MAX.into(),
            Self::U16 => u16::MAX.into(),
            Self::U32 => u32::MAX.into(),
            Self::F32 => 1.0,
        }
    }

    #[inline]
    fn read(self, bytes: &[u8]) -> f64 {
        match self {
            Self::I8 => bytes[0].cast_signed().into(),
            Self::U8 => bytes[0].into(),
            Self::I16 => i16::from_le_bytes([bytes[0], bytes[1]]).into(),
            Self::U16 => u16::from_le_bytes([bytes[0], bytes[1]]).into(),
            Self::U32 => u32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]).into(),
            Self::F32 => f32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]).into(),
        }
    }
}

pub struct Accessor<'a> {
    pub count: usize,
    /// The numbers in an element.
    pub width: usize,
    pub component: Component,
    pub normalized: bool,
    /// The number that stands for 1 if it is normalised.
    full: f64,
    /// Without these, the elements are zeros.
    bytes: Option<Cow<'a, [u8]>>,
    stride: usize,
    /// The elements that a sparse accessor replaces, in order, and their bytes.
    replaced: Vec<(usize, &'a [u8])>,
}

impl<'a> Accessor<'a> {
    /// `widths` are the numbers that an element may have for the use at hand.
    pub fn open(file: &'a File, index: Whole, widths: RangeInclusive<usize>) -> Result<Self> {
        let declared = index.of("accessors", &file.document.accessors)?;
        let open = || {
            let mut accessor = Self::zeros(declared, widths)?;
            if let Some(view) = declared.buffer_view {
                let size = accessor.stride;
                accessor.stride = file.buffers.stride(view).unwrap_or(size);
                if accessor.stride < size {
                    return Err(format!(
                        "the byteStride of bufferViews[{view}] is less than an element's {size} bytes"
                    ));
                }
                let length = accessor.count.checked_sub(1).map_or(0, |last| span(last, accessor.stride, size));
                accessor.bytes = Some(part(file, view, declared.byte_offset, length)?.into());
            }
            if let Some(sparse) = &declared.sparse {
                accessor.replaced = accessor.replacements(file, sparse).map_err(|cause| format!("sparse: {cause}"))?;
            }
            Ok(accessor)
        };
        open().at("accessors", index)
    }

    /// Of the declared form, tightly packed.
    pub fn zeros(declared: &schema::Accessor, widths: RangeInclusive<usize>) -> Result<Self> {
        const KINDS: [(&str, usize); 5] = [("SCALAR", 1), ("VEC2", 2), ("VEC3", 3), ("VEC4", 4), ("MAT4", 16)];
        let fitting = KINDS.iter().filter(|(_, width)| widths.contains(width));
        let Some(&(_, width)) = fitting.clone().find(|(kind, _)| *kind == declared.kind) else {
            let kinds: Vec<&str> = fitting.map(|&(kind, _)| kind).collect();
            return Err(format!("its type is {}, where {} is needed", quoted(&declared.kind), kinds.join(" or ")));
        };
        let component = Component::from_code(declared.component_type)?;
        let normalized = declared.normalized;
        let count = declared.count.0;
        let full = component.full();
        let stride = width * component.size();
        Ok(Self { count, width, component, normalized, full, bytes: None, stride, replaced: Vec::new() })
    }

    /// With these numbers in place of its own. If they `were_whole`, they are normalised as its own would be.
    pub fn holding(self, numbers: &[f32], were_whole: bool) -> Self {
        let bytes = Some(numbers.iter().flat_map(|number| number.to_le_bytes()).collect());
        let count = numbers.len() / self.width;
        let full = if were_whole { self.full } else { 1.0 };
        Self { count, component: Component::F32, full, bytes, stride: self.width * size_of::<f32>(), ..self }
    }

    fn replacements(&self, file: &'a File, sparse: &Sparse) -> Result<Vec<(usize, &'a [u8])>> {
        let elements = |list: &SparsePart, size: usize| {
            part(file, list.buffer_view, list.byte_offset, span(sparse.count.0, size, 0))
                .map(|bytes| bytes.chunks_exact(size))
        };
        let index_type = Component::from_code(sparse.indices.component_type)?;
        let indices = elements(&sparse.indices, index_type.size())?.map(|bytes| index_type.read(bytes) as usize);
        let mut replaced: Vec<_> = indices.zip(elements(&sparse.values, self.width * self.component.size())?).collect();
        replaced.sort_by_key(|&(index, _)| index);
        match replaced.last() {
            Some(&(last, _)) if last >= self.count => Err(format!("it replaces element {last} of only {}", self.count)),
            _ => Ok(replaced),
        }
    }

    /// The element at an index below `count`. Numbers that it lacks are 1, like the alpha of an RGB colour.
    #[inline]
    pub fn get<const N: usize>(&self, index: usize) -> [f64; N] {
        let bytes = match self.replaced.binary_search_by_key(&index, |&(index, _)| index) {
            Ok(found) => Some(self.replaced[found].1),
            Err(_) => self.bytes.as_ref().map(|bytes| &bytes[index * self.stride..]),
        };
        std::array::from_fn(|place| match bytes {
            _ if place >= self.width => 1.0,
            None => 0.0,
            Some(bytes) => {
                let number = self.component.read(&bytes[place * self.component.size()..]);
                if self.normalized && self.full > 1.0 { (number / self.full).max(-1.0) } else { number }
            }
        })
    }
}

fn span(steps: usize, stride: usize, more: usize) -> usize {
    steps.saturating_mul(stride).saturating_add(more)
}

fn part<'a>(file: &'a File, view: Whole, Whole(start): Whole, length: usize) -> Result<&'a [u8]> {
    let bytes = file.buffers.view(view)?;
    let end = start.saturating_add(length);
    bytes.get(start..end).ok_or_else(|| format!("it ends at byte {end}, but bufferViews[{view}] has {}", bytes.len()))
}
