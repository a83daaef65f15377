"""Email, as plain text."""

import ssl
from contextlib import closing, suppress
from datetime import datetime
from email.message import EmailMessage
from email.utils import format_datetime, formataddr, make_msgid

import aiosmtplib
import structlog

from qsyncd.alerts.digest import Digest, Message
from qsyncd.alerts.failure import Fault, Undelivered, trust
from qsyncd.alerts.notice import inert
from qsyncd.alerts.settings import Email
from qsyncd.language import phrase

log = structlog.get_logger()

PORTS = {"implicit": 465, "starttls": 587, "none": 25}


async def send_by_email(channel: Email, message: Message, digest: Digest) -> None:
    try:
        await _hand_over(channel, _letter(channel, message, digest))
    except aiosmtplib.SMTPRecipientsRefused as error:
        raise _refusal(channel, error.recipients[0]) from None
    except aiosmtplib.SMTPResponseException as error:
        raise _refusal(channel, error) from None
    except (aiosmtplib.SMTPException, OSError, ValueError) as error:
        if any(isinstance(one, ssl.SSLError) for one in (error, error.__cause__)):
            raise Undelivered(phrase("TLS failed; check port and tls, or set ca_file"), Fault.SETUP) from None
        said = _quote(channel, str(error))
        raise Undelivered(
            phrase(t"the mail server cannot be used ({said}); check host, port and tls"), Fault.PASSING
        ) from None


def _letter(channel: Email, message: Message, digest: Digest) -> EmailMessage:
    sender, letter = channel.sender or channel.user or "", EmailMessage()
    letter["From"] = formataddr(("qsyncd", sender))
    letter["To"] = ", ".join(channel.to)
    letter["Subject"] = message.subject
    letter["Date"] = format_datetime(datetime.now(digest.zone))
    letter["Message-ID"] = make_msgid(domain=sender.partition("@")[2])
    letter["Auto-Submitted"] = "auto-generated"
    letter.set_content(message.text, cte="base64" if not message.text.isascii() else None)
    return letter


async def _hand_over(channel: Email, letter: EmailMessage) -> None:
    server = aiosmtplib.SMTP(
        hostname=channel.host,
        port=channel.port or PORTS[channel.security],
        username=channel.user,
        password=channel.password.get_secret_value() if channel.password else None,
        use_tls=channel.security == "implicit",
        start_tls=channel.security == "starttls",
        tls_context=None if channel.security == "none" else trust(channel),
        timeout=channel.timeout,
    )
    with closing(server):
        await server.connect()
        refused, _ = await server.send_message(letter)
        if refused:
            log.warning("alert not mailed to everyone", refused=list(refused))
        # The mail is accepted by now. QQ may answer QUIT with junk, and another try would send it twice.
        with suppress(aiosmtplib.SMTPException, OSError):
            await server.quit(timeout=1)


def _refusal(channel: Email, error: aiosmtplib.SMTPResponseException) -> Undelivered:
    said = _quote(channel, f"{error.code} {error.message}")
    if isinstance(error, aiosmtplib.SMTPAuthenticationError) and error.code >= 500:
        text = phrase(t"the mail server refuses the login ({said}); QQ and NetEase need the authorisation code")
        return Undelivered(text, Fault.SETUP)
    lasting = Fault.MESSAGE if isinstance(error, aiosmtplib.SMTPDataError) else Fault.SETUP
    return Undelivered(phrase(t"the mail server answered {said}"), lasting if error.code >= 500 else Fault.PASSING)


def _quote(channel: Email, said: str) -> str:
    return inert(said.replace(channel.password.get_secret_value(), "***") if channel.password else said, 200)
