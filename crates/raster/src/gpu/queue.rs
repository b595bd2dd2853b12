//! Submits passes to the device, and retries those that run out of scratch memory.
//!
//! The host does not wait to learn whether a pass had enough scratch. A pass that runs out draws nothing, and neither
//! do the passes after it, so the surfaces stay as they were. The next check detects this, enlarges the scratch or
//! splits the pass into pieces, and submits them all again in order. A pass with so much to paint that it could trigger
//! the GPU's watchdog is split in the same way.

use super::encode::Requirements;
use super::kernels::Kernels;
use super::layout::{Status, TILE};
use super::pass::{Launch, Pass};
use super::scratch::{Scratch, ScratchCapacity, ScratchLimits, ScratchSize};
use crate::Error;
use crate::threads::lock;
use bytemuck::Zeroable;
use drypoint_device::{Argument, Arguments, Buffer, Commands, Device, Grid};
use std::any::Any;
use std::collections::VecDeque;
use std::sync::{Arc, Weak};

/// Passes that may be started before one is checked. Each keeps its scene and its surface alive.
const MOST_STARTED: usize = 256;
/// Recorded commands that are kept: enough for a few scenes on a few surfaces.
const MOST_RECORDINGS: usize = 8;

pub struct Queue {
    device: Device,
    pub kernels: Kernels,
    pub scratch_limits: ScratchLimits,
    scratch: Option<Scratch>,
    /// Every pass ends by reporting its [`Status`] here.
    status: Buffer,
    /// The passes that were checked since the scratch was made.
    checked: u32,
    /// How many times passes have had to start again.
    pub restarts: u64,
    started: VecDeque<Pass>,
    waiting: VecDeque<Pass>,
    /// The one that was used last is at the back.
    recordings: VecDeque<Recording>,
}

struct Recording {
    launch: Launch,
    /// The owners of the buffers that it binds, other than the scratch.
    owners: Vec<Weak<dyn Any + Send + Sync>>,
    commands: Commands,
}

impl Queue {
    pub fn new(device: &Device) -> Result<Self, Error> {
        Ok(Self {
            device: device.clone(),
            kernels: Kernels::new(device)?,
            scratch_limits: ScratchLimits::new(device),
            scratch: None,
            status: device.pinned(size_of::<Status>())?,
            checked: 0,
            restarts: 0,
            started: VecDeque::new(),
            waiting: VecDeque::new(),
            recordings: VecDeque::new(),
        })
    }

    pub fn scratch_bytes(&self) -> u64 {
        self.scratch.as_ref().map_or(0, |scratch| scratch.size.bytes())
    }

    /// Starts a pass. It waits for earlier ones only if the scratch must grow, or if very many are unchecked.
    pub fn submit(&mut self, pass: Pass) -> Result<(), Error> {
        self.waiting.push_back(pass);
        self.start_all().inspect_err(|error| self.abandon(error))
    }

    /// Waits until every pass has been drawn.
    pub fn finish(&mut self) -> Result<(), Error> {
        while !self.started.is_empty() {
            self.check().and_then(|()| self.start_all()).inspect_err(|error| self.abandon(error))?;
        }
        Ok(())
    }

    /// Abandons all unchecked passes, and records the error on their surfaces.
    fn abandon(&mut self, error: &Error) {
        self.started.drain(..).chain(self.waiting.drain(..)).for_each(|pass| pass.target.record_failure(error));
        self.drop_scratch();
    }

    fn drop_scratch(&mut self) {
        self.recordings.clear();
        (self.scratch, self.checked) = (None, 0);
    }

    fn start_all(&mut self) -> Result<(), Error> {
        let loops_are_capped = self.kernels.loop_cap.is_some();
        // A pass that meets a cap on loops does not halt those after it.
        let most_started = if loops_are_capped { 1 } else { MOST_STARTED };
        while let Some(pass) = self.waiting.front().cloned() {
            let Requirements { capacity, piece_tiles } = *lock(&pass.encoded.requirements);
            let launch = pass.launch(capacity, self.scratch_limits, loops_are_capped);
            let is_too_tall = launch.bound.len() as u64 > self.scratch_limits.binding && pass.piece.height > TILE;
            let pieces = pass.piece.tiles().div_ceil(piece_tiles).max(if is_too_tall { 2 } else { 1 });
            if pieces > 1 {
                self.waiting.pop_front();
                let pieces: Vec<_> = pass.piece.cut(pieces).collect();
                pieces.into_iter().rev().for_each(|piece| self.waiting.push_front(Pass { piece, ..pass.clone() }));
                continue;
            }
            let size = pass.size(capacity, &launch);
            let fits_scratch = self.scratch.as_ref().is_some_and(|scratch| scratch.holds(size));
            if self.started.len() >= if fits_scratch { most_started } else { 1 } {
                self.check()?;
                continue;
            }
            if !fits_scratch {
                self.grow(size)?;
            }
            self.start(&pass, launch)?;
            self.started.extend(self.waiting.pop_front());
        }
        Ok(())
    }

    /// Enlarges the scratch. It keeps the capacity that earlier scenes needed if the limits allow, so that alternating
    /// between scenes does not reallocate each time.
    fn grow(&mut self, size: ScratchSize) -> Result<(), Error> {
        let both = self.scratch.as_ref().map(|scratch| scratch.size.max(size));
        self.drop_scratch();
        self.status.write(0, &[Status::zeroed()])?;
        self.scratch =
            Some(Scratch::new(&self.device, both.filter(|&both| self.scratch_limits.allows(both)).unwrap_or(size))?);
        Ok(())
    }

