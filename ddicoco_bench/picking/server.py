"""The labelling page's server. It shows patients' photographs, so it answers only its own page."""

import io
import re
import secrets
import threading
from collections.abc import Callable
from typing import Any

import waitress
from filelock import FileLock, Timeout
from flask import Flask, Response, abort, request

from ddicoco_bench.errors import InputError
from ddicoco_bench.files.images import StoredFile
from ddicoco_bench.picking.claims import Claim
from ddicoco_bench.picking.session import Outdated, Session
from ddicoco_bench.picking.store import PointsStore

HOST = "127.0.0.1"
CHECK_SECONDS = 2  # A longer check for replaced photographs goes on while the page is in use.
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    "img-src data:; frame-ancestors 'none'; form-action 'none'; base-uri 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def serve(
    files: dict[str, StoredFile], claim: Claim, labeller: str, port: int, announce: Callable[[str], None]
) -> None:
    """Run until interrupted. `announce` gets the page's address, before any point can be saved."""
    out = claim.points
    out.parent.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(out.with_name(f".{out.name}.lock"), timeout=0):
            session = Session(files, PointsStore(out, labeller), claim.namesakes)
            checking = threading.Thread(target=session.check_photographs, daemon=True)
            checking.start()
            checking.join(CHECK_SECONDS)
            # Other accounts on this machine can reach loopback too, but cannot guess the address.
            secret = secrets.token_urlsafe(16)
            server = _listen(create_app(session, secret), port)
            announce(f"http://{HOST}:{server.effective_port}/{secret}/")
            server.run()
    except Timeout as error:
        raise InputError(
            f"Another `label` command is writing {out}. Stop it, or give another --out."
        ) from error


def _listen(app: Flask, port: int) -> Any:
    try:
        return waitress.create_server(app, host=HOST, port=port, max_request_body_size=4096)
    except OSError as error:
        raise InputError(
            f"Port {port} is in use, or not allowed. Give another --port, or none for any free one."
        ) from error


def create_app(session: Session, secret: str) -> Flask:
    app = Flask(__name__, static_url_path=f"/{secret}/static")

    @app.before_request
    def refuse_strangers() -> None:
        # A foreign host name is DNS rebinding; a foreign origin is another site's page.
        own = f"http://{request.host}"
        origin = request.headers.get("Origin", own if request.method == "GET" else None)
        if not re.fullmatch(r"(127\.0\.0\.1|localhost)(:\d+)?", request.host) or origin != own:
            abort(403)
        if (request.view_args or {}).get("index", 0) >= len(session.ids):
            abort(404)

    @app.after_request
    def restrict(response: Response) -> Response:
        response.headers.update(HEADERS)
        return response

    @app.errorhandler(InputError)
    @app.errorhandler(OSError)
    def explain(error: Exception) -> tuple[dict[str, str], int]:
        status = 409 if isinstance(error, Outdated) else 400 if isinstance(error, InputError) else 507
        return {"error": str(error)}, status

    @app.get(f"/{secret}/")
    def page() -> Response:
        return app.send_static_file("index.html")

    @app.get(f"/{secret}/start")
    def start() -> dict[str, Any]:
        return session.start()

    @app.get(f"/{secret}/images/<int:index>")
    def state(index: int) -> dict[str, Any]:
        return session.state(index)

    @app.get(f"/{secret}/images/<int:index>/picture")
    def picture(index: int) -> Response:
        # Upright, at full size and without metadata: the page's pixel (x, y) is the server's.
        version, buffer = session.picture_version(index), io.BytesIO()
        session.image(index).save(buffer, "JPEG", quality=92, subsampling=0, comment=b"", xmp=b"")
        return Response(buffer.getvalue(), mimetype="image/jpeg", headers={"Picture-Version": version})

    @app.post(f"/{secret}/images/<int:index>/<any(point, replace, skip, undo):action>")
    def change(index: int, action: str) -> dict[str, Any]:
        match action, request.get_json():
            case "point", {"seen": str(seen), "x": int(x), "y": int(y)}:
                session.add_point(index, seen, int(x), int(y))
            case "replace", {"seen": str(seen), "number": int(number), "x": int(x), "y": int(y)}:
                session.replace_point(index, seen, number, int(x), int(y))
            case "skip", {"seen": str(seen), "reason": str(reason)}:
                session.skip(index, seen, reason)
            case "undo", {"seen": str(seen)}:
                session.undo(index, seen)
            case _:
                abort(400)
        return session.state(index)

    return app
