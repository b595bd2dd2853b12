//! Encodes a scene into one device buffer, and records the views for which that buffer is valid.

use super::geometry::{Context, Geometry};
use super::items::ItemList;
use super::kernels::Level;
use super::layout::{Curve, GROUP, Item, TILE};
use super::scratch::ScratchCapacity;
use crate::budget::{Account, Budget};
use crate::outline::{Outliner, largest_scale, transformed_bounds};
use crate::plan::Plan;
use crate::{Error, TOLERANCE, threads};
use drypoint_device::{Buffer, Device};
use drypoint_scene::Scene;
use kurbo::{Affine, Rect, Vec2};
use std::sync::{Arc, Mutex};

/// Up to this coordinate, `f32` places a point to within a 2000th of a pixel.
const PRECISE_PIXELS: f64 = 16384.0;
/// Fewer verbs than this are not worth waking a thread for.
const VERBS_PER_PART: u64 = 2048;
/// Having more parts than threads balances the load.
const PARTS_PER_THREAD: usize = 4;

/// The views for which an encoded scene must be valid.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ViewRange {
    /// Only the given view, which is cheapest.
    ThisView,
    /// Any view that zooms in by up to a factor of two, or pans by up to the size of the region.
    NearbyViews,
}

/// A scene on the device: items, gradients, curves and points, in the pixels of the view that it was encoded for.
pub struct EncodedScene {
    pub buffer: Arc<Buffer>,
    pub item_count: u32,
    pub curve_count: u32,
    /// In units of 8 bytes.
    pub curves_at: u32,
    pub points_at: u32,
    pub level: Level,
    pub depth: u32,
    pub requirements: Mutex<Requirements>,
    view: Affine,
    /// Everything outside this rectangle was culled.
    window: Rect,
    /// The bounds of everything that the scene draws.
    bounds: Rect,
    most_zoom: f64,
    /// True if some strokes have a width in pixels, so that the view may pan but not zoom.
    is_scale_fixed: bool,
}

/// The resources that drawing a scene needs. It starts as an estimate, and is corrected when a pass runs out of
/// scratch.
#[derive(Clone, Copy)]
pub struct Requirements {
    pub capacity: ScratchCapacity,
    /// The most tiles that are drawn at once.
    pub piece_tiles: u32,
}

impl EncodedScene {
    /// Returns the transform from the encoded space to `view`, or `None` if the scene must be encoded again to be right
    /// in `region`.
    pub fn under(&self, view: Affine, region: Rect) -> Option<Affine> {
        if view == self.view {
            return Some(Affine::IDENTITY);
        }
        let change = view * self.view.inverse();
        let seen = transformed_bounds(change.inverse(), region);
        let is_kept = !seen.overlaps(self.bounds) || self.window.contains_rect(seen.intersect(self.bounds));
        let is_moved = view.with_translation(Vec2::ZERO) == self.view.with_translation(Vec2::ZERO);
        let suits_pens = is_moved || !self.is_scale_fixed && largest_scale(change) <= self.most_zoom;
        (seen.is_finite() && is_kept && suits_pens).then_some(change)
    }
}

/// Encodes scenes, and keeps its working memory from one to the next.
pub struct Encoder {
    device: Device,
    pub threads: usize,
    plan: Plan,
    list: ItemList,
    parts: Vec<Geometry>,
    outliners: Vec<Outliner>,
    staging: Option<Buffer>,
    /// The last scene's buffer. Using it again lets the commands that were recorded for it be replayed.
    last: Option<Arc<Buffer>>,
}

impl Encoder {
    pub fn new(device: &Device) -> Self {
        let (plan, list, parts, outliners, staging, last) = Default::default();
        Self { device: device.clone(), threads: threads::available(), plan, list, parts, outliners, staging, last }
    }

    /// `view` maps the scene to the pixels of `region`.
    pub fn encode(
        &mut self,
        scene: &Scene,
        view: Affine,
        region: Rect,
        view_range: ViewRange,
        account: &Account,
    ) -> Result<EncodedScene, Error> {
        let (margin, zoom) =
            if view_range == ViewRange::ThisView { (0.0, 1.0) } else { (region.size().max_side(), 2.0) };
        let (encoding, window) = (scene.encoding()?, region.inflate(margin, margin));
        self.plan.update(encoding, view, window);
        if view_range == ViewRange::NearbyViews {
            self.plan.keep_hidden();
        }
        self.list.update(encoding, &self.plan, window);
        // Only the part of the window that is on the region is painted.
        account.spend_work((self.list.work as f64 * region.area() / window.area()) as u64)?;

        let limit =
            account.limits.geometry_bytes.min(self.device.info().limits.storage_binding_size).min(u32::MAX.into());
        let budget = Budget::with_geometry_limit(account, limit);
        let head_bytes = size_of_val(&self.list.items[..]) + size_of_val(&self.list.gradients[..]);
        budget.spend_geometry(head_bytes)?;
        self.outline(&Context { scene: encoding, view, window, tolerance: TOLERANCE / zoom as f32, budget: &budget })?;
        let bytes = (head_bytes + self.parts.iter().map(Geometry::bytes).sum::<usize>()).max(1);
        let bytes = bytes.next_multiple_of(size_of::<Item>());
        if bytes as u64 > limit {
            return Err(Error::Geometry { limit });
        }

        let curve_count = self.parts.iter().map(|part| part.curves.len()).sum::<usize>() as u32;
        let curves_at = (head_bytes / size_of::<Curve>()) as u32;
        let bounds = transformed_bounds(view, scene.bounds().unwrap_or_default());
        let farthest = [bounds.x0, bounds.y0, bounds.x1, bounds.y1].into_iter().fold(1.0, |most, x| x.abs().max(most));
        // Strokes with a width in pixels, and the texels of filtered layers, reach beyond the scene's own bounds.
        let overhang = 1.0 + encoding.pixel_reach;
        let has_strokes = self.list.outlines.iter().any(|outline| outline.shape.stroke.is_some());
        let is_scalable = !has_strokes && self.list.gradients.is_empty() && self.list.depth == 0;
        Ok(EncodedScene {
            buffer: self.upload(bytes, curve_count as usize)?,
            item_count: self.list.items.len() as u32,
            curve_count,
            curves_at,
            points_at: curves_at + curve_count,
            level: self.list.level,
            depth: self.list.depth,
            requirements: Mutex::new(Requirements {
                capacity: estimate_capacity(&self.list.items, curve_count, region),
                piece_tiles: u32::MAX,
            }),
            view,
            window,
            bounds: bounds.inflate(overhang, overhang),
            most_zoom: if is_scalable { (PRECISE_PIXELS / farthest).max(zoom) } else { zoom },
            is_scale_fixed: encoding.pixel_reach > 0.0,
        })
    }

