"""The tuned constants that serve every kind of target, each with its reason.

Those of one kind are in its folder, in `constants.py`.

Code reads them as `tuning.NAME`, so that `benchmarks/ablation.py` can change one at a time. A nat
is the unit of a natural logarithm of likelihood.
"""

# --- Evidence ---

# Predictions are out-of-fold: a model that was trained on a row's label never scores that row.
FOLDS = 5
# Rows that are enough to fit a small model, and enough for each column of a wide table.
ENOUGH_ROWS, ROWS_PER_COLUMN = 10_000, 100
# Above this many coordinates a table is wide: the densities keep this many directions of it, each
# hierarchy costs more, and the linear source joins in.
WIDE = 48
# The most relevant coordinates that a dense model reads. Its cost grows with their cube.
MAX_INPUTS = 512
# Beyond that, distances come from this many coordinates, and as many random sums of the others.
SKETCH = 128
# Of more coordinates, only those whose means or spreads differ most between the classes are tested.
MAX_TESTED = 2_000
# Hierarchies × rows to spend. A small table needs many hierarchies, and can afford them.
EFFORT, MIN_HIERARCHIES, MAX_HIERARCHIES = 1_000_000, 3, 24
# The folds are reassigned after this many hierarchies, so that no score rests on a single split.
HIERARCHIES_PER_REPEAT = 12
# A coordinate that beats chance by this many deviations is fully relevant: the question is whether
# it matters, not how much it does alone.
SURELY_RELEVANT = 6
# No coordinate gets a weight of zero: a labeller may have been misled by it.
RELEVANCE_FLOOR = 0.02
# Clusters of σ, σ² and σ³ rows. Coarser layers add nothing.
LAYERS = 3
# The pooled covariance is shrunk toward a sphere, and each class's toward the pooled one, as if by
# this many rows for each direction.
SHRINKING_ROWS = 0.4
# No predicted class share falls below this much of its prior: from a classifier, from a regression.
FLOOR, REGRESSION_FLOOR = 0.001, 0.1
# The ridge penalty, for rows of unit length, and the steps of conjugate gradients that fit it.
RIDGE, RIDGE_STEPS = 10.0, 4
# Models of text, and boosted trees, keep gaining from more rows, up to about this many.
MOST_ROWS = 50_000
# Naive Bayes adds this much to each word's weight in the average class.
SMOOTHING = 0.3

# --- Model ---

