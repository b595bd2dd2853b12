//! Timing Drypoint and its peers on one frame, after checking that they draw the same image.

use crate::instructions::Instructions;
use drypoint_scene::Rgba8;
use peer_scene::mean_difference;
use std::time::Duration;
use xtask_report::{median_time, milliseconds};

/// Each contender's time is the best of this many turns.
const TURNS: usize = 3;
/// A peer whose image differs from ours by more than this mean, of 255, did not draw the same thing.
const SAME_PICTURE: f64 = 2.0;

/// What all the contenders of one row are held to.
#[derive(Clone, Copy)]
pub struct Frame {
    pub width: u32,
    pub height: u32,
    pub threads: usize,
    pub instructions: Instructions,
}

/// Draws a frame into the pixels, which are the same on every call.
pub type Contender<'a> = Box<dyn FnMut(&mut [Rgba8]) + 'a>;

#[derive(Clone, Copy)]
pub enum Peer {
    Vello,
    Blend2d,
    Thorvg,
}

pub struct Times {
    pub ours: f64,
    /// For each [`Peer`], its time in its fastest mode, if it drew our image.
    peers: [Option<f64>; 3],
    /// The mean difference from the nearest peer's image.
    pub difference: f64,
}

impl Times {
    pub fn fastest_peer(&self) -> Option<f64> {
        self.peers.iter().flatten().copied().reduce(f64::min)
    }

    /// A peer's time in milliseconds, as a table's cell.
    pub fn cell(&self, peer: Peer) -> String {
        self.peers[peer as usize].map_or("-".into(), milliseconds)
    }
}

/// A peer may be listed once for each of its modes. In each turn, a contender draws frames for about `turn`.
pub fn race(frame: Frame, turn: Duration, mut ours: Contender<'_>, mut peers: Vec<(Peer, Contender<'_>)>) -> Times {
    // Aligning the pixels to a cache line suits every contender.
    let count = frame.width as usize * frame.height as usize;
    let mut memory = vec![[0; 4]; count + 16];
    let skipped = memory.as_ptr().addr().wrapping_neg() % 64 / size_of::<Rgba8>();
    let pixels = &mut memory[skipped..][..count];

    let mut times = Times { ours: f64::MAX, peers: [None; 3], difference: f64::MAX };
    ours(pixels);
    let expected = pixels.to_vec();
    peers.retain_mut(|(_, draw)| {
        pixels.fill([1, 2, 3, 99]);
        draw(pixels);
        let difference = mean_difference(&expected, pixels);
        times.difference = times.difference.min(difference);
        difference <= SAME_PICTURE
    });
    for _ in 0..TURNS {
        times.ours = times.ours.min(median_time(turn, || ours(pixels)));
        for (peer, draw) in &mut peers {
            let best = times.peers[*peer as usize].get_or_insert(f64::MAX);
            *best = best.min(median_time(turn, || draw(pixels)));
        }
    }
    // A peer may still point to the pixels.
    drop(peers);
    times
}