    fn outline(&mut self, context: &Context<'_>) -> Result<(), Error> {
        let outlines = &self.list.outlines;
        let worth = 1 + (self.plan.verbs(context.scene) / VERBS_PER_PART) as usize;
        let threads = self.threads.min(worth);
        let wanted = if threads == 1 { 1 } else { worth.min(threads * PARTS_PER_THREAD) };
        let shares = outlines.chunks(outlines.len().div_ceil(wanted).max(1));
        self.parts.resize_with(shares.len(), Geometry::default);
        self.outliners.resize_with(threads.max(self.outliners.len()), || Outliner::new(fearless_simd::Level::new()));
        let parts = self.parts.iter_mut().zip(shares);
        threads::try_for_each(&mut self.outliners[..threads], parts, |outliner, (part, share)| {
            part.update(context, share, outliner)
        })
    }

    /// Joins the items and the parts in pinned memory, and starts their copy to the device.
    fn upload(&mut self, bytes: usize, curve_count: usize) -> Result<Arc<Buffer>, Error> {
        let staging = match self.staging.take().filter(|staging| staging.size() >= bytes) {
            Some(staging) => staging,
            None => self.device.pinned(bytes + bytes / 4)?,
        };
        let filled = self.staging.insert(staging).slice(..bytes)?;
        filled.map_mut(|mut rest| {
            let mut take = |bytes| rest.split_off_mut(..bytes).unwrap_or_default();
            for head in [bytemuck::cast_slice(&self.list.items), bytemuck::cast_slice(&self.list.gradients)] {
                take(head.len()).copy_from_slice(head);
            }
            let (mut curves, mut points_before) = (take(curve_count * size_of::<Curve>()), 0);
            let places = self.parts.iter().map(|part| {
                let first_point = points_before;
                points_before += part.points.len() as u32;
                let curves = curves.split_off_mut(..size_of_val(&part.curves[..])).unwrap_or_default();
                (part, first_point, curves, take(size_of_val(&part.points[..])))
            });
            threads::for_each(&mut self.outliners, places, |_, (part, first_point, curves, points)| {
                for (place, &curve) in curves.as_chunks_mut::<{ size_of::<Curve>() }>().0.iter_mut().zip(&part.curves) {
                    *place = bytemuck::cast(Curve { first_point: curve.first_point + first_point, ..curve });
                }
                points.copy_from_slice(bytemuck::cast_slice(&part.points));
            });
        })?;
        let buffer = reuse(&self.device, &mut self.last, bytes)?;
        buffer.slice(..bytes)?.copy_from(&filled)?;
        Ok(buffer)
    }
}

/// Returns a buffer of at least `bytes`. It reuses the one in `last` if nothing else holds it and its size suits, and
/// otherwise puts a new one there.
pub fn reuse(device: &Device, last: &mut Option<Arc<Buffer>>, bytes: usize) -> Result<Arc<Buffer>, Error> {
    let suits = |buffer: &Arc<Buffer>| Arc::strong_count(buffer) == 1 && (bytes..=4 * bytes).contains(&buffer.size());
    let buffer = match last.take().filter(suits) {
        Some(buffer) => buffer,
        None => Arc::new(device.workspace().buffer(bytes)?),
    };
    Ok(last.insert(buffer).clone())
}

/// Estimates the scratch that a scene needs. The number of cells grows with the items' areas, and the numbers of
/// segments and records with their perimeters and curves.
fn estimate_capacity(items: &[Item], curve_count: u32, region: Rect) -> ScratchCapacity {
    const SEGMENTS_PER_CURVE: u64 = 3;
    let (mut cells, mut rims) = (0, 0);
    for Item { bounds: [x0, y0, x1, y1], .. } in items {
        let tiles = |low: f32, high: f32, limit: f64| {
            ((high.min(limit as f32) as u32).div_ceil(TILE)).saturating_sub(low as u32 / TILE) as u64
        };
        let (width, height) = (tiles(*x0, *x1, region.x1), tiles(*y0, *y1, region.y1));
        cells += width * height;
        rims += (width * height).min(2 * (width + height));
    }
    ScratchCapacity {
        chunks: (cells + items.len() as u64) / u64::from(GROUP) + 1,
        segments: SEGMENTS_PER_CURVE * u64::from(curve_count) + 2 * rims,
        records: rims + cells / 4,
    }
}