# A smaller class is often a typo. Divided by its tiny prior, any share of it would look decisive.
MIN_CLASS_ROWS = 3
# Few rows favour some channels by luck. These are the prior's standard deviations for the exponents
# within a source, the sources' totals, and each class's bias.
CHANNEL_SPREAD, SOURCE_SPREAD, BIAS_SPREAD = 0.35, 0.6, 0.7
# The second fit starts with exponents that add up to this, where the first starts with 1.
SHARP_START = 6
# The likelihood can hardly tell noise from overlap, so the prior adds this pseudo-count of errors.
PSEUDO_ERRORS = 3.6
# The standard deviation of the log of one pair of classes' noise against the common level.
PAIR_SPREAD = 3.0
# Overlap looks like noise from one class to another, and no number of rows fits overlap exactly. So
# such noise also costs this many nats, times its odds and the root of the class's rows.
PAIR_COST = 0.5
# The log Bayes factor of the out-of-fold predictions over the class priors at which the features
# are as likely informative as not. Shuffled labels seldom come near it. One class needs less than
# the table, since no exponent was fitted to it alone.
TABLE_THRESHOLD, CLASS_THRESHOLD = 10.0, 2.0
# The nats by which noise must beat no noise, for each extra parameter, times the overlap. With many
# classes most pairs are never confused, so at most this many parameters count for each error.
PARAMETER_THRESHOLD, PARAMETERS_PER_ERROR = 1.2, 3
# That threshold rises by this many nats for each unit of overlap above this much, and falls below.
OVERLAP_THRESHOLD, SLIGHT_OVERLAP = 70.0, 0.075
# Scaling draws a column's outliers in, so its tails were about this much longer.
TAIL_STRETCH = 1.25
# How people err: the weights of the model's log posterior, the log share, the log prior and the
# given label.
JUDGED_WEIGHTS = (0.2, 0.7, -0.5, 0.1)
# How far checked rows may move those logs' weights, and the labels' weights.
TERM_SPREAD, LABEL_SPREAD = 0.25, 0.7
# The same for a region's weights: people's errors follow the features a little, or closely.
REGION_SPREADS = (0.7, 3.0)
# Under the hypothesis that the model is about right, checked rows may move each weight this far.
TRUSTING = 0.5
# A labeller may be misled by a column that says little about the labels, so regions weigh columns
# by only this power of their relevance.
REGION_RELEVANCE = 0.25
# The most weights for regions, and for pairs of classes. Newton's method costs their cube.
MAX_WEIGHTS = 480
# A reviewer is either careful, or wrong this often. These are the prior odds of the second.
REVIEWER_ERROR_RATE, REVIEWER_ERROR_ODDS = 0.2, 0.25
# Intervals are this much wider than Laplace's approximation, which is only that.
WIDENING = 1.2
# How far checked rows may move the log odds of a class that a model predicts.
HINT_SPREAD = 0.5
# The calibration has already seen those rows, so it is too sure of them. Its log odds count for
# this much.
HINT_TEMPERING = 0.5

# --- The range, diagnostics and checked rows ---

# Overlap has tails that look like noise. So the low end leaves out this part of the disagreement
# that noise does not explain, and this share of all the rows.
OVERLAP_TAILS, RARE_OUTLIERS = 0.25, 0.005
# Overlap shows in full while noise leaves the labels this share of what they would say without it.
CLEAR_SIGNAL = 0.6
# With this many rows in each class, half of an overlap shows.
BORDER_ROWS = 20
# Rows are of one kind if they agree in the coordinates with this much relevance, and in the terms
# with this share of the best term's evidence.
TELLING = 0.05
# A range is narrow if it ends within this much of the rate, or at twice the rate.
NARROW = 0.05
# A label is contradicted if at most this share of its neighbourhood agrees with it.
CONTRADICTED = 0.2
# A class's core is the rows that look most like it, this share of its size in number.
CORE = 0.5
# Signs of near copies, as pairs: the share of rows in the cores that have another label, and how
# much more than chance their nearest neighbours agree with them. Among few such rows the excess
# must be large, since a ragged class border gives a small one. It must reach so many standard
# errors too.
NEAR_COPY_SIGNS, NEAR_COPY_ERRORS = ((0.02, 0.33), (0.15, 0.03)), 3
# A near copy lies at most this share of the distance to the thirtieth neighbour away.
NEAR_COPY_DISTANCE = 0.72
# A column of few values may repeat the label from this correlation with one class up, as one of
# several raters does. Under that, it says so little of the label that it may name who gave it.
LABEL_LIKE = 0.3
# A column or a model leaks the labels if this much more noise is found without it, and
# twice as much. So many rows are enough to see that.
HIDDEN_NOISE, REFIT_ROWS = 0.02, 2_000
# Columns, and probabilities, that miss more labels than this were not simply made from them.
MOST_MISSED_BY_COLUMNS, MOST_MISSED_IN_SAMPLE = 0.015, 0.03
# A row is unfamiliar if it is this much further from the reference than nearly all of the
# reference's own rows are from their nearest different row.
UNFAMILIAR_MARGIN, NEARLY_ALL = 1.5, 0.99
# A near copy of a reference row differs by at most this share of a column's spread, on average.
# Chance may put a row of an honest batch so near with at most this probability.
NEAR_REPEAT, NEAR_REPEAT_CHANCE = 0.01, 0.01
# A fair sample has this many rows. It speaks for a class with this many.
MIN_CHECKED, MIN_CHECKED_IN_CLASS = 20, 4
# A reviewer who answers less of a list than this is choosing the rows. One who overturns more of
# the labels than this has left out the right ones, or has misread the question.
LEAST_ANSWERED, MOST_OVERTURNED = 0.8, 0.75
# Rows of unknown origin are no fair sample if a random draw would be so lopsided less often.
UNFAIR_P_VALUE = 0.003
# Every row has some chance to be drawn for checking, since a systematic mistake looks unsuspicious.
LEAST_DRAW_WEIGHT = 0.05
# After the rows that make a fair sample, one row in so many is one on which models disagree.
CONTESTED_EVERY = 3

