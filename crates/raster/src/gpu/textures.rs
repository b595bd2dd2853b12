//! Images, patterns and filtered layers on the device. They change with the view, so they are stored apart from the
//! geometry.

use super::encode::reuse;
use super::layout::{BOUNDED, Placement, REPEATS_X, REPEATS_Y, flag_if, pack_transform};
use crate::Error;
use crate::outline::transformed_bounds;
use crate::texture::PreparedTexture;
use drypoint_device::{Buffer, Device};
use drypoint_scene::encoding::{Source, Texture};
use drypoint_scene::{Rgba8, Sampling, Surface};
use kurbo::Rect;
use std::collections::HashMap;
use std::sync::Arc;

/// Small textures are gathered up to this many texels before they are sent.
const GATHERED_TEXELS: usize = 1 << 18;

/// The buffers that `fine` reads.
#[derive(Clone)]
pub struct TextureBuffers {
    pub placements: Arc<Buffer>,
    pub texels: Arc<Buffer>,
}

/// Some rows and columns of a texture, which several placements may show.
#[derive(Clone)]
struct TexelRect {
    source: Arc<Surface<Rgba8>>,
    part: Rect,
}

impl PartialEq for TexelRect {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.source, &other.source) && self.part == other.part
    }
}

/// The textures that are on the device for one region.
#[derive(Default)]
pub struct Textures {
    rects: Vec<TexelRect>,
    texels: Option<Arc<Buffer>>,
    placements: Option<Arc<Buffer>>,
}

impl Textures {
    /// The address of the texel buffer, by which a caller can tell whether it has been replaced.
    pub fn texels(&self) -> Option<*const Buffer> {
        self.texels.as_ref().map(Arc::as_ptr)
    }

    /// Uploads where each texture lies on `region`, and the texels unless they are there already.
    pub fn update(
        &mut self,
        device: &Device,
        textures: &[Texture],
        prepared: &[Option<PreparedTexture>],
        region: Rect,
    ) -> Result<TextureBuffers, Error> {
        let limit = device.info().limits.storage_binding_size.min(u32::MAX.into());
        let fits = |packed: &PackedTextures| (packed.texel_count * size_of::<Rgba8>()) as u64 <= limit;
        let whole = Some(pack(textures, prepared, PreparedTexture::bounds)).filter(fits);
        let packed =
            whole.or_else(|| Some(pack(textures, prepared, |prepared| seen_part(prepared, region))).filter(fits));
        let PackedTextures { placements, rects, texel_count } = packed.ok_or(Error::Textures { limit })?;

        let texels = match &self.texels {
            Some(texels) if rects == self.rects => texels.clone(),
            _ => {
                self.rects.clear();
                let texels = reuse(device, &mut self.texels, texel_count.max(1) * size_of::<Rgba8>())?;
                upload(&rects, &texels)?;
                self.rects = rects;
                texels
            }
        };
        let buffer = reuse(device, &mut self.placements, size_of_val(&placements[..]))?;
        buffer.write(0, &placements)?;
        Ok(TextureBuffers { placements: buffer, texels })
    }
}

#[derive(Default)]
struct PackedTextures {
    placements: Vec<Placement>,
    rects: Vec<TexelRect>,
    texel_count: usize,
}

/// Packs the `part` of each texture end to end. A part that several textures share is stored once.
fn pack(
    textures: &[Texture],
    prepared: &[Option<PreparedTexture>],
    part: impl Fn(&PreparedTexture) -> Rect,
) -> PackedTextures {
    let (mut packed, mut places) = (PackedTextures::default(), HashMap::new());
    for (texture, prepared) in textures.iter().zip(prepared) {
        let Some(prepared) = prepared.as_ref().filter(|prepared| !prepared.texels.pixels().is_empty()) else {
            packed.placements.push(Placement::default());
            continue;
        };
        let part = part(prepared);
        let key = (Arc::as_ptr(&prepared.texels), [part.x0, part.y0, part.x1, part.y1].map(f64::to_bits));
        let first_texel = *places.entry(key).or_insert_with(|| {
            packed.rects.push(TexelRect { source: prepared.texels.clone(), part });
            packed.texel_count += part.area() as usize;
            packed.texel_count - part.area() as usize
        });
        let is_filtered = matches!(texture.source, Source::Filtered(_));
        packed.placements.push(Placement {
            from_pixels: pack_transform(prepared.from_pixels.then_translate(-part.origin().to_vec2())),
            size: [part.width() as f32, part.height() as f32],
            first_texel: first_texel as u32,
            taps: match prepared.sampling {
                Sampling::Nearest => 1,
                Sampling::Bilinear => 2,
                Sampling::Bicubic => 4,
            },
            flags: flag_if(prepared.repeats[0], REPEATS_X)
                | flag_if(prepared.repeats[1], REPEATS_Y)
                | flag_if(is_filtered, BOUNDED),
            padding: 0,
        });
    }
    packed
}

/// The texels that the pixels of `region` read; at least one.
fn seen_part(prepared: &PreparedTexture, region: Rect) -> Rect {
    /// Texels that sampling reads on each side of a point.
    const REACH: f64 = 2.0;
    let (all, seen) =
        (prepared.bounds(), transformed_bounds(prepared.from_pixels, region).inflate(REACH, REACH).expand());
    let span = |repeats, low: f64, high: f64, size: f64| {
        if repeats { (0.0, size) } else { (low.max(0.0).min(size - 1.0), high.min(size).max(1.0)) }
    };
    let (x0, x1) = span(prepared.repeats[0], seen.x0, seen.x1, all.x1);
    let (y0, y1) = span(prepared.repeats[1], seen.y0, seen.y1, all.y1);
    Rect::new(x0, y0, x1, y1)
}

fn upload(rects: &[TexelRect], buffer: &Buffer) -> Result<(), Error> {
    let (mut gathered, mut sent) = (Vec::<Rgba8>::new(), 0);
    for TexelRect { source, part } in rects {
        for row in source.pixels().chunks_exact(source.width() as usize).take(part.y1 as usize).skip(part.y0 as usize) {
            gathered.extend_from_slice(&row[part.x0 as usize..part.x1 as usize]);
            if gathered.len() >= GATHERED_TEXELS {
                buffer.write(sent, &gathered)?;
                sent += size_of_val(&gathered[..]);
                gathered.clear();
            }
        }
    }
    Ok(buffer.write(sent, &gathered)?)
}
