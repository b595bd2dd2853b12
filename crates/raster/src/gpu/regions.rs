//! Divides a surface into regions, and keeps each region's encoded scene and textures on the device.
//!
//! Most surfaces are a single region. A large one is divided so that `f32` coordinates stay precise, and so is one
//! whose outlines or textures would not fit the device's buffers.

use super::Renderer;
use super::area::Area;
use super::encode::{EncodedScene, ViewRange};
use super::pass::Pass;
use super::surface::DeviceSurface;
use super::textures::{TextureBuffers, Textures};
use crate::budget::{Account, Budget};
use crate::plan::Plan;
use crate::texture::{self, Layout};
use crate::threads::lock;
use crate::{Error, cpu};
use drypoint_device::Device;
use drypoint_scene::{Antialias, Scene, View};
use kurbo::{Affine, Rect};
use std::fmt;
use std::sync::Arc;

/// The side of the largest region. On it, `f32` places a point to within a 4000th of a pixel.
pub const REGION_SIDE: u32 = 8192;
/// A region whose outlines or textures do not fit is split into this many.
const CUTS: u32 = 4;
/// After uploading this many bytes the renderer waits for its passes, which keep them alive.
const MOST_UNCHECKED_BYTES: usize = 256 << 20;

/// A scene that stays on a device, to be drawn under any number of views.
///
/// Its outlines go to the device when it is first drawn, and stay there. They are sent again only for a view that
/// zooms in more than twice as far, that moves to a part which was too far away to keep, or that has another size.
pub struct DeviceScene {
    pub(super) scene: Arc<Scene>,
    pub(super) device: Device,
    pub(super) regions: EncodedRegions,
}

impl DeviceScene {
    /// How many times outlines have been sent to the device.
    pub fn uploads(&self) -> u64 {
        self.regions.uploads
    }
}

impl fmt::Debug for DeviceScene {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("DeviceScene")
            .field("device", &self.device)
            .field("uploads", &self.uploads())
            .finish_non_exhaustive()
    }
}

/// One scene's data on the device, for one size of surface.
pub(super) struct EncodedRegions {
    view_range: ViewRange,
    size: [u32; 2],
    list: Vec<EncodedRegion>,
    uploads: u64,
    /// The pixels and the work of the blocks drawn so far, for an image that is drawn in blocks.
    pixels: u64,
    work: u64,
}

/// Makes the texels of a region on the host.
#[derive(Default)]
pub(super) struct TextureBuilder {
    plan: Plan,
    textures: texture::Textures<cpu::Renderer>,
}

struct EncodedRegion {
    area: Area,
    encoded: Option<Arc<EncodedScene>>,
    textures: Textures,
    /// The uploaded textures, with the transform and the anti-aliasing mode that they were made for.
    bound: Option<(Affine, Antialias, TextureBuffers)>,
}

impl EncodedRegions {
    pub fn new(view_range: ViewRange) -> Self {
        Self { view_range, size: [0; 2], list: Vec::new(), uploads: 0, pixels: 0, work: 0 }
    }
}

impl From<Area> for EncodedRegion {
    fn from(area: Area) -> Self {
        Self { area, encoded: None, textures: Textures::default(), bound: None }
    }
}

impl Renderer {
    /// Starts a pass for each region of `surface`.
    pub(super) fn draw_regions(
        &mut self,
        scene: &Scene,
        regions: &mut EncodedRegions,
        view: &View,
        surface: &DeviceSurface,
    ) -> Result<(), Error> {
        let size @ [width, height] = [surface.width(), surface.height()];
        if std::mem::replace(&mut regions.size, size) != size {
            regions.list =
                Area::from_size(width, height).grid(REGION_SIDE, REGION_SIDE).map(EncodedRegion::from).collect();
        }
        if regions.view_range == ViewRange::NearbyViews {
            (regions.pixels, regions.work) = (0, 0);
        }
        regions.pixels += u64::from(width) * u64::from(height);
        let account = Account::new(self.limits, &self.cancel, regions.pixels);
        account.spend_work(regions.work)?;
        let mut index = 0;
        while let Some(&EncodedRegion { area, .. }) = regions.list.get(index) {
            account.check()?;
            match self.prepare(scene, regions, index, &view.window(area.x.into(), area.y.into()), surface, &account) {
                Err(Error::Geometry { .. } | Error::Textures { .. }) if area.tiles() > 1 => {
                    regions.list.splice(index..=index, area.cut(CUTS).map(EncodedRegion::from));
                }
                pass => {
                    lock(&self.queue).submit(pass?)?;
                    if regions.view_range == ViewRange::ThisView && regions.list.len() > 1 {
                        regions.list[index] = area.into();
                    }
                    index += 1;
                }
            }
        }
        regions.work = account.work_done();
        Ok(())
    }