# --- Boosted trees ---

# The trees, their depth and the learning rate: for a number, and for the size of its residual.
TREES, SPREAD_TREES = (200, 5, 0.1), (40, 3, 0.1)
# The same for a class: to choose its columns, to test whether boosting helps, and for the evidence.
SCOUTING_TREES, TRIAL_TREES, CLASS_TREES = (150, 4, 0.1), (120, 6, 0.06), (300, 7, 0.05)
# So many columns are chosen, for each of so many of the commonest classes.
BOOSTED_COLUMNS, BOOSTED_CLASSES = 8, 10
# From so many rows, the trees join in if they explain this share of what the others leave open.
BOOSTING_ROWS, BOOSTING_GAIN = 2_000, 0.01

# --- Rare but true ---

# A subgroup is a pattern if this share of its rows is suspect, and so many times the usual share.
PATTERN_SHARE, PATTERN_LIFT = 0.15, 3
# It must beat chance by this many nats, beyond those for the number of subgroups that were tried.
PATTERN_THRESHOLD = 3.0
# A larger part of the rows is no exception to the others.
LARGEST_PATTERN = 0.25
# A class is rare if it has at most this share of the other classes' rows together, and at most
# half the rows of the class that its suspects look like.
RARE_CLASS = 0.25
# The other errors support a noise rate if they occur at this share of that rate.
BORNE_OUT = 1 / 3
# Checked rows decide a whole subgroup once "right" or "wrong" leads by so many answers.
SETTLING_CHECKS = 3

# --- Grades ---

# Grades that overlap no more than this are apart, so that even one step is an error.
GRADES_APART = 0.1
# A step to a near grade has this much of the prior odds of a far jump.
NEAR_GRADES = 0.1
# Overlap spreads a grade by about this share of all the grades, and by at most this share.
GRADE_BLUR, WIDEST_BLUR = 0.15, 1

# --- A batch beside its reference ---

# Up to this share of a batch may be odd or unscored: half of the 20% at which the gate must fail.
FEW_ROWS = 0.1
# A range or a level differs if its odds have grown this much. A shift of 0.7 deviations does that.
DIFFERING_ODDS = 4
# Rows of each table that are enough to see such a difference.
COMPARED_ROWS = 3_000
# Chance gives a surprise of this many nats about three times in a thousand.
CHANCE_THRESHOLD = 3.8
# The rows must rule out this much more noise than is claimed, by so many standard errors.
UNNOTICED, SURE_ERRORS = 0.15, 2.33

# --- Decision ---

# A wrong removal loses a row, but a wrong new label adds an error. So it must be this sure.
SURE_TO_RELABEL = 0.6
# Up to this size, a class that lies beside a larger one looks just like mislabelled rows of it.
SMALL_CLASS = 80
# Out-of-fold probabilities make up at most this share of a soft label, and half at so many rows.
SOFTENING, SOFTENING_ROWS = 0.6, 4_000
# They carry the labellers' bias. After calibration on checked rows, they count only this much.
SOFTENING_AFTER_CHECKS = 0.35
# A class under this probability gets no copy of a row.
LEAST_SOFT_WEIGHT = 0.02
