"""`python app.py` serves the dashboard, and `gunicorn app:server` hosts it."""

from components.factory import create_app
from components.server.serving import serve

app = create_app()
server = app.server

if __name__ == "__main__":
    serve(app)
