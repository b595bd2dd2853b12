//! What a steady loop asks of each driver. With no GPU to time, these counts are what holds its speed.

use drypoint_device::{Activity, Api, Arguments, Device, Grid, Result};

use crate::{kernel, with_compute};

const ADD: &str = "layout(local_size_x = 4) in; buffer Y { uint y[]; }; uniform uint a;
    void main() { y[gl_LocalInvocationIndex] += a; }";

/// The counts of `step` on an idle device, once earlier steps have made all that is made once.
fn steady(device: &Device, mut step: impl FnMut(u32) -> Result<()>) -> Result<Activity> {
    (0..3).try_for_each(|turn| step(turn).and_then(|()| device.wait()))?;
    let (outcome, activity) = Activity::during(|| step(3));
    outcome.map(|()| activity)
}

#[test]
fn a_launch_with_new_values_is_one_submission_and_no_copy() {
    with_compute(|device| {
        let (add, y) = (kernel(device, ADD)?, device.tensor(&[0_u32; 4])?);
        let launch = steady(device, |a| add.run(Grid::groups([1]), &Arguments::new().set("y", &y).set("a", a)))?;
        assert_eq!(y.to_vec::<u32>()?, [6; 4]);
        let Activity { submissions, dispatches, barriers, wide_barriers, copies, waits, allocations, builds, .. } =
            launch;
        assert_eq!([submissions, dispatches], [1, 1]);
        assert_eq!([barriers, wide_barriers, copies, waits, allocations, builds], [0; 6]);
        let expected = match device.info().api {
            Api::Cpu => [0, 0, 0],
            Api::Cuda => [4, 0, 0],
            Api::Vulkan => [8, 1, 0],
            Api::Gl | Api::Gles => [10, 0, 1],
        };
        assert_eq!([launch.driver_calls, launch.recordings, launch.error_checks], expected);
        Ok(())
    });
}

#[test]
fn a_replay_with_new_values_records_nothing() {
    with_compute(|device| {
        let (add, y, mut commands) = (kernel(device, ADD)?, device.tensor(&[0_u32; 4])?, device.commands());
        for _ in 0..3 {
            commands.dispatch(&add, Grid::groups([1]), &Arguments::new().set("y", &y).set("a", 0_u32))?;
        }
        let (first, activity) = Activity::during(|| commands.submit());
        first?;
        assert_eq!(activity.recordings, u64::from(device.info().api == Api::Vulkan), "one run needs no CUDA graph");
        let replay = steady(device, |a| commands.set("a", a).and_then(|()| commands.submit()).map(drop))?;
        assert_eq!(y.to_vec::<u32>()?, [18; 4]);
        assert_eq!([replay.submissions, replay.dispatches, replay.barriers], [1, 3, 2]);
        assert_eq!([replay.recordings, replay.wide_barriers, replay.copies, replay.waits, replay.allocations], [0; 5]);
        Ok(())
    });
}

#[test]
fn the_host_runs_ahead_and_each_submission_keeps_its_own_values() {
    with_compute(|device| {
        let (add, y, spare) = (kernel(device, ADD)?, device.tensor(&[0_u32; 4])?, device.buffer(4)?);
        let mut commands = device.commands();
        commands.dispatch(&add, Grid::groups([1]), &Arguments::new().set("y", &y).set("a", 0_u32))?;
        let (outcome, activity) = Activity::during(|| {
            (1..=30_u32).try_for_each(|a| {
                add.run(Grid::groups([1]), &Arguments::new().set("y", &y).set("a", a))?;
                commands.set("a", 1000 * a).and_then(|()| commands.submit())?;
                spare.write(0, &[a])
            })
        });
        outcome?;
        assert_eq!((activity.waits, y.to_vec::<u32>()?, spare.to_vec::<u32>()?), (0, vec![465_465; 4], vec![30]));
        Ok(())
    });
}

#[test]
fn only_the_barriers_beside_a_copy_are_wide() {
    with_compute(|device| {
        let (add, y, copy) = (kernel(device, ADD)?, device.tensor(&[0_u32; 4])?, device.buffer(16)?);
        let mut commands = device.commands();
        for _ in 0..3 {
            commands.dispatch(&add, Grid::groups([1]), &Arguments::new().set("y", &y).set("a", 1_u32))?;
        }
        commands.copy(y.buffer(), &copy)?;
        let (outcome, activity) = Activity::during(|| commands.submit());
        outcome?;
        let has_barriers = !matches!(device.info().api, Api::Cpu | Api::Cuda);
        assert_eq!([activity.barriers, activity.wide_barriers], [3, has_barriers.into()]);
        assert_eq!(copy.to_vec::<u32>()?, [3; 4]);
        Ok(())
    });
}

#[test]
fn values_too_many_to_travel_with_a_dispatch_still_arrive() {
    let glsl = "buffer Y { uint y; }; uniform Few { uvec4 few[3]; }; uniform Many { uvec4 many[200]; };
        void main() { y = few[y].x + many[100u * y].w; }";
    with_compute(|device| {
        let (y, numbers) = (device.tensor(&[1_u32])?, (0..800).collect::<Vec<u32>>());
        let arguments = Arguments::new().set("y", &y).set("few", &numbers[..12]).set("many", &numbers[..]);
        kernel(device, glsl)?.run(Grid::groups([1]), &arguments)?;
        assert_eq!(y.to_vec::<u32>()?, [4 + 403]);
        Ok(())
    });
}
