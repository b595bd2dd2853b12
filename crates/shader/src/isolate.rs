//! Runs the optimiser and the decompiler in a child process.
//!
//! Both crash or loop for ever on a few valid modules, some from their own test suites. A copy of the process costs
//! less than either tool, and turns that into an error that spares the rest of a batch.

use crate::stack;

/// The bytes that a tool made, or its message.
pub(crate) type Answer = Result<Vec<u8>, String>;

/// Does `work` on an input of this size, apart from the caller where the system can fork.
pub(crate) fn run(input_bytes: usize, work: impl FnOnce() -> Answer) -> Answer {
    let work = || stack::with_room_for(input_bytes, work);
    #[cfg(unix)]
    return unix::in_child(unix::cpu_seconds_for(input_bytes), work)
        .unwrap_or_else(|error| Err(format!("cannot start a process: {error}")));
    #[cfg(not(unix))]
    work()
}

#[cfg(unix)]
mod unix {
    use std::io::{self, Read, Write};
    use std::panic::{AssertUnwindSafe, catch_unwind};

    use super::Answer;

    /// The last byte that a child sends. Its exit status would be lost in a program that ignores `SIGCHLD`.
    const MADE: u8 = 0xfe;
    const REFUSED: u8 = 0xfd;

    /// Hundreds of times what either tool takes.
    pub fn cpu_seconds_for(input_bytes: usize) -> u32 {
        const BASE_SECONDS: u32 = 5;
        const BYTES_A_SECOND: usize = 2048;
        BASE_SECONDS + (input_bytes / BYTES_A_SECOND) as u32
    }

    pub fn in_child(cpu_seconds: u32, work: impl FnOnce() -> Answer) -> io::Result<Answer> {
        let (mut reader, mut writer) = io::pipe()?;
        // SAFETY: the child has this thread alone. It only computes, allocates (allocators provide for that after a
        // fork) and writes to the pipe, and it ends without returning or running any destructor of the parent's.
        let child = unsafe { libc::fork() };
        if child < 0 {
            return Err(io::Error::last_os_error());
        }
        if child == 0 {
            drop(reader);
            confine(cpu_seconds);
            if let Ok(answer) = catch_unwind(AssertUnwindSafe(work)) {
                let (bytes, mark) =
                    answer.map_or_else(|message| (message.into_bytes(), REFUSED), |bytes| (bytes, MADE));
                let _ = writer.write_all(&[&bytes[..], &[mark]].concat());
            }
            // SAFETY: it takes no pointers.
            unsafe { libc::_exit(0) }
        }
        drop(writer);
        let (mut bytes, mut status) = (Vec::new(), 0);
        let read = reader.read_to_end(&mut bytes);
        // SAFETY: `status` is a valid place, and the process is our child.
        while unsafe { libc::waitpid(child, &mut status, 0) } < 0
            && io::Error::last_os_error().kind() == io::ErrorKind::Interrupted
        {}
        read?;
        let signal = libc::WIFSIGNALED(status).then(|| libc::WTERMSIG(status));
        Ok(match (bytes.pop(), signal) {
            (Some(MADE), None) => Ok(bytes),
            (Some(REFUSED), None) => Err(String::from_utf8_lossy(&bytes).into_owned()),
            (_, Some(libc::SIGXCPU | libc::SIGALRM)) => {
                Err(format!("the library did not finish within {cpu_seconds} s"))
            }
            _ => Err("the library crashed on this module".into()),
        })
    }

    /// Lets signals end the child without the parent's handlers, a message or a core file, and limits its time.
    fn confine(cpu_seconds: u32) {
        use libc::*;
        /// For a child that waits on a lock which another thread held at the fork.
        const WALL_SECONDS_A_CPU_SECOND: u32 = 20;
        let time = rlimit { rlim_cur: cpu_seconds.into(), rlim_max: rlim_t::from(cpu_seconds) + 1 };
        // SAFETY: the pointers are to live values, and all of this concerns the child alone.
        unsafe {
            for number in [SIGINT, SIGTERM, SIGSEGV, SIGBUS, SIGABRT, SIGALRM, SIGXCPU] {
                signal(number, SIG_DFL);
            }
            setrlimit(RLIMIT_CORE, &rlimit { rlim_cur: 0, rlim_max: 0 });
            setrlimit(RLIMIT_CPU, &time);
            alarm(cpu_seconds.saturating_mul(WALL_SECONDS_A_CPU_SECOND));
            close(STDERR_FILENO);
        }
    }

    #[cfg(test)]
    mod tests {
        use super::*;

        #[test]
        fn a_long_answer_and_a_refusal_come_back() {
            assert_eq!(in_child(1, || Ok(vec![MADE; 1 << 20])).unwrap(), Ok(vec![MADE; 1 << 20]));
            assert_eq!(in_child(1, || Err("no".into())).unwrap(), Err("no".into()));
        }

        #[test]
        fn a_crash_and_an_endless_loop_are_errors() {
            assert!(in_child(1, || std::process::abort()).unwrap().unwrap_err().contains("crashed"));
            assert!(
                in_child(1, || loop {
                    std::hint::spin_loop()
                })
                .unwrap()
                .unwrap_err()
                .contains("within 1 s")
            );
        }
    }
}
