//! One run of the seven kernels: a piece of a region, under one view.

use super::area::Area;
use super::encode::EncodedScene;
use super::kernels::{Level, Variant};
use super::layout::*;
use super::scratch::{ScratchCapacity, ScratchLimits, ScratchSize};
use super::target::Target;
use super::textures::TextureBuffers;
use crate::TOLERANCE;
use drypoint_scene::{Antialias, Color, View};
use kurbo::Affine;
use std::ops::Range;
use std::sync::Arc;

/// Workgroups that fill a large GPU: 8 for each of an H100's 132 multiprocessors. More only cost their launch.
const MOST_GROUPS: u64 = 1056;
const MOST_FINE_GROUPS: u64 = 8191;
/// Workgroups that every device can run on one axis.
const GRID_LIMIT: u64 = 65535;
/// `flatten` takes fewer curves in each workgroup until it has this many.
const FLATTEN_GROUPS: u32 = 512;
/// The most steps of solid paint, over all tiles, in one pass. A desktop resets a GPU that is busy for 2 s, and a slow
/// integrated one takes an estimated quarter of that for this many.
const MOST_SOLID_STEPS: u32 = 1 << 24;

#[derive(Clone)]
pub struct Pass {
    pub encoded: Arc<EncodedScene>,
    pub textures: Option<TextureBuffers>,
    pub target: Arc<Target>,
    /// The region, in the target's pixels.
    pub region: Area,
    /// The part that this pass draws, in the region's pixels.
    pub piece: Area,
    /// The view, whose transform maps the encoded space to the region's pixels.
    pub view: View,
}

/// Everything about a pass, except its buffers, that recorded commands depend on.
#[derive(Clone, PartialEq, Eq)]
pub struct Launch {
    pub variant: Variant,
    /// The number of workgroups for each kernel.
    pub groups: [u64; 7],
    /// The bytes of the target that are bound.
    pub bound: Range<usize>,
}

impl Pass {
    fn is_seamless(&self) -> bool {
        self.view.antialias == Antialias::Seamless
    }

    fn curves_per_group(&self) -> u32 {
        (self.encoded.curve_count / FLATTEN_GROUPS).next_multiple_of(4).clamp(4, GROUP)
    }

    /// The most steps that it may paint. A single tile cannot be cut up, so it has no limit.
    pub fn most_steps(&self) -> u32 {
        let paint_cost = match self.encoded.level {
            Level::Solid => 1,
            Level::Overlaps => 2,
            Level::Gradients => 4,
            Level::Layers => 8,
            _ => 16,
        };
        let sampling_cost = if self.is_seamless() { 8 } else { 1 };
        if self.piece.tiles() > 1 { MOST_SOLID_STEPS / paint_cost / sampling_cost } else { u32::MAX }
    }

    /// The index on the target of the piece's first pixel.
    fn first_pixel(&self) -> usize {
        (self.region.y + self.piece.y) as usize * self.target.width as usize + (self.region.x + self.piece.x) as usize
    }

    /// The bytes of the target to bind: all of them if the device allows, otherwise from an aligned offset before the
    /// piece to the piece's end.
    pub fn bound(&self, scratch_limits: ScratchLimits) -> Range<usize> {
        let (buffer, pixel) = (self.target.tensor.buffer(), self.target.format.pixel_bytes());
        if buffer.size() as u64 <= scratch_limits.binding {
            return 0..buffer.size();
        }
        let alignment = (buffer.device().info().limits.storage_alignment as usize).max(size_of::<Word>());
        let pixels = (self.piece.height - 1) as usize * self.target.width as usize + self.piece.width as usize;
        self.first_pixel() * pixel / alignment * alignment..(self.first_pixel() + pixels) * pixel
    }

