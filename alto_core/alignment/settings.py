"""The choices that alignment offers. `alto --help` reads this, so it imports nothing."""

METHODS = ("product", "transport", "exact")

# The default of the R package alto, for a cost that runs from 1 to 4.
REGULARIZATION = 0.1
# Below this, rounding in the cost would outweigh the entropy term.
MIN_REGULARIZATION = 1e-9
# The least similarity at which references explain a topic.
THRESHOLD = 0.85
