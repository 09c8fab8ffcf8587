"""Alto's user interfaces: the dashboard and the command line."""