    /// Bytes of open layers in one workgroup of `fine`: 4 or 16 colours for each of its 64 invocations.
    fn stack_bytes(&self) -> u64 {
        let colors = u64::from(TILE * TILE) * if self.is_seamless() { 4 } else { 1 };
        u64::from(self.encoded.depth) * colors * size_of::<Word>() as u64
    }

    /// Chooses the variant and the workgroup counts. A driver that caps loops counts iterations for each workgroup, so
    /// on such a driver each workgroup gets as few jobs as possible.
    pub fn launch(&self, capacity: ScratchCapacity, scratch_limits: ScratchLimits, loops_are_capped: bool) -> Launch {
        let (tiles, items) = (u64::from(self.piece.tiles()), u64::from(self.encoded.item_count));
        // Rounding up lets similar scenes share their recorded commands.
        let groups = |invocations: u64| invocations.div_ceil(GROUP.into()).next_power_of_two().min(MOST_GROUPS);
        let most_fine = if loops_are_capped { GRID_LIMIT } else { MOST_FINE_GROUPS };
        let jobs = tiles * if self.is_seamless() { 4 } else { 2 };
        let fine = jobs.min(most_fine).min(scratch_limits.share() / self.stack_bytes().max(1)).max(1);
        let flatten = u64::from(self.encoded.curve_count.div_ceil(self.curves_per_group())).clamp(1, GRID_LIMIT);

        let least = if self.view.antialias == Antialias::None { Level::Layers } else { Level::Solid };
        let Target { format, width, .. } = *self.target;
        Launch {
            variant: Variant::new(self.encoded.level.max(least), self.is_seamless(), format, width),
            groups: [
                groups(items.max(tiles / 4)),
                flatten,
                groups(capacity.chunks * u64::from(GROUP)),
                groups(capacity.segments + tiles),
                groups(capacity.records),
                groups(capacity.records),
                fine,
            ],
            bound: self.bound(scratch_limits),
        }
    }

    /// The scratch that it needs.
    pub fn size(&self, capacity: ScratchCapacity, launch: &Launch) -> ScratchSize {
        let [.., fine_groups] = launch.groups;
        let (items, tiles) = (self.encoded.item_count.into(), self.piece.tiles().into());
        ScratchSize { capacity, items, tiles, stack: fine_groups * self.stack_bytes() }
    }

    pub fn frame(&self, capacity: ScratchCapacity, launch: &Launch) -> Frame {
        let split = |transform: Affine| {
            let [a, b, c, d, e, f] = pack_transform(transform);
            ([a, b, c, d], [e, f])
        };
        let (to_pixels_linear, to_pixels_shift) = split(self.view.transform);
        let (from_pixels_linear, from_pixels_shift) = split(self.view.transform.inverse());
        let Self { encoded, piece, view, target, .. } = self;
        Frame {
            to_pixels_linear,
            from_pixels_linear,
            to_pixels_shift,
            from_pixels_shift,
            background: view.background.unwrap_or(Color::TRANSPARENT).premultiplied(),
            piece_corner: [piece.x as u16, piece.y as u16],
            piece_size: [piece.width as u16, piece.height as u16],
            surface_start: (self.first_pixel() - launch.bound.start / target.format.pixel_bytes()) as u32,
            surface_stride: target.width,
            item_count: encoded.item_count,
            curve_count: encoded.curve_count,
            curves_at: encoded.curves_at,
            points_at: encoded.points_at,
            curves_per_group: self.curves_per_group(),
            chunk_capacity: capacity.chunks as u32,
            segment_capacity: capacity.segments as u32,
            record_capacity: capacity.records as u32,
            most_records: self.most_steps().min(capacity.records as u32),
            layer_depth: encoded.depth,
            options: flag_if(view.background.is_none(), OVER_EXISTING)
                | flag_if(view.antialias == Antialias::None, ALL_ALIASED)
                | flag_if(self.is_seamless(), ALL_HEAVY),
            tolerance: TOLERANCE,
            probe_turns: 0b111,
        }
    }
}
