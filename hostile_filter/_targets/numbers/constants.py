"""The tuned constants of numbers. `benchmarks/kind_ablation.py` shows what each one earns."""

# Numbers are cut into this many ranges, for all that counts classes.
RANGES = 5
# Skewed values go on a logarithmic scale from this skew of their quantiles up.
SKEWED = 0.08
# The spread of a row follows its predicted miss by the best of these powers. The last makes up for
# the trees, which understate how far the loosest rows differ from the rest.
SPREAD_POWERS = (0, 0.5, 1, 1.1)
# Nothing is known beyond the other rows, so the spread grows this fast with the distance from them.
OUTSIDE = 1.5
# The degrees of freedom that a right value's miss may have.
DEGREES = (3, 5, 9, 30)
# The nats by which swapped values must beat the long tails of right ones.
SWAP_THRESHOLD = 5.5
# They also cost this many nats, times their share, the root of the rows and the squared spread.
SWAP_COST = 3
# Between these shares of the rows, a type of error is common enough to be a mode of right values.
# A lone kind counts only this much of its share, and a factor of 100 or more only this much.
MODE_SHARES, LONE_MODE, FAR_MODE = (0.03, 0.045), 0.4, 0.125
# Such errors, and swaps, are a mode with this probability. It falls to 0 as the noise rate of the
# ranges rises between these multiples of their share.
MODE_PROBABILITY, RANGES_AGREE = 0.8, (0.2, 0.4)
# A long upper tail has one of these lengths, in deviations.
TAILS = (0.7, 1.7)
# It grows out of the bulk, and so holds at least this share of the rows. Fewer are a mode apart.
LEAST_TAIL = 0.08
# Beside such a tail, a factor of ten must gain this many nats for each error that it claims.
TENFOLD_COST = 0.4
# A placeholder's density. It is finite, or every true 0 or 999 would be one.
PLACEHOLDER_HEIGHT = 4
# A value that this share of the rows has may be true, however odd it looks.
MANY_ALIKE = 0.05
# The most error probability that a value gets just for being a little off.
LITTLE_OFF = 0.03
# Toward the high end of the range, values disagree if they are this many deviations apart.
DISPUTED_SPREAD = 0.5
