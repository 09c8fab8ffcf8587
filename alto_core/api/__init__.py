"""Public functions that join several layers, such as those that take any kind of table."""
