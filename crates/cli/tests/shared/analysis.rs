//! Predictions for the search paper's hold-out people.

use crate::case;
use crate::program::{json, number};

#[test]
fn the_swissmetro_benchmark_predicts_its_hold_out() {
    let folder = tempfile::tempdir().unwrap();
    let fit = folder.path().to_str().unwrap();
    json(&["estimate", &case("swissmetro-bierlaire"), "--out", fit]);
    for command in ["predict", "validate"] {
        let found = json(&[command, fit, "--keep", "TRAINING == 0"]);
        assert!((number(&found["log_likelihood"]) + 1633.46).abs() < 0.005);
        assert!((number(&found["mae"]) - 2.17).abs() < 0.005);
    }
}
