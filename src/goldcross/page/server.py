"""Serve the labelling page to this machine alone, and only to those who have its token."""

import errno
import html
import logging
import secrets
import sys
import tempfile
import threading
import webbrowser
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

from flask import Flask, Response, abort, request
from pydantic import BaseModel, ValidationError
from threadpoolctl import threadpool_limits
from waitress import create_server
from werkzeug.exceptions import HTTPException

from goldcross.base.errors import StudyError
from goldcross.base.fingerprints import fingerprint
from goldcross.base.records import plain
from goldcross.data.answer_words import Said, Special
from goldcross.loop.score import MORE_LABELS
from goldcross.loop.session import Session
from goldcross.loop.study import clean_name
from goldcross.page.document import page_text
from goldcross.page.pictures import page_picture

_LOOPBACK = "127.0.0.1"
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",  # The page states the rest itself.
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class _Answer(BaseModel):
    id: str
    said: list[str] | Literal["unsure", "undo"]


def create_app(session: Session, token: str) -> Flask:
    app, study = Flask(__name__, static_folder=None), session.study
    # Checking the host stops a web site that points its own name at this machine.
    app.config.update(TRUSTED_HOSTS=[_LOOPBACK, "localhost"], MAX_CONTENT_LENGTH=10**5)
    page = page_text(
        study, "server.js", {"review": session.queue.is_review, "moreLabels": MORE_LABELS}
    )
    images: dict[str, str] = {}  # By id. The page gets no file name, which may give a label away.

    def id_of(image: str) -> str:
        images[own := fingerprint(token, image)] = image
        return own

    def who() -> str:
        return clean_name(request.args.get("who", ""))

    def image_of(own: str) -> str:
        if own not in images:
            abort(404, "That image is not part of this sitting. Reload the page.")
        return images[own]

    @app.before_request
    def admit() -> None:
        # The token is never a cookie, which browsers would send to every port of this machine.
        given = request.args.get("token") if request.path == "/" else request.headers.get("X-Token")
        if not secrets.compare_digest((given or "").encode(), token.encode()):
            abort(403, "Open the link that `goldcross label` has printed. It is new each time.")
        if request.origin not in (None, f"http://{request.host}"):
            abort(403, "Only the labelling page may ask this.")

    @app.after_request
    def protect(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    @app.errorhandler(HTTPException)
    def refusal(error: HTTPException) -> Response:
        return Response(error.description, error.code, mimetype="text/plain")

    @app.errorhandler(StudyError)
    def mistake(error: StudyError) -> Response:
        return Response(str(error), 409, mimetype="text/plain")

    @app.get("/")
    def index() -> str:
        return page

    @app.get("/view")
    def view() -> Any:
        found = session.view(who())
        ids = {
            "upcoming": list(map(id_of, found.upcoming)),
            "last": found.last and id_of(found.last),
        }
        return plain(found) | ids

    @app.get("/answers")
    def answers() -> Any:
        return [
            {"id": id_of(image), "said": said.value if isinstance(said, Special) else sorted(said)}
            for image, said in session.answers_of(who()).items()
        ]

    @app.post("/answers")
    def answer() -> Any:
        try:
            given = _Answer.model_validate(request.get_json())
        except ValidationError:
            abort(400, "An answer has an `id`, and what was `said`.")
        said: Said = Special(given.said) if isinstance(given.said, str) else frozenset(given.said)
        if isinstance(said, frozenset) and not said <= set(study.dataset.classes):
            abort(400, "That is no class of this study. Reload the page.")
        session.answer(who(), image_of(given.id), said)
        return view()

    @app.get("/pictures/<own>")
    def picture(own: str) -> Any:
        return page_picture(study.content(image_of(own)), study.dataset.scales)

    return app


@contextmanager
def opened_page(session: Session, port: int, *, browser: bool) -> Iterator[Callable[[], None]]:
    """Print the page's link, and yield a function that serves until Ctrl-C.

    The port 0 takes any that is free.
    """
    token = secrets.token_urlsafe(24)
    try:
        server: Any = create_server(create_app(session, token), host=_LOOPBACK, port=port)
    except OSError as error:
        cause = "is in use" if error.errno == errno.EADDRINUSE else f"is refused ({error.strerror})"
        raise StudyError(f"The port {port} {cause}. Choose another with --port.") from error
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    # A key press must not wait for the fit in the background, nor for a free core.
    threadpool_limits(1)
    sys.setswitchinterval(0.0005)
    url = f"http://{_LOOPBACK}:{server.effective_port}/?token={token}"
    print(f"Label at {url}", flush=True)
    print(
        f"Each answer is saved at once in {session.study.answers.path}. Ctrl-C stops.", flush=True
    )
    with tempfile.TemporaryDirectory() as folder:
        if browser:
            # Other users can read a command line, so the browser gets the token in a private file.
            link = Path(folder, "open.html")
            link.write_text(f'<meta http-equiv="refresh" content="0; url={html.escape(url)}">')
            threading.Thread(target=webbrowser.open, args=[link.as_uri()], daemon=True).start()
        yield server.run