    fn start(&mut self, pass: &Pass, launch: Launch) -> Result<(), Error> {
        let Some(scratch) = &self.scratch else {
            unreachable!("a pass is started only once the scratch is large enough")
        };
        let (frame, scene) = (pass.frame(scratch.size.capacity, &launch), &pass.encoded.buffer);
        // A scene with masks but no textures must still bind something to them.
        let (placements, texels) =
            pass.textures.as_ref().map_or((scene, scene), |bound| (&bound.placements, &bound.texels));
        let owners: [Arc<dyn Any + Send + Sync>; 4] =
            [scene.clone(), placements.clone(), texels.clone(), pass.target.clone()];
        let owners: Vec<_> = owners.iter().map(Arc::downgrade).collect();

        self.recordings.retain(|recording| recording.owners.iter().all(|owner| owner.strong_count() > 0));
        let is_same = |recording: &Recording| {
            recording.launch == launch && recording.owners.iter().zip(&owners).all(|(a, b)| a.ptr_eq(b))
        };
        let kept = self.recordings.iter().position(is_same).and_then(|index| self.recordings.remove(index));
        let mut commands = match kept {
            Some(Recording { mut commands, .. }) => {
                commands.set("frame", Argument::bytes_of(&frame)).map(|()| commands)?
            }
            None => {
                let surface = pass.target.tensor.buffer().slice(launch.bound.clone())?;
                let own =
                    [("geometry", &**scene), ("surface", &surface), ("placements", placements), ("texels", texels)];
                let mut commands = self.device.commands();
                for (kernel, groups) in self.kernels.in_order(launch.variant)?.zip(launch.groups) {
                    let mut arguments =
                        scratch.arguments().set("scene", &**scene).set("frame", Argument::bytes_of(&frame));
                    for (name, buffer) in own.into_iter().filter(|(name, _)| {
                        kernel.program().interface().parameters().iter().any(|own| own.name == *name)
                    }) {
                        arguments = arguments.set(name, buffer);
                    }
                    commands.dispatch(&kernel, Grid::groups([groups as usize]), &arguments)?;
                }
                let arguments = Arguments::new().set("counters", scratch.counters()).set("report", &self.status);
                commands.dispatch(&self.kernels.report, Grid::groups([1]), &arguments)?;
                commands
            }
        };
        commands.submit()?;
        self.recordings.drain(..self.recordings.len().saturating_sub(MOST_RECORDINGS - 1));
        self.recordings.push_back(Recording { launch, owners, commands });
        Ok(())
    }

    /// Waits for the passes that were started. Those that were not drawn are queued again, with more scratch or in
    /// smaller pieces.
    fn check(&mut self) -> Result<(), Error> {
        let status: Status = self.status.map(bytemuck::pod_read_unaligned)?;
        let drawn = if status.capped_in_fine != 0 { 0 } else { status.frames_drawn.wrapping_sub(self.checked) };
        self.checked = status.frames_drawn;
        self.started.drain(..self.started.len().min(drawn as usize));
        if let Some(pass) = self.started.front() {
            if status.halted | status.capped_in_fine == 0 {
                return Err(drypoint_device::Error::Lost {
                    cause: "it reported a frame as finished without running it",
                }
                .into());
            }
            self.restarts += 1;
            let requirements = self.next_requirements(pass, &status)?;
            *lock(&pass.encoded.requirements) = requirements;
            self.started.drain(..).rev().for_each(|pass| self.waiting.push_front(pass));
            self.drop_scratch();
        }
        self.recordings.retain(|recording| recording.owners.iter().all(|owner| owner.strong_count() > 0));
        Ok(())
    }

    /// The requirements for retrying a pass that was not drawn: more scratch, or else smaller pieces.
    fn next_requirements(&self, pass: &Pass, status: &Status) -> Result<Requirements, Error> {
        let (requirements, tiles) = (*lock(&pass.encoded.requirements), pass.piece.tiles());
        let in_halves = Some(Requirements { piece_tiles: tiles.div_ceil(2), ..requirements }).filter(|_| tiles > 1);
        if let Some(iterations) =
            self.kernels.loop_cap.filter(|_| status.capped_before_fine | status.capped_in_fine != 0)
        {
            // What `fine` has painted over the surface's own pixels cannot be painted again.
            let can_repeat = status.capped_in_fine == 0 || pass.view.background.is_some();
            let driver = self.device.info().driver.clone();
            return in_halves.filter(|_| can_repeat).ok_or(Error::LoopCap { driver, iterations });
        }
        if status.records_needed > pass.most_steps() {
            let pieces = status.records_needed.div_ceil(pass.most_steps());
            return Ok(Requirements { piece_tiles: tiles.div_ceil(pieces), ..requirements });
        }
        let capacity = requirements.capacity.max(ScratchCapacity::asked(status));
        let size = pass.size(capacity, &pass.launch(capacity, self.scratch_limits, self.kernels.loop_cap.is_some()));
        // A count that has overflowed asks for no more than there already was, so an unchanged capacity means failure.
        let is_allowed = capacity != requirements.capacity
            && if tiles > 1 { self.scratch_limits.allows(size) } else { self.scratch_limits.can_bind(size) };
        if is_allowed {
            Ok(Requirements { capacity, ..requirements })
        } else {
            in_halves.ok_or(Error::Geometry { limit: self.scratch_limits.binding })
        }
    }
}
