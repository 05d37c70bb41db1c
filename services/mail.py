"""Composing mail, and handing it to an SMTP server within a bounded time."""

import smtplib
import socket
import ssl
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime
from email import message_from_bytes, policy
from email.header import Header
from email.message import EmailMessage
from email.utils import format_datetime, parseaddr
from pathlib import Path

from services.deadline import Deadline
from services.delivery import DeliveryFailed, MessageRefused, ServerUnavailable
from services.text import one_line

GREETING_SECONDS = 20.0  # to connect, start TLS and log in
DEADLINE_SECONDS = 60.0  # for the whole exchange; a map must pass over a poor link
MAX_SUBJECT_LENGTH = 300
_POLICY = policy.SMTP.clone(cte_type="7bit", refold_source="none")


@dataclass(frozen=True)
class Server:
    host: str
    port: int
    security: str
    sender: str
    username: str | None = None
    password: str | None = field(default=None, repr=False)
    ca_file: Path | None = None


def compose(
    subject: str,
    headers: Mapping[str, str],
    at: datetime,
    references: Sequence[str],
    text: str,
    html: str | None,
    images: Mapping[str, bytes],
) -> bytes:
    """A whole message. `images` are PNG, by the content id under which `html` shows them."""
    message = EmailMessage(_POLICY)
    for name, value in headers.items():
        message[name] = one_line(value)
    message.set_raw("Subject", _encoded(one_line(subject, MAX_SUBJECT_LENGTH)))
    message["Date"] = format_datetime(at)
    message["Auto-Submitted"] = "auto-generated"
    if references:
        message["In-Reply-To"] = references[-1]
        message["References"] = " ".join(references)
    message.set_content(text)
    if html:
        message.add_alternative(html, subtype="html", cte="base64")  # of a size that is known
        *_, page = message.iter_parts()
        for name, png in images.items():
            if f"cid:{name}" in html and isinstance(page, EmailMessage):
                file = f"{name.partition('@')[0]}.png"
                page.add_related(
                    png, "image", "png", cid=f"<{name}>", filename=file, disposition="inline"
                )
    return message.as_bytes()


def _encoded(subject: str) -> str:
    """Text that looks like an encoded word is encoded too, or it could decode to a line break."""
    if subject.isascii() and "=?" not in subject:
        return subject
    return Header(subject, "utf-8", header_name="Subject").encode()


def as_plain_text(whole: bytes, text: str) -> bytes:
    """The same message, with the same Message-ID, and nothing but `text` in it."""
    message = message_from_bytes(whole, EmailMessage, policy=_POLICY)
    message.clear_content()
    message.set_content(text)
    return message.as_bytes()


def send(server: Server, recipient: str, message: bytes) -> None:
    """Returns only once the server has accepted the message."""
    with _session(server) as smtp:
        try:
            smtp.sendmail(parseaddr(server.sender)[1], [recipient], message)
        except smtplib.SMTPRecipientsRefused as error:
            reply = _reply(*error.recipients[recipient])
            raise DeliveryFailed(f"{server.host} refused the address: {reply}") from None
        except (smtplib.SMTPDataError, smtplib.SMTPSenderRefused) as error:
            # A message that is too large is already refused when its sender is named.
            is_content = isinstance(error, smtplib.SMTPDataError) or error.smtp_code == 552
            kind = MessageRefused if is_content and error.smtp_code >= 500 else DeliveryFailed
            what = "message" if is_content else "sender"
            reply = _reply(error.smtp_code, error.smtp_error)
            raise kind(f"{server.host} refused the {what}: {reply}") from None


def refused_addresses(server: Server, recipients: Sequence[str]) -> dict[str, str]:
    """Go as far as naming each recipient, and send nothing. Gives the server's refusals."""
    with _session(server) as smtp:
        code, words = smtp.mail(parseaddr(server.sender)[1])
        if code != 250:
            raise DeliveryFailed(f"{server.host} refused the sender: {_reply(code, words)}")
        replies = {recipient: smtp.rcpt(recipient) for recipient in recipients}
    return {address: _reply(*reply) for address, reply in replies.items() if reply[0] >= 300}


@contextmanager
def _session(server: Server) -> Iterator[smtplib.SMTP]:
    failure: type[DeliveryFailed] = ServerUnavailable
    with ExitStack() as stack:
        whole = stack.enter_context(Deadline(DEADLINE_SECONDS))
        greeting = Deadline(GREETING_SECONDS)
        try:
            with greeting:
                smtp = stack.enter_context(closing(_Client(server, stack, [greeting, whole])))
                smtp.open()
            failure = DeliveryFailed
            yield smtp
        except (OSError, UnicodeError) as error:  # SMTP's and TLS's errors are OSErrors too
            timed_out = greeting.expired or whole.expired
            cause = "did not answer in time" if timed_out else _cause(error)
            raise failure(f"{server.host}:{server.port} {cause}") from None
        with suppress(OSError), Deadline(2) as farewell:
            farewell.watch(smtp.line)
            smtp.quit()


class _Client(smtplib.SMTP):
    def __init__(self, server: Server, stack: ExitStack, deadlines: list[Deadline]) -> None:
        # Named here, since smtplib would ask the DNS, which may be down.
        name = socket.gethostname()
        domain = parseaddr(server.sender)[1].partition("@")[2]
        super().__init__(local_hostname=name if "." in name else f"{name}.{domain}")
        self._host, self._server, self._stack = server.host, server, stack
        self._deadlines = deadlines

    def open(self) -> None:
        server = self._server
        code, words = self.connect(server.host, server.port)
        if code != 220:
            raise smtplib.SMTPConnectError(code, words)
        if server.security == "starttls":
            self.starttls(context=self._tls())
        self.ehlo_or_helo_if_needed()
        if server.username:
            if not server.password:
                raise ServerUnavailable("email.username is set, but not the secret smtp_password")
            self.login(server.username, server.password)

    def _get_socket(self, host: str, port: int, timeout: float) -> socket.socket:
        connected = socket.create_connection((host, port), GREETING_SECONDS)
        connected.settimeout(None)  # the deadlines cut it
        self.line = self._stack.enter_context(connected.dup())  # TLS takes the original over
        for deadline in self._deadlines:
            deadline.watch(self.line)
        if self._server.security == "tls":
            return self._tls().wrap_socket(connected, server_hostname=host)
        return connected

    def _tls(self) -> ssl.SSLContext:
        try:
            return ssl.create_default_context(cafile=self._server.ca_file)
        except OSError:
            raise ServerUnavailable(f"{self._server.ca_file} is not a PEM certificate") from None


def _cause(error: Exception) -> str:
    match error:
        case ssl.SSLCertVerificationError():
            return f"failed TLS verification ({error.verify_message}); see email.ca_file"
        case ssl.SSLError():
            return "did not speak TLS; check email.security and email.port"
        case smtplib.SMTPAuthenticationError() | UnicodeEncodeError():
            return "refused the login; check email.username and the secret smtp_password"
        case smtplib.SMTPNotSupportedError():
            return f"lacks what is needed ({error}); check email.security and email.port"
        case smtplib.SMTPResponseException():
            return f"answered {_reply(error.smtp_code, error.smtp_error)}"
        case smtplib.SMTPServerDisconnected():
            return "dropped the connection"
        case TimeoutError():
            return "did not answer in time"
    return f"could not be reached ({getattr(error, 'strerror', None) or error})"


def _reply(code: int, words: bytes | str) -> str:
    text = words.decode(errors="replace") if isinstance(words, bytes) else words
    return one_line(f"{code} {text}", 200)
