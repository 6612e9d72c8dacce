//! The R package describes the release that it holds. This target also makes the test build compile the library.

#[test]
fn the_r_package_has_the_version_and_the_rust_of_the_workspace() {
    let description = include_str!("../../../r/DESCRIPTION");
    assert!(description.contains(concat!("\nVersion: ", env!("CARGO_PKG_VERSION"), "\n")));
    assert!(description.contains(concat!("rustc (>= ", env!("CARGO_PKG_RUST_VERSION"), ")")));
}
