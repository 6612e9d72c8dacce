//! The largest inputs accepted. Each is well above real use, and turns a hang or a crash into a refusal.

use crate::error::{Error, Result};

/// A limit on one quantity.
#[derive(Clone, Copy, Debug)]
pub struct Limit {
    /// The largest value accepted.
    pub max: usize,
    what: &'static str,
    remedy: &'static str,
}

impl Limit {
    /// Refuses a `count` above the limit.
    pub fn check(&self, count: usize) -> Result<()> {
        if count <= self.max {
            return Ok(());
        }
        Err(Error::input(format!("too many {}: the limit is {}", self.what, self.max)).with_help(self.remedy))
    }
}

/// The size of a model or search file.
pub const FILE_BYTES: Limit =
    Limit { max: 4 << 20, what: "bytes in a model file", remedy: "give the TOML file here, not the data" };

/// The groups that a column divides people into.
pub const GROUPS: Limit = Limit {
    max: 100,
    what: "groups",
    remedy: "name a column of categories, or an expression such as \"age >= 50\"",
};

/// The products of a simulated market, and the values of a sweep.
pub const PRODUCTS: Limit = Limit {
    max: 1000,
    what: "products or values to simulate",
    remedy: "give a row for each product; a file of tasks goes to --data",
};

/// The length of one expression.
pub const EXPRESSION_BYTES: Limit = Limit {
    max: 200_000,
    what: "bytes in one expression",
    remedy: "move parts of it to [variables], or compute them in the data",
};

/// How deeply operations and variables may nest. The terms of a sum count as one level.
pub const EXPRESSION_DEPTH: Limit = Limit {
    max: 200,
    what: "levels of nesting in one expression",
    remedy: "write a chain of `or` as `x in [...]`, or compute a part in the data",
};

/// The size of the expressions once their variables are written out and their brackets multiplied out.
pub const EXPANDED_SIZE: Limit = Limit {
    max: 2_000_000,
    what: "operations in the expressions when they are written out in full",
    remedy: "multiply fewer sums with each other, or compute a part in the data",
};

/// The distinct products of coefficients in the utilities.
pub const TERMS: Limit =
    Limit { max: 5_000, what: "terms in the utilities", remedy: "multiply fewer sums with each other" };

/// The parameters of a model.
pub const PARAMETERS: Limit =
    Limit { max: 2_000, what: "parameters", remedy: "use fewer coefficients, categories or classes" };

/// The random coefficients of a class.
pub const RANDOM_COEFFICIENTS: Limit =
    Limit { max: 64, what: "random coefficients", remedy: "remove the `distribution` of some" };

/// The coefficients inside one function. Its second derivatives grow with their square.
pub const FUNCTION_COEFFICIENTS: Limit =
    Limit { max: 40, what: "coefficients inside one function", remedy: "fix some, or move them out of it" };

/// The levels of an ordered answer.
pub const ANSWER_LEVELS: Limit =
    Limit { max: 50, what: "levels of an ordered answer", remedy: "merge some, or use family = \"normal\"" };

/// The nests.
pub const NESTS: Limit = Limit { max: 500, what: "nests", remedy: "merge some" };

/// The latent classes.
pub const CLASSES: Limit = Limit { max: 64, what: "latent classes", remedy: "use fewer [[classes]]" };

/// The alternatives.
pub const ALTERNATIVES: Limit = Limit {
    max: 10_000,
    what: "alternatives",
    remedy: "check `task` and `alternative` under [data], or sample the alternatives",
};

/// The draws for each person.
pub const DRAWS: Limit = Limit { max: 65_536, what: "draws", remedy: "lower `count` under [draws]" };

/// The comparisons that regret makes in one task: pairs of available alternatives times attributes.
pub const REGRET_COMPARISONS: Limit = Limit {
    max: 4_000_000,
    what: "regret comparisons in one task",
    remedy: "offer fewer alternatives, or use `rule = \"rum\"`",
};

/// The starts of one fit.
pub const STARTS: Limit = Limit { max: 100_000, what: "starts", remedy: "ask for fewer" };

/// The cells of a simulated table.
pub const SIMULATED_CELLS: Limit = Limit {
    max: 500_000_000,
    what: "simulated cells",
    remedy: "lower `persons` or `tasks` under [simulate]",
};

/// The rows of a table.
pub const ROWS: Limit =
    Limit { max: u32::MAX as usize, what: "rows of data", remedy: "estimate on a sample of the people" };

/// The tasks times the alternatives of a joined table.
pub const JOINED_ROWS: Limit = Limit {
    max: u32::MAX as usize - 1,
    what: "pairs of a task and an alternative",
    remedy: "estimate on a file with fewer tasks",
};

/// The memory of the packed data: at most 8 bytes for each term, task and available alternative.
pub const DESIGN_GIB: Limit = Limit {
    max: 16,
    what: "GiB of memory needed for the model's data",
    remedy: "use fewer terms, or select a sample of the people with `keep`",
};

/// Refuses to hold more 8-byte `values` than [`DESIGN_GIB`] allows.
pub(crate) fn check_memory(values: usize) -> Result<()> {
    DESIGN_GIB.check(values.div_ceil(1 << 27))
}
