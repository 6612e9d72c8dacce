"""Simulated models of any size, with one feature or another."""

from dataclasses import dataclass, field
from pathlib import Path

from harness import electio

NORMAL = 'distribution = "normal", start = {{ mean = {mean}, sd = {spread} }}'


@dataclass(frozen=True)
class Workload:
    """Long data with standard normal attributes x0, x1, ... and a coefficient b0, b1, ... for each."""

    persons: int = 1000
    tasks: int = 10
    alternatives: int = 4
    attributes: int = 6
    random: int = 3
    rule: str = "rum"
    has_constants: bool = False
    """Whether every alternative but the first has a constant."""
    distribution: str = NORMAL
    """The keys of each random coefficient."""
    utility: str = "{}"
    """The utility, around the sum of the linear terms."""
    coefficients: tuple[str, ...] = ()
    sections: str = ""
    """Keys under [model], and further sections."""
    columns: dict[str, str] = field(default_factory=dict)

    def toml(self, data: str) -> str:
        """The model file. Utilities vary about as much whatever the size."""
        size = min(1, 2.5 / self.attributes**0.5) * (1 if self.rule == "rum" else 2 / self.alternatives)
        coefficients = [
            f"b{k} = {{ {self.distribution.format(mean=(-1) ** k * 0.6 * size, spread=0.7 * size)} }}"
            if k < self.random
            else f"b{k} = {{ start = {(-1) ** k * 0.5 * size} }}"
            for k in range(self.attributes)
        ]
        columns = {f"x{k}": "normal(0, 1)" for k in range(self.attributes)} | self.columns
        terms = " + ".join(f"b{k} * x{k}" for k in range(self.attributes))
        with_constant = range(2, self.alternatives + 1) if self.has_constants else ()
        return "\n".join(
            [
                f'[data]\npath = "{data}"\nchoice = "choice"\nperson = "id"\ntask = "task"\nalternative = "alt"',
                "[alternatives]",
                *(f"{j + 1} = {{}}" for j in range(self.alternatives)),
                f'[utility]\nall = "{self.utility.format(terms)}"',
                *(f'{j} = "asc{j}"' for j in with_constant),
                "[coefficients]",
                *(f"asc{j} = {{ start = {(j % 5 - 2) / 10} }}" for j in with_constant),
                *coefficients,
                *self.coefficients,
                f'[model]\nrule = "{self.rule}"\n{self.sections}',
                f"[simulate]\npersons = {self.persons}\ntasks = {self.tasks}\n[simulate.columns]",
                *(f'{name} = "{recipe}"' for name, recipe in columns.items()),
            ]
        )

    def write(self, folder: Path, seed: int = 1) -> tuple[Path, Path]:
        """Simulates the data. Returns the model file with the true values, and one without them to estimate."""
        folder.mkdir(parents=True, exist_ok=True)
        truth, model = folder / "truth.toml", folder / "model.toml"
        truth.write_text(self.toml("simulated.csv"))
        model.write_text(without_starts(truth.read_text()))
        electio("simulate", truth, "--seed", seed, "--out", folder)
        return truth, model

    @property
    def megabytes(self) -> float:
        """The size of the data as 8-byte numbers."""
        return self.persons * self.tasks * self.alternatives * (self.attributes + 4) * 8 / 2**20


def without_starts(text: str) -> str:
    """A model file in which `start`, the last key of each coefficient, is left out."""
    lines = (line.split("start =")[0].rstrip(", ") + " }" if "start =" in line else line for line in text.split("\n"))
    return "\n".join(lines)


def _distributed(name: str, location: str = "mean", spread: str = "sd", more: str = "") -> Workload:
    start = f"start = {{{{ {location} = {{mean}}, {spread} = {{spread}} }}}}"
    return Workload(distribution=f'distribution = "{name}", {more}{start}')


_CLASSES = "[[classes]]\n[[classes]]\n"
_BY_CLASS = ("b6 = { start = [-2, 0.5] }", "b7 = { start = [0.3, 1.5] }")
_TWO_MORE = {"x6": "normal(0, 1)", "x7": "normal(0, 1)"}
_POSITIVE = {"x5": "uniform(0.2, 5)"}

_ITEMS = {"green": {"a": 1.2, "b": -0.9, "c": 1.0}, "thrift": {"d": 0.8, "e": 1.1, "f": -1.3}}
_LOADINGS = [(item, latent, loading) for latent, own in _ITEMS.items() for item, loading in own.items()]
_LATENT = 'distribution = "normal", fixed = { mean = 0, sd = 1 }, covariates = ["old"], start = { old = 0.5 }'

