//! Streams and events.

use std::time::Instant;

use super::{Failure, NOT_READY, POLLS, give, require};
use crate::driver::{Driver, Event, Object, object};
use crate::stream::{Mark, Operation, Stream};

const STREAM_NON_BLOCKING: u32 = 1;
const EVENT_DISABLE_TIMING: u32 = 2;
/// A thread that asks this many times in a row whether an event has finished is waiting for it.
const POLLS_OF_A_WAIT: u32 = 4;

fn recorded(driver: &mut Driver, event: usize) -> Result<(Mark, Instant), Failure> {
    Ok(object!(driver, Event, event)?.recorded.ok_or("the event has never been recorded")?)
}

export! {
    fn cuStreamCreate(driver, stream: *mut usize, flags: u32) {
        require(flags == STREAM_NON_BLOCKING, "streams that wait for the default one are not modelled")?;
        driver.streams.push(Stream::new(driver.current()?));
        give(stream, driver.add(Object::Stream(driver.streams.len() - 1))?)
    }

    fn cuStreamDestroy_v2(driver, stream: usize) {
        object!(driver, Stream, stream)?;
        Ok(driver.remove(stream)?)
    }

    fn cuStreamSynchronize(driver, stream: usize) {
        let stream = driver.stream(stream)?;
        Ok(driver.synchronise(driver.end_of(stream))?)
    }

    fn cuStreamWaitEvent(driver, stream: usize, event: usize, flags: u32) {
        let (stream, (mark, _)) = (driver.stream(stream)?, recorded(driver, event)?);
        driver.enqueue(stream, Operation::Wait(mark));
        require(flags == 0, "the flags must be zero")
    }

    fn cuEventCreate(driver, event: *mut usize, flags: u32) {
        give(event, driver.add(Object::Event(Event { is_timed: flags & EVENT_DISABLE_TIMING == 0, recorded: None }))?)
    }

    fn cuEventDestroy_v2(driver, event: usize) {
        object!(driver, Event, event)?;
        Ok(driver.remove(event)?)
    }

    fn cuEventRecord(driver, event: usize, stream: usize) {
        driver.check_is_current(event)?;
        let stream = driver.stream(stream)?;
        let mark = driver.enqueue(stream, Operation::Signal);
        object!(driver, Event, event)?.recorded = Some((mark, Instant::now()));
        Ok(())
    }

    fn cuEventQuery(driver, event: usize) {
        let (mark, _) = recorded(driver, event)?;
        if driver.has_reached(mark) {
            return Ok(());
        }
        POLLS.set((POLLS.get() + 1) % POLLS_OF_A_WAIT);
        if POLLS.get() == 0 { Ok(driver.synchronise(mark)?) } else { Err(NOT_READY) }
    }

    fn cuEventSynchronize(driver, event: usize) {
        let (mark, _) = recorded(driver, event)?;
        Ok(driver.synchronise(mark)?)
    }

    // The work ran at some time since the first event was recorded, which is all that is known of its length.
    fn cuEventElapsedTime(driver, milliseconds: *mut f32, start: usize, end: usize) {
        for event in [start, end] {
            require(object!(driver, Event, event)?.is_timed, "the event keeps no time")?;
            let (mark, _) = recorded(driver, event)?;
            require(driver.has_reached(mark), "the event has not been reached")?;
        }
        give(milliseconds, recorded(driver, start)?.1.elapsed().as_secs_f32() * 1000.0)
    }
}
