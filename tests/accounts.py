"""Signing in over HTTP, with Flask's test client or a `requests.Session`."""

import secrets

OWN_PASSWORD = "a phrase of my own"


def create_account(http, name=None, password=OWN_PASSWORD, url="/", **request):
    fields = {"name": name or f"Member {secrets.token_hex(4)}", "password": password}
    return http.post(f"{url}join", data=fields | {"again": password}, **request)


def join(http, lab_password, name=None, url="/"):
    """Give the lab password, and create an account."""
    assert http.post(f"{url}sign-in", data={"password": lab_password}).status_code < 400
    assert create_account(http, name, url=url).status_code < 400
    return http
