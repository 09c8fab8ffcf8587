"""Topic alignment: the weights between models' topics, their display order, paths and scores."""