    /// Brings a region up to date for `view`, which maps the scene to the region's own pixels.
    fn prepare(
        &mut self,
        scene: &Scene,
        regions: &mut EncodedRegions,
        index: usize,
        view: &View,
        surface: &DeviceSurface,
        account: &Account,
    ) -> Result<Pass, Error> {
        let region = &mut regions.list[index];
        let piece = region.area.at_origin();
        let textures = self.prepare_textures(scene, region, view, account)?;
        let kept =
            region.encoded.take().and_then(|encoded| Some((encoded.under(view.transform, piece.to_rect())?, encoded)));
        let (transform, encoded) = match kept {
            Some(kept) => kept,
            None => {
                regions.uploads += 1;
                (Affine::IDENTITY, self.encode(scene, view.transform, piece.to_rect(), regions.view_range, account)?)
            }
        };
        region.encoded = Some(encoded.clone());
        Ok(Pass {
            encoded,
            textures,
            target: surface.target.clone(),
            region: region.area,
            piece,
            view: View { transform, ..*view },
        })
    }

    fn encode(
        &mut self,
        scene: &Scene,
        view: Affine,
        region: Rect,
        view_range: ViewRange,
        account: &Account,
    ) -> Result<Arc<EncodedScene>, Error> {
        let encoded = match self.encoder.encode(scene, view, region, view_range, account) {
            Err(Error::Geometry { .. } | Error::Dashes { .. }) if view_range != ViewRange::ThisView => {
                self.encoder.encode(scene, view, region, ViewRange::ThisView, account)
            }
            outcome => outcome,
        }?;
        let scratch_limits = lock(&self.queue).scratch_limits;
        let mut requirements = lock(&encoded.requirements);
        requirements.capacity = scratch_limits.trim(requirements.capacity);
        drop(requirements);
        self.count_upload(encoded.buffer.size())?;
        Ok(Arc::new(encoded))
    }

    /// The region's textures under `view`, if the scene has any.
    fn prepare_textures(
        &mut self,
        scene: &Scene,
        region: &mut EncodedRegion,
        view: &View,
        account: &Account,
    ) -> Result<Option<TextureBuffers>, Error> {
        let (encoding, window) = (scene.encoding()?, region.area.at_origin().to_rect());
        region.bound.take_if(|(transform, antialias, _)| (*transform, *antialias) != (view.transform, view.antialias));
        if region.bound.is_none() && !encoding.textures.is_empty() {
            let (TextureBuilder { plan, textures }, budget) = (&mut self.texture_builder, Budget::new(account));
            plan.update(encoding, view.transform, window);
            plan.keep_hidden();
            let layout = Layout::new(encoding, plan, view.antialias);
            textures.build(&layout, &budget, self.encoder.threads, cpu::Renderer::new)?;
            let earlier = region.textures.texels();
            let bound = region.textures.update(&self.device, &encoding.textures, textures.prepared(), window);
            textures.release();
            let bound = bound?;
            if earlier != region.textures.texels() {
                self.count_upload(bound.texels.size())?;
            }
            region.bound = Some((view.transform, view.antialias, bound));
        }
        Ok(region.bound.as_ref().map(|(.., bound)| bound.clone()))
    }

    fn count_upload(&mut self, bytes: usize) -> Result<(), Error> {
        self.unchecked_bytes += bytes;
        if self.unchecked_bytes > MOST_UNCHECKED_BYTES { self.wait() } else { Ok(()) }
    }
}
