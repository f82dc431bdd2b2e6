"""Staff who have signed in. A restart signs everyone out."""

import secrets
import time
from typing import NamedTuple

LIFETIME = 12 * 3600


class Session(NamedTuple):
    cookie: str
    """Lets a browser read. Every port of a host is sent it, so it must not be enough to write."""
    key: str
    """Lets it write. The browser keeps it where only pages of this very origin can get it."""
    ends: float


class Sessions:
    def __init__(self) -> None:
        self._by_cookie: dict[str, Session] = {}

    def begin(self) -> Session:
        for cookie in list(self._by_cookie):
            if not self.find(cookie):
                self.end(cookie)
        session = Session(secrets.token_urlsafe(), secrets.token_urlsafe(), time.time() + LIFETIME)
        self._by_cookie[session.cookie] = session
        return session

    def find(self, cookie: str) -> Session | None:
        session = self._by_cookie.get(cookie)
        return session if session and time.time() < session.ends else None

    def end(self, cookie: str) -> None:
        self._by_cookie.pop(cookie, None)
