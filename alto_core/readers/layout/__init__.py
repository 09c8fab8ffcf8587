"""Where the counts are in a grid of cells, and what stands beside them."""
