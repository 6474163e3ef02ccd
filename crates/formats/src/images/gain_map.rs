//! Gain maps, which brighten a JPEG image to its full range: those of Ultra HDR and Adobe, and those of ISO 21496-1.

use burnish_core::color::Rgb;
use burnish_core::scene::{Encoding, Image};
use glam::UVec2;
use roxmltree::{Document, Node, ParsingOptions};

use super::raster::bilinear;
use super::{Result, computed};

const XMP_HEADER: &[u8] = b"http://ns.adobe.com/xap/1.0/\0";
const ISO_HEADER: &[u8] = b"urn:iso:std:iso:ts:21496:-1\0";
const NAMESPACE: &str = "http://ns.adobe.com/hdr-gain-map/1.0/";
/// This also bounds how deep they nest.
const MOST_XML_NODES: u32 = 256;

pub struct GainMap {
    /// The stops that black and white in the map stand for.
    least: Rgb,
    most: Rgb,
    gamma: Rgb,
    base_offset: Rgb,
    full_offset: Rgb,
}

impl GainMap {
    /// `None` for any other header, and for a map that dims an image which has its full range already.
    pub fn from_header(header: &[u8]) -> Result<Option<Self>> {
        let map = match (header.strip_prefix(XMP_HEADER), header.strip_prefix(ISO_HEADER)) {
            (Some(xmp), _) => Self::from_xmp(&String::from_utf8_lossy(xmp))?,
            (_, Some(iso)) => Self::from_iso(iso)?,
            _ => None,
        };
        if map.as_ref().is_some_and(|map| !map.is_valid()) {
            return Err("its settings are out of range".into());
        }
        Ok(map)
    }

    fn is_valid(&self) -> bool {
        let settings = [self.least, self.most, self.gamma, self.base_offset, self.full_offset];
        settings.iter().all(|setting| setting.is_finite()) && self.gamma.min_element() > 0.0
    }

    fn from_xmp(text: &str) -> Result<Option<Self>> {
        const USUAL_OFFSET: f32 = 1.0 / 64.0;
        if !text.contains(NAMESPACE) {
            return Ok(None);
        }
        let options = ParsingOptions { nodes_limit: MOST_XML_NODES, ..ParsingOptions::default() };
        let document = Document::parse_with_options(text.trim_end_matches('\0'), options);
        let document = document.map_err(|cause| cause.to_string())?;
        if property(&document, "BaseRenditionIsHDR").concat().eq_ignore_ascii_case("true") {
            return Ok(None);
        }
        let setting = |name: &str, default: Option<f32>| {
            let numbers: Option<Vec<f32>> = property(&document, name).iter().map(|word| word.parse().ok()).collect();
            let color = match numbers.as_deref() {
                Some([]) => default.map(Rgb::splat),
                Some(&[grey]) => Some(Rgb::splat(grey)),
                Some(&[red, green, blue]) => Some(Rgb::new(red, green, blue)),
                _ => None,
            };
            color.ok_or_else(|| format!("`{name}` must be one number or three"))
        };
        Ok(Some(Self {
            least: setting("GainMapMin", Some(0.0))?,
            most: setting("GainMapMax", None)?,
            gamma: setting("Gamma", Some(1.0))?,
            base_offset: setting("OffsetSDR", Some(USUAL_OFFSET))?,
            full_offset: setting("OffsetHDR", Some(USUAL_OFFSET))?,
        }))
    }

    /// Two versions and flags, and then fractions: two headrooms, and five settings for each channel.
    fn from_iso(bytes: &[u8]) -> Result<Option<Self>> {
        const THREE_CHANNELS: u8 = 0x80;
        // Drafts of the standard had these two.
        const ONE_DENOMINATOR: u8 = 0x08;
        const BACKWARD: u8 = 0x04;
        const HEADROOMS: usize = 2;
        const SETTINGS: usize = 5;
        let Some((&[0, 0, _, _, flags], rest)) = bytes.split_first_chunk() else {
            return Err("it is of an unknown version".into());
        };
        let numbers: Vec<[u8; 4]> = rest.as_chunks().0.to_vec();
        let fraction =
            |above: [u8; 4], below: [u8; 4]| i32::from_be_bytes(above) as f32 / u32::from_be_bytes(below) as f32;
        let fractions: Vec<f32> = match numbers.split_first() {
            Some((&below, rest)) if flags & ONE_DENOMINATOR != 0 => {
                rest.iter().map(|&above| fraction(above, below)).collect()
            }
            _ => numbers.as_chunks().0.iter().map(|&[above, below]| fraction(above, below)).collect(),
        };
        let channels = if flags & THREE_CHANNELS != 0 { 3 } else { 1 };
        if fractions.len() < HEADROOMS + channels * SETTINGS {
            return Err("its settings are cut off".into());
        }
        let dims = flags & BACKWARD != 0 || fractions[0] > fractions[1];
        let [least, most, gamma, base_offset, full_offset] = std::array::from_fn::<_, SETTINGS, _>(|setting| {
            Rgb::from([0, 1, 2].map(|channel| fractions[HEADROOMS + channel % channels * SETTINGS + setting]))
        });
        Ok((!dims).then_some(Self { least, most, gamma, base_offset, full_offset }))
    }

    /// `gains` may have another size than `base`.
    pub fn apply(&self, base: &Image, gains: &Image) -> Image {
        let size = UVec2::new(gains.width, gains.height);
        let scale = size.as_vec2() / UVec2::new(base.width, base.height).as_vec2();
        computed(base.width, base.height, 3, |x, y| {
            let encoded = bilinear(gains, (UVec2::new(x, y).as_vec2() + 0.5) * scale - 0.5, UVec2::ZERO, size - 1);
            let share = Rgb::from([0, 1, 2].map(|channel| libm::powf(encoded[channel], 1.0 / self.gamma[channel])));
            let gain = (self.least + (self.most - self.least) * share).map(libm::exp2f);
            ((base.pixel(x, y, Encoding::Srgb) + self.base_offset) * gain - self.full_offset).extend(1.0)
        })
    }
}

/// XMP writes a property as an attribute, or as an element that holds a value or a list.
fn property<'a>(document: &'a Document, name: &str) -> Vec<&'a str> {
    let of_node = |node: Node<'a, '_>| match node.attribute((NAMESPACE, name)) {
        Some(value) => Some(vec![value.trim()]),
        None if node.has_tag_name((NAMESPACE, name)) => {
            let texts = node.descendants().filter(Node::is_text).filter_map(|text| text.text());
            Some(texts.flat_map(str::split_whitespace).collect())
        }
        None => None,
    };
    document.descendants().find_map(of_node).unwrap_or_default()
}