HYBRID = Workload(
    persons=500,
    tasks=6,
    alternatives=3,
    attributes=4,
    random=2,
    utility="{} + g * green * (alt == 1) + h * thrift * x3",
    coefficients=(
        *(f"{latent} = {{ {_LATENT} }}" for latent in _ITEMS),
        "g = { start = 0.7 }",
        "h = { start = -0.4 }",
        *(f"l_{item} = {{ start = {loading} }}" for item, _, loading in _LOADINGS),
        *(f"{item}.threshold{k} = {{ start = {1.2 * k - 2.4:.1f} }}" for item, *_ in _LOADINGS for k in (1, 2, 3)),
    ),
    sections="\n".join(
        f'[outcomes.{item}]\nfamily = "ordered-logit"\nmean = "l_{item} * {latent}"\n'
        'levels = [1, 2, 3, 4]\nper = "person"'
        for item, latent, _ in _LOADINGS
    ),
    columns={"old": "bernoulli(0.5) per person"},
)
"""Two attitudes with three ordered items each, beside two random coefficients."""

WITHIN = Workload(
    persons=300,
    tasks=8,
    alternatives=3,
    attributes=4,
    utility="{} + w0 * x0 + w1 * x1",
    coefficients=tuple(
        f'w{k} = {{ distribution = "normal", per = "task", fixed = 0, start = {{ sd = 0.9 }} }}' for k in range(2)
    ),
)
"""Three coefficients that vary between people, two of which vary within them too."""

FEATURES = {
    "mixed logit": Workload(),
    "lognormal": _distributed("lognormal", "log_mean", "log_sd"),
    "uniform": _distributed("uniform", spread="spread"),
    "triangular": _distributed("triangular", spread="spread"),
    "censored normal": _distributed("censored-normal", more='sign = "positive", '),
    "truncated normal": Workload(
        distribution='distribution = "truncated-normal", sign = "positive", start = {{ mean = 1, sd = 0.8 }}'
    ),
    "correlation": Workload(sections='correlated = [["b0", "b1", "b2"]]'),
    "Box-Cox": Workload(
        attributes=5,
        utility="{} + b5 * boxcox(x5, power)",
        coefficients=("b5 = { start = -0.5 }", "power = { start = 0.5 }"),
        columns=_POSITIVE,
    ),
    "an income elasticity": Workload(
        attributes=5,
        utility="{} + b5 * x5 * (income / mean(income)) ^ e",
        coefficients=("b5 = { start = -0.5 }", "e = { start = -0.5 }"),
        columns=_POSITIVE | {"income": "uniform(10, 100) per person"},
    ),
    "a size term": Workload(
        attributes=5,
        utility="{} + b5 * log(x5 + exp(g) * x6)",
        coefficients=("b5 = { start = 0.7 }", "g = { start = 0.5 }"),
        columns=_POSITIVE | {"x6": "uniform(0.2, 5)"},
    ),
    "a distribution of one's own": Workload(
        attributes=5,
        random=2,
        utility="{} + x5 / (1 + exp(-b5))",
        coefficients=(f"b5 = {{ {NORMAL.format(mean=0.3, spread=1.5)} }}",),
        columns={"x5": "normal(0, 2)"},
    ),
    "a random power of the data": Workload(
        attributes=5,
        random=2,
        utility="{} + b5 * x5 ^ power",
        coefficients=("b5 = { start = -1 }", f"power = {{ {NORMAL.format(mean=0.5, spread=0.3)} }}"),
        columns=_POSITIVE,
    ),
    "a scale": Workload(
        coefficients=("s = { start = 1.5 }",),
        sections='scale = "1 - second + s * second"',
        columns={"second": "bernoulli(0.5) per person"},
    ),
    "willingness-to-pay space": Workload(
        attributes=5,
        utility="scale * ({} - x5)",
        coefficients=('scale = { distribution = "lognormal", start = { log_mean = 0, log_sd = 0.4 } }',),
        random=2,
        columns=_POSITIVE,
    ),
    "nests": Workload(coefficients=("pair.lambda = { start = 0.6 }",), sections='[nests]\npair = ["1", "2"]'),
    "cross-nesting": Workload(
        coefficients=("a.lambda = { start = 0.6 }", "b.lambda = { start = 0.4 }", '"a.2" = { start = 0.5 }'),
        sections='[nests]\na = ["1", "2"]\nb = ["2", "3"]',
    ),
    "two mixed classes": Workload(
        attributes=4, utility="{} + b6 * x6 + b7 * x7", coefficients=_BY_CLASS, sections=_CLASSES, columns=_TWO_MORE
    ),
    "RRM": Workload(rule="rrm"),
    "μ-RRM": Workload(rule="mu-rrm", coefficients=("mu = { start = 0.5 }",)),
    "P-RRM": Workload(rule="p-rrm"),
    "G-RRM": Workload(rule="g-rrm", coefficients=("gamma = { start = 0.6 }",)),
}
"""Each differs in one way from the first, a panel mixed logit with three of six coefficients normal."""
