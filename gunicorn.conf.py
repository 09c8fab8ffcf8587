"""Gunicorn reads this when it starts in this folder. Options on its command line take priority."""

# The default worker answers one request at a time, and is killed if that takes 30 seconds.
worker_class = "gthread"
threads = 32
# With threads, this limits only how long Alto may take to start, as from a slow network disk.
timeout = 120
