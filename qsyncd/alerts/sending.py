"""Sending one message to a channel of any kind."""

from collections.abc import Sequence
from pkgutil import resolve_name

from qsyncd.alerts.digest import Digest
from qsyncd.alerts.failure import Fault, Undelivered
from qsyncd.alerts.notice import Notice

# For each kind, its sender and the most bytes of text. Where the limit of 20,000 may be on the whole request,
# the text can double when it is escaped and still leave room for the mentions.
KINDS = {
    "wecom": ("robots:send_to_wecom", 2048),
    "dingtalk": ("robots:send_to_dingtalk", 8000),
    "feishu": ("robots:send_to_feishu", 8000),
    "webhook": ("hooks:send_to_webhook", 32_000),
    "email": ("mail:send_by_email", 100_000),
}


async def send(digest: Digest, notices: Sequence[Notice]) -> Sequence[Notice]:
    """Returns the first notices, as many as the message had room for. Raises Undelivered."""
    name, size = KINDS[digest.channel.kind]
    sender, message = resolve_name(f"{__package__}.{name}"), digest.compose(notices, size)
    try:
        await sender(digest.channel, message, digest)
    except Undelivered as error:
        if error.fault is not Fault.MESSAGE:
            raise
        await sender(digest.channel, digest.headlines(message.notices, size), digest)
    return message.notices
