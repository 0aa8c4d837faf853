"""Only the app's own pages, on this computer, may talk to it."""

from flask import Flask, Response, request

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; connect-src 'self'"
)
LIMITS = "form-action 'self'; frame-ancestors 'none'; base-uri 'none'"  # the report brings the rest of its own policy
_HEADERS = {
    "Cache-Control": "no-store",  # or the browser would keep health data on disk
    "Content-Security-Policy": f"{_POLICY}; {LIMITS}",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def add_guards(site: Flask, port: int) -> None:
    hosts = {f"{name}:{port}".removesuffix(":80") for name in ("127.0.0.1", "localhost")}

    @site.before_request
    def refuse_strangers() -> Response | None:
        """Another site could point its own name at this computer, or have the browser send a form here."""
        host = request.headers.get("Host", "").lower()
        own_origin = request.headers.get("Origin", f"http://{host}") == f"http://{host}"
        if host in hosts and own_origin and request.headers.get("Sec-Fetch-Site", "none") in ("none", "same-origin"):
            return None
        text = f"epivane answers only its own page. Type http://127.0.0.1:{port}/ into the browser's address bar."
        return Response(text, 403, mimetype="text/plain")

    @site.after_request
    def restrict(response: Response) -> Response:
        for name, value in _HEADERS.items():
            response.headers.setdefault(name, value)
        return response
