"""Every tuned constant of the evidence, the model and the doubts, each with its reason.

Code reads them as `tuning.NAME`, so that `benchmarks/ablation.py` can change one at a time. A nat
is the unit of a natural logarithm of likelihood.
"""

# --- Evidence ---

# What has learnt from a row's label never scores that row, so the rows are dealt into folds.
FOLDS = 5
# Rows that are enough to fit a small model, and enough for each column of a wide table.
ENOUGH_ROWS, ROWS_PER_COLUMN = 10_000, 100
# Above this many coordinates a table is wide: the densities keep this many directions of it, each
# hierarchy costs more, and the linear source joins in.
WIDE = 48
# The most relevant coordinates that a dense model reads. Its cost grows with their cube.
MAX_INPUTS = 512
# Hierarchies × rows to spend. A small table needs many hierarchies, and can afford them.
EFFORT, MIN_HIERARCHIES, MAX_HIERARCHIES = 1_000_000, 3, 48
# The folds are dealt anew after this many hierarchies, so that no one deal decides a row's fate.
HIERARCHIES_PER_DEAL = 12
# A coordinate that beats chance by this many deviations is fully relevant: the question is whether
# it matters, not how much it does alone.
SURELY_RELEVANT = 6
# No coordinate is silenced outright: a labeller may have been misled by it.
RELEVANCE_FLOOR = 0.02
# Clusters of σ, σ² and σ³ rows. Coarser layers add nothing.
LAYERS = 3
# The pooled covariance is shrunk toward a sphere, and each class's toward the pooled one, as if by
# this many rows for each direction.
SHRINKING_ROWS = 0.4
# No share falls below this much of its prior: for a probability, and for a mere regression.
FLOOR, REGRESSION_FLOOR = 0.001, 0.1
# The ridge penalty, for rows of unit length, and the steps of conjugate gradients that fit it.
RIDGE, RIDGE_STEPS = 10.0, 8
# Text has so many features that its models keep gaining from more rows.
TEXT_ROWS = 50_000
# Naive Bayes adds this much to each word's weight in the average class.
SMOOTHING = 0.3

# --- Model ---

# A smaller class is often a typing slip. Against its tiny prior, it would claim its neighbours.
MIN_CLASS_ROWS = 3
# Few rows favour some channels by luck. These are the prior's standard deviations for the exponents
# within a source, the sources' totals, and each class's bias.
CHANNEL_SPREAD, SOURCE_SPREAD, BIAS_SPREAD = 0.35, 0.6, 0.7
# The second fit starts with exponents that add up to this, where the first starts with 1.
SHARP_START = 6
# The likelihood can hardly tell noise from overlap, so the prior adds this many errors.
IMAGINARY_ERRORS = 3.6
# The standard deviation of the log of one pair of classes' noise against the common level.
PAIR_SPREAD = 3.0
# Overlap looks like noise from one class to another, and no number of rows fits overlap exactly. So
# such noise also costs this many nats, times its odds and the root of the class's rows.
PAIR_COST = 0.5
# The nats by which the surroundings must beat the class priors to be even odds. Shuffled labels
# seldom come near it. One class needs fewer, since no exponent was fitted to it alone.
TABLE_BAR, CLASS_BAR = 10.0, 2.0
# The nats by which noise must beat no noise, for a class of average size that overlaps the others.
NOISE_BAR = 4.0
# How people err: the weights of the model's log posterior, the log share, the log prior and the
# given label.
JUDGED_WEIGHTS = (0.2, 0.7, -0.5, 0.1)
# How far checked rows may move those logs' weights, the labels' weights, and a region's.
TERM_SPREAD, LABEL_SPREAD, REGION_SPREAD = 0.25, 0.7, 1.8
# If the model was about right, they may move them this share as far.
TRUSTING = 0.15
# A labeller may be misled by a column that says little about the labels, so regions weigh columns
# by only this power of their relevance.
REGION_RELEVANCE = 0.25
# The most weights for regions, and for pairs of classes. Newton's method costs their cube.
MAX_WEIGHTS = 480
# The interval is this much wider than Laplace's approximation, which is only that.
WIDENING = 1.1

# --- Doubts and checks ---

# A class's cores are the rows that look most like it, these shares of its size in number.
INNER_CORE, OUTER_CORE = 0.25, 0.5
# The rate means little if the cores are this impure, and this many times more so than it says.
MIN_IMPURITY, MAX_IMPURITY_OVER_RATE = 0.08, 2.5
# Near copies: with this share of dissenters in the cores, their nearest neighbours agree with them
# this much more than chance. Among few dissenters the sign must be strong, since a class's ragged
# edge gives a faint one too. Either sign must reach so many standard errors.
NEAR_COPY_SIGNS, NEAR_COPY_ERRORS = ((0.02, 0.33), (0.15, 0.03)), 3
# A column or a model vouches for wrong labels if this much more noise is found without it.
HIDDEN_NOISE = 0.02
# Probabilities that miss more labels than this cannot have been fitted to them.
MOST_MISSED_IN_SAMPLE = 0.03
# A row is unfamiliar if it is this much further from the reference than nearly all of the
# reference's own rows are from their nearest different row.
UNFAMILIAR_MARGIN, NEARLY_ALL = 1.5, 0.99
# A fair sample has this many rows. It speaks for a class, or a half of the table, with this many.
MIN_CHECKED, MIN_CHECKED_IN_PART = 20, 4
# Even the plainest row is drawn for checking now and then: a systematic mistake looks plain.
LEAST_DRAW_WEIGHT = 0.05
