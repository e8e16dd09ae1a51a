"""Uvicorn's fast HTTP parser keeps headers of any size, so this gives them a limit."""

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from domain import limits


class BoundedHeaders(HttpToolsProtocol):
    _unparsed = 0
    """Bytes received since a request's head or a part of its body was last handed on."""

    def data_received(self, data: bytes) -> None:
        self._unparsed += len(data)
        super().data_received(data)
        if self._unparsed > limits.HEADER_BYTES and not self.transport.is_closing():
            self.send_400_response(f"Headers hold {limits.HEADER_BYTES:,} bytes at most.")

    def on_headers_complete(self) -> None:
        self._unparsed = 0
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._unparsed = 0
        super().on_body(body)
