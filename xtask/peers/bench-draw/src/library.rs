//! Loading a peer's shared library.

/// Defines `Library`, which holds these C functions of the library that an environment variable names.
macro_rules! functions {
    ($variable:literal; $($name:ident($($argument:ty),*) -> $result:ty;)*) => {
        pub struct Library {
            $($name: unsafe extern "C" fn($($argument),*) -> $result,)*
        }

        impl Library {
            pub fn open(path: &std::ffi::OsStr) -> anyhow::Result<Self> {
                // SAFETY: the user names this library, whose functions have these types. It is never unloaded.
                unsafe {
                    let library = anyhow::Context::context(libloading::Library::new(path), concat!("cannot load ", $variable))?;
                    let library = Box::leak(Box::new(library));
                    Ok(Self { $($name: *library.get(stringify!($name).as_bytes())?,)* })
                }
            }
        }
    };
}
pub(crate) use functions;
