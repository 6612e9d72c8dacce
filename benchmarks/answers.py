"""The table of rankings, outcomes, hybrid choice and variation within people."""

from statistics import median

from harness import HERE, Bench, Rows, electio, peer, script

CASES = [
    "games-ranks",
    "drugs-ranks",
    "drugs-best-worst",
    "drugs-maxdiff",
    "swissmetro-ordered-logit",
    "swissmetro-ordered-probit",
    "drugs-hybrid",
    "optima-hybrid",
    "route-within",
]
HEADER = ["case", "command line, s", "Python, s", "over electricity-halton", "log-likelihood", "its error"]
PEER_DRAWS = 1000
PEER_LIMIT = 1800
TURNS = 7


def timed(bench: Bench) -> Rows:
    """Each case takes turns with the yardstick, so that a slow spell of the machine falls on both."""
    yardstick, times = bench.shared / "cases/electricity-halton.toml", {}
    for name in CASES:
        model = bench.shared / f"gallery/{name}.toml"
        turns = [[electio("estimate", own, "--json") for own in (model, yardstick)] for _ in range(TURNS)]
        fit, times[name] = turns[0][0].result, median(ours.seconds for ours, _ in turns)
        python = float(script("in_python.py", "estimate", model, fit["record"]["data_path"]).result)
        ratio = median(ours.seconds / other.seconds for ours, other in turns)
        yield [name, times[name], python, ratio, f"{fit['log_likelihood']:.3f}", f"{fit['simulation_error']:.3f}"]
    theirs = peer(HERE / "hybrid_peer.py", bench.shared / "gallery/data/optima.csv", PEER_DRAWS, limit=PEER_LIMIT)
    work = f"optima-hybrid in Biogeme, {PEER_DRAWS:,} draws"
    if theirs.unfinished:
        yield [work, "", theirs.time, "", "", ""]
    else:
        seconds, log_likelihood = theirs.last_line["seconds"], theirs.last_line["log_likelihood"]
        lead = f"{seconds / times['optima-hybrid']:,.0f} times our command line"
        yield [work, "", seconds, lead, f"{log_likelihood:.3f}", ""]
