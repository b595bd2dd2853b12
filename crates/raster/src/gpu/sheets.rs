//! Scenes on the device, a sheet at a time.
//!
//! A sheet is a part of a surface that has its own encoding and textures. Most surfaces are one sheet. A larger one is
//! cut up so that `f32` stays precise, and so is one whose outlines or textures would not fit the device's buffers.

use super::Renderer;
use super::area::Area;
use super::encode::{Encoded, Reach};
use super::pass::Pass;
use super::surface::DeviceSurface;
use super::textures::{Bound, Textures};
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

/// The side of the largest sheet. On it, `f32` places a point to within a 4000th of a pixel.
pub const SHEET_SIDE: u32 = 8192;
/// A sheet that is too full is cut into this many.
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
    pub(super) sheets: Sheets,
}

impl DeviceScene {
    /// How many times outlines have been sent to the device.
    pub fn uploads(&self) -> u64 {
        self.sheets.uploads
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

/// What is on the device of one scene, for one size of surface.
pub(super) struct Sheets {
    reach: Reach,
    size: [u32; 2],
    list: Vec<Sheet>,
    uploads: u64,
    /// For a picture that is drawn in blocks: the pixels and the work of those so far.
    pixels: u64,
    work: u64,
}

/// Makes the texels of a sheet on the host.
#[derive(Default)]
pub(super) struct TextureMaker {
    plan: Plan,
    textures: texture::Textures<cpu::Renderer>,
}

struct Sheet {
    area: Area,
    encoded: Option<Arc<Encoded>>,
    textures: Textures,
    /// The textures, and what they were made for.
    bound: Option<(Affine, Antialias, Bound)>,
}

impl Sheets {
    pub fn new(reach: Reach) -> Self {
        Self { reach, size: [0; 2], list: Vec::new(), uploads: 0, pixels: 0, work: 0 }
    }
}

impl From<Area> for Sheet {
    fn from(area: Area) -> Self {
        Self { area, encoded: None, textures: Textures::default(), bound: None }
    }
}

impl Renderer {
    /// Starts a pass for each sheet of `surface`.
    pub(super) fn draw_sheets(
        &mut self,
        scene: &Scene,
        sheets: &mut Sheets,
        view: &View,
        surface: &DeviceSurface,
    ) -> Result<(), Error> {
        let size @ [width, height] = [surface.width(), surface.height()];
        if std::mem::replace(&mut sheets.size, size) != size {
            sheets.list = Area::from_size(width, height).grid(SHEET_SIDE, SHEET_SIDE).map(Sheet::from).collect();
        }
        if sheets.reach == Reach::NearbyViews {
            (sheets.pixels, sheets.work) = (0, 0);
        }
        sheets.pixels += u64::from(width) * u64::from(height);
        let account = Account::new(self.limits, &self.cancel, sheets.pixels);
        account.spend_work(sheets.work)?;
        let mut index = 0;
        while let Some(&Sheet { area, .. }) = sheets.list.get(index) {
            account.check()?;
            match self.prepare(scene, sheets, index, &view.window(area.x.into(), area.y.into()), surface, &account) {
                Err(Error::Geometry { .. } | Error::Textures { .. }) if area.tiles() > 1 => {
                    sheets.list.splice(index..=index, area.cut(CUTS).map(Sheet::from));
                }
                pass => {
                    lock(&self.queue).submit(pass?)?;
                    if sheets.reach == Reach::ThisView && sheets.list.len() > 1 {
                        sheets.list[index] = area.into();
                    }
                    index += 1;
                }
            }
        }
        sheets.work = account.work_done();
        Ok(())
    }

    /// Brings a sheet up to date for `view`, which leads to its own pixels.
    fn prepare(
        &mut self,
        scene: &Scene,
        sheets: &mut Sheets,
        index: usize,
        view: &View,
        surface: &DeviceSurface,
        account: &Account,
    ) -> Result<Pass, Error> {
        let sheet = &mut sheets.list[index];
        let piece = sheet.area.at_origin();
        let textures = self.bake(scene, sheet, view, account)?;
        let kept =
            sheet.encoded.take().and_then(|encoded| Some((encoded.under(view.transform, piece.to_rect())?, encoded)));
        let (transform, encoded) = match kept {
            Some(kept) => kept,
            None => {
                sheets.uploads += 1;
                (Affine::IDENTITY, self.encode(scene, view.transform, piece.to_rect(), sheets.reach, account)?)
            }
        };
        sheet.encoded = Some(encoded.clone());
        Ok(Pass {
            encoded,
            textures,
            target: surface.target.clone(),
            sheet: sheet.area,
            piece,
            view: View { transform, ..*view },
        })
    }

    fn encode(
        &mut self,
        scene: &Scene,
        view: Affine,
        sheet: Rect,
        reach: Reach,
        account: &Account,
    ) -> Result<Arc<Encoded>, Error> {
        let encoded = match self.encoder.encode(scene, view, sheet, reach, account) {
            Err(Error::Geometry { .. } | Error::Dashes { .. }) if reach != Reach::ThisView => {
                self.encoder.encode(scene, view, sheet, Reach::ThisView, account)
            }
            outcome => outcome,
        }?;
        let allowance = lock(&self.queue).allowance;
        let mut demand = lock(&encoded.demand);
        demand.room = allowance.trim(demand.room);
        drop(demand);
        self.count_upload(encoded.buffer.size())?;
        Ok(Arc::new(encoded))
    }

    /// The sheet's textures under `view`, if the scene has any.
    fn bake(
        &mut self,
        scene: &Scene,
        sheet: &mut Sheet,
        view: &View,
        account: &Account,
    ) -> Result<Option<Bound>, Error> {
        let (encoding, window) = (scene.encoding()?, sheet.area.at_origin().to_rect());
        sheet.bound.take_if(|(transform, antialias, _)| (*transform, *antialias) != (view.transform, view.antialias));
        if sheet.bound.is_none() && !encoding.textures.is_empty() {
            let (TextureMaker { plan, textures }, budget) = (&mut self.texture_maker, Budget::new(account));
            plan.update(encoding, view.transform, window);
            plan.keep_hidden();
            let layout = Layout::new(encoding, plan, view.antialias);
            textures.build(&layout, &budget, self.encoder.threads, cpu::Renderer::new)?;
            let earlier = sheet.textures.texels();
            let bound = sheet.textures.update(&self.device, &encoding.textures, textures.baked(), window);
            textures.release();
            let bound = bound?;
            if earlier != sheet.textures.texels() {
                self.count_upload(bound.texels.size())?;
            }
            sheet.bound = Some((view.transform, view.antialias, bound));
        }
        Ok(sheet.bound.as_ref().map(|(.., bound)| bound.clone()))
    }

    fn count_upload(&mut self, bytes: usize) -> Result<(), Error> {
        self.unchecked_bytes += bytes;
        if self.unchecked_bytes > MOST_UNCHECKED_BYTES { self.wait() } else { Ok(()) }
    }
}
