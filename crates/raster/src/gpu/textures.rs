//! Images, patterns and filtered layers on the device. They follow the view, so they are apart from the geometry.

use super::encode::reuse;
use super::layout::{BOUNDED, Placement, REPEATS_X, REPEATS_Y, flag_if, pack_transform};
use crate::Error;
use crate::outline::transformed_bounds;
use crate::texture::Baked;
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
pub struct Bound {
    pub placements: Arc<Buffer>,
    pub texels: Arc<Buffer>,
}

/// Some rows and columns of a texture, which several placements may show.
#[derive(Clone)]
struct Cutout {
    source: Arc<Surface<Rgba8>>,
    part: Rect,
}

impl PartialEq for Cutout {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.source, &other.source) && self.part == other.part
    }
}

/// What is on the device for one sheet.
#[derive(Default)]
pub struct Textures {
    cutouts: Vec<Cutout>,
    texels: Option<Arc<Buffer>>,
    placements: Option<Arc<Buffer>>,
}

impl Textures {
    /// Tells one buffer of texels from the next.
    pub fn texels(&self) -> Option<*const Buffer> {
        self.texels.as_ref().map(Arc::as_ptr)
    }

    /// Uploads where each texture lies on `sheet`, and the texels unless they are there already.
    pub fn update(
        &mut self,
        device: &Device,
        textures: &[Texture],
        baked: &[Option<Baked>],
        sheet: Rect,
    ) -> Result<Bound, Error> {
        let limit = device.info().limits.storage_binding_size.min(u32::MAX.into());
        let fits = |arranged: &Arranged| (arranged.texel_count * size_of::<Rgba8>()) as u64 <= limit;
        let whole = Some(arrange(textures, baked, Baked::bounds)).filter(fits);
        let arranged = whole.or_else(|| Some(arrange(textures, baked, |baked| seen_part(baked, sheet))).filter(fits));
        let Arranged { placements, cutouts, texel_count } = arranged.ok_or(Error::Textures { limit })?;

        let texels = match &self.texels {
            Some(texels) if cutouts == self.cutouts => texels.clone(),
            _ => {
                self.cutouts.clear();
                let texels = reuse(device, &mut self.texels, texel_count.max(1) * size_of::<Rgba8>())?;
                upload(&cutouts, &texels)?;
                self.cutouts = cutouts;
                texels
            }
        };
        let buffer = reuse(device, &mut self.placements, size_of_val(&placements[..]))?;
        buffer.write(0, &placements)?;
        Ok(Bound { placements: buffer, texels })
    }
}

#[derive(Default)]
struct Arranged {
    placements: Vec<Placement>,
    cutouts: Vec<Cutout>,
    texel_count: usize,
}

/// Lays the `part` of each texture end to end, once for all that share it.
fn arrange(textures: &[Texture], baked: &[Option<Baked>], part: impl Fn(&Baked) -> Rect) -> Arranged {
    let (mut arranged, mut places) = (Arranged::default(), HashMap::new());
    for (texture, baked) in textures.iter().zip(baked) {
        let Some(baked) = baked.as_ref().filter(|baked| !baked.texels.pixels().is_empty()) else {
            arranged.placements.push(Placement::default());
            continue;
        };
        let part = part(baked);
        let key = (Arc::as_ptr(&baked.texels), [part.x0, part.y0, part.x1, part.y1].map(f64::to_bits));
        let first_texel = *places.entry(key).or_insert_with(|| {
            arranged.cutouts.push(Cutout { source: baked.texels.clone(), part });
            arranged.texel_count += part.area() as usize;
            arranged.texel_count - part.area() as usize
        });
        let is_filtered = matches!(texture.source, Source::Filtered(_));
        arranged.placements.push(Placement {
            from_pixels: pack_transform(baked.from_pixels.then_translate(-part.origin().to_vec2())),
            size: [part.width() as f32, part.height() as f32],
            first_texel: first_texel as u32,
            taps: match baked.sampling {
                Sampling::Nearest => 1,
                Sampling::Bilinear => 2,
                Sampling::Bicubic => 4,
            },
            flags: flag_if(baked.repeats[0], REPEATS_X)
                | flag_if(baked.repeats[1], REPEATS_Y)
                | flag_if(is_filtered, BOUNDED),
            padding: 0,
        });
    }
    arranged
}

/// The texels that the pixels of `sheet` read; at least one.
fn seen_part(baked: &Baked, sheet: Rect) -> Rect {
    /// Texels that sampling reads on each side of a point.
    const REACH: f64 = 2.0;
    let (all, seen) = (baked.bounds(), transformed_bounds(baked.from_pixels, sheet).inflate(REACH, REACH).expand());
    let span = |repeats, low: f64, high: f64, size: f64| {
        if repeats { (0.0, size) } else { (low.max(0.0).min(size - 1.0), high.min(size).max(1.0)) }
    };
    let (x0, x1) = span(baked.repeats[0], seen.x0, seen.x1, all.x1);
    let (y0, y1) = span(baked.repeats[1], seen.y0, seen.y1, all.y1);
    Rect::new(x0, y0, x1, y1)
}

fn upload(cutouts: &[Cutout], buffer: &Buffer) -> Result<(), Error> {
    let (mut gathered, mut sent) = (Vec::<Rgba8>::new(), 0);
    for Cutout { source, part } in cutouts {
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
