//! Recorded commands: order, replay and timers.

use std::time::{Duration, Instant};

use drypoint_device::{Arguments, Element, Grid};

use crate::{SAXPY, fails, kernel, with_compute};

/// Not commutative, so that a wrong order or a stale value shows.
const MIX: &str = "layout(local_size_x = 64) in;
    readonly buffer From { uint from[]; };
    buffer To { uint to[]; };
    layout(push_constant) uniform Push { uint pushed; };
    uniform uint loose;
    void main() { uint i = gl_GlobalInvocationID.x; to[i] = to[i] * 3u + from[255u - i] + pushed + 7u * loose; }";

fn mix(from: &[u32], to: &mut [u32], pushed: u32, loose: u32) {
    let added = from.iter().rev().map(|from| from.wrapping_add(pushed + 7 * loose));
    to.iter_mut().zip(added).for_each(|(to, added)| *to = to.wrapping_mul(3).wrapping_add(added));
}

#[test]
fn random_commands_replay_in_order_with_each_submissions_own_values() {
    with_compute(|device| {
        let (kernel, mut random) = (kernel(device, MIX)?, fastrand::Rng::with_seed(3));
        let mut models: Vec<Vec<u32>> = (0..4).map(|_| (0..256).map(|_| random.u32(..)).collect()).collect();
        let buffers = models.iter().map(|model| device.buffer_from(model)).collect::<Result<Vec<_>, _>>()?;
        let (mut commands, mut plan) = (device.commands(), Vec::new());
        for round in 0..200 {
            if round % 10 == 0 {
                let from = random.usize(..4);
                let to = (from + random.usize(1..4)) % 4;
                let arguments = Arguments::new()
                    .set("from", &buffers[from])
                    .set("to", &buffers[to])
                    .set("pushed", 0)
                    .set("loose", 0);
                let step = match round % 40 {
                    30 => commands.copy(&buffers[from], &buffers[to]).map(|()| None)?,
                    _ => Some(commands.dispatch(&kernel, Grid::size([256]), &arguments)?),
                };
                plan.push((from, to, step, [0, 0]));
            }
            let (value, which, chosen) = (random.u32(..1000), random.usize(..2), random.usize(..plan.len()));
            match (random.u32(..3), plan[chosen].2) {
                (0, _) => {
                    commands.set(["pushed", "loose"][which], value)?;
                    plan.iter_mut().for_each(|(.., values)| values[which] = value);
                }
                (1, Some(step)) => {
                    commands.set_in(step, ["pushed", "loose"][which], value)?;
                    plan[chosen].3[which] = value;
                }
                _ => {}
            }
            if round % 17 == 0 {
                commands.time().map(drop)?
            } else {
                commands.submit().map(drop)?
            }
            for &(from, to, step, [pushed, loose]) in &plan {
                let source = models[from].clone();
                if step.is_some() { mix(&source, &mut models[to], pushed, loose) } else { models[to] = source }
            }
        }
        buffers
            .iter()
            .zip(models)
            .try_for_each(|(buffer, model)| buffer.to_vec::<u32>().map(|held| assert_eq!(held, model)))
    });
}

#[test]
fn a_step_of_another_list_is_refused() {
    with_compute(|device| {
        let (saxpy, x, y) = (kernel(device, SAXPY)?, device.tensor(&[1.0_f32])?, device.zeros(Element::F32, &[1])?);
        let arguments = Arguments::new().set("a", 1).set("x", &x).set("y", &y);
        let mut lists = [device.commands(), device.commands()];
        let foreign = lists[0].dispatch(&saxpy, Grid::size([1]), &arguments)?;
        let own = lists[1].dispatch(&saxpy, Grid::size([1]), &arguments)?;
        fails(lists[1].set_in(foreign, "a", 2), &["the step is from another list"]);
        lists[1].set_in(own, "a", 2)
    });
}

#[test]
fn a_frame_is_read_from_pinned_memory_while_later_ones_are_queued() {
    with_compute(|device| {
        let (saxpy, x, y) = (kernel(device, SAXPY)?, device.tensor(&[1.0_f32])?, device.zeros(Element::F32, &[1])?);
        let mut frames = Vec::new();
        for _ in 0..5 {
            let (mut commands, pinned) = (device.commands(), device.pinned(4)?);
            commands.dispatch(&saxpy, Grid::size([1]), &Arguments::new().set("a", 1).set("x", &x).set("y", &y))?;
            commands.copy(y.buffer(), &pinned)?;
            frames.push((commands.submit()?, pinned));
        }
        for (count, (pending, pinned)) in (1_u8..).zip(frames) {
            pending.wait()?;
            assert!(pending.is_done()?);
            pinned.map(|bytes| assert_eq!(bytes, f32::from(count).to_ne_bytes()))?;
        }
        Ok(())
    });
}

#[test]
fn a_timer_gives_a_part_of_the_time_that_passed() {
    with_compute(|device| {
        let (saxpy, x) = (kernel(device, SAXPY)?, device.zeros(Element::F32, &[1 << 16])?);
        let mut commands = device.commands();
        commands.dispatch(&saxpy, Grid::size([x.len()]), &Arguments::new().set("a", 1).set("x", &x).set("y", &x))?;
        let start = Instant::now();
        let time = commands.time()?;
        assert!(Duration::ZERO < time && time <= start.elapsed(), "{time:?}");
        Ok(())
    });
}

#[test]
fn only_values_can_change_after_recording() {
    with_compute(|device| {
        let (saxpy, x) = (kernel(device, SAXPY)?, device.tensor(&[1.0_f32])?);
        let mut commands = device.commands();
        commands.submit()?.wait()?;
        commands.dispatch(&saxpy, Grid::size([1]), &Arguments::new().set("a", 1).set("x", &x).set("y", &x))?;
        fails(commands.dispatch(&saxpy, Grid::size([1]), &Arguments::new()), &["`x` is missing"]);
        fails(commands.set("b", 1), &["`b`", "x, y, a"]);
        fails(commands.set("x", &x), &["`x`", "recorded"]);
        fails(commands.set("a", [5, 5]), &["`a`", "float"]);
        commands.submit()?;
        assert_eq!(x.to_vec::<f32>()?, [2.0]);
        Ok(())
    });
}
