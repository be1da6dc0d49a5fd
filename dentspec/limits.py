"""Limits on size and nesting. Each is far above real use; past one, dentspec refuses before doing the work."""

MAX_SPEC_CHARACTERS = 100_000  # in a spec and all that it includes
MAX_BRACKET_DEPTH = 40  # brackets inside brackets in a spec
MAX_EXPRESSION_DEPTH = 350  # operators above one operand; passes recurse, at two of Python's 1,000 frames for each
MAX_INCLUDE_DEPTH = 20  # files in one chain of includes
MAX_INCLUDED_FILES = 100  # files that one spec includes in all

MAX_CHAINS = 256  # each holds a whole copy of the model
MAX_SWEEPS = 1_000_000_000  # of warm-up or of draws, per chain; JAGS counts them in 32 bits
MAX_ESS = 10_000_000  # the draws that give it must fit in memory
MAX_KEPT_VALUES = 500_000_000  # draws times chains times parameters: 4 GB
MAX_GRAPH_BYTES = 32_000_000_000  # that an engine is estimated to need, for all its chains
MAX_REPLICATES = 1_000_000  # of a simulation study, over all its scenarios
MAX_ROWS = 20_000_000  # in a table, as read and after `stack` and `count`
MAX_UNPACKED_BYTES = 1_000_000_000  # in a data file, once unpacked
MAX_MAGNITUDE = 1e100  # of a number in a table; sums of squares of larger ones overflow
MAX_PLACEHOLDERS = 4  # in one `stack` pattern

MAX_CELLS = 2_000  # coefficients of one factor or interaction
MAX_TERMS = 250  # terms of one formula, once `*` is expanded
MAX_HELD_VALUES = 500_000_000  # rows times `let` lines, and rows times the terms of all formulas: 4 GB
MAX_CHAIN_OF_LINES = 40  # variables, or params, of which each depends on the next; binding them recurses
MAX_OPENED_PARTS = 200  # names and operators in the `let` lines between an unknown value and a term that uses it
MAX_CORRELATED = 20  # group effects that share one correlation matrix
MAX_STATES = 1_024  # joint states of the discrete unknowns that are summed out together
MAX_CATEGORIES = 50  # of a categorical outcome
MAX_EDGES = 20_000_000  # of a neighbor graph
MAX_ATOMS = 200  # of a Dirichlet process
MAX_SHEET_CELLS = 50_000_000  # from the first to the last used cell of a worksheet
MAX_PORTS = 3  # sites of a block that face the next one, in the exact autologistic likelihood; teeth have 1 or 2
MAX_BLOCK = 10  # sites of one block of that likelihood, whose 2^10 states are enumerated
MAX_PREDICTED_POINTS = 20_000_000  # distinct rows to predict for, times the points that each is averaged over
MAX_INTEGRATED = 300  # unknowns of one unit that LOO must integrate out together
