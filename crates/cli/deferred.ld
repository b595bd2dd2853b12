/* Takes the C++ constructors out of the list that runs at start-up. drypoint-shader runs them when it needs them. */
SECTIONS {
    drypoint_constructors : {
        KEEP(*(drypoint_constructors))
        KEEP(*libstdc++.a:*(.init_array))
        KEEP(*libglslang_sys-*.rlib:*(.init_array))
        KEEP(*libspirv_*_sys-*.rlib:*(.init_array))
    }
}
INSERT AFTER .data;
