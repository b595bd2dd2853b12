//! Whatever the bytes, reading a module and asking anything of it gives a result or an error.

#![no_main]

use drypoint_spirv::Module;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(module) = Module::from_bytes(bytes) else { return };
    let _ = (module.stats(), module.source_language(), module.embedded_files());
    let Ok(reflection) = module.reflect() else { return };
    serde_json::to_writer(std::io::sink(), &reflection).expect("a reflection is always JSON");
    for binding in reflection.entry_points.iter().flat_map(|interface| &interface.bindings) {
        assert!(!binding.layout.to_string().is_empty());
    }
    let values: Vec<_> = reflection.spec_constants.iter().map(|it| (it.spec_id, !it.default.bits)).collect();
    let _ = module.specialize(&values).and_then(|module| module.reflect());
});
