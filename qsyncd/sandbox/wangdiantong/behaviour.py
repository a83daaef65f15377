"""What Wangdiantong's documentation leaves open."""

from dataclasses import dataclass
from typing import Literal

from qsyncd.sandbox.alternatives import Alternatives, either
from qsyncd.sandbox.throttle import RateLimits


@dataclass(slots=True)
class Limits(RateLimits):
    per_minute: int | None = 60
    concurrency: int | None = 3
    direct_clock_skew: float | None = 300  # `clock_skew` is Qimen's
    window_days: float | None = 30
    page_size: int | None = 100


@dataclass(slots=True)
class Behaviour(Alternatives):
    # Qimen
    qimen_errors: Literal["errorcode", "flag", "error_response"] = either("errorcode", "flag", "error_response")
    qimen_throttles_at_gateway: bool = either(True, False)
    qimen_signs_empty_values: bool = either(False, True)

    # Selecting
    order_type_omitted: Literal["purchase", "all"] = either("purchase", "all")
    order: Literal["id", "modified", "modified_desc", "shuffled"] = either(
        "id", "modified", "modified_desc", "shuffled"
    )
    later_total_count: Literal["absent", 0, -1] = either("absent", 0, -1)

    # Replies
    numbers_as_text: bool = either(True, False)
    code_as_text: bool = either(False, True)
    number_fields: Literal["both", "stockin_no", "order_no"] = either("both", "stockin_no", "order_no")
    quantity_fields: Literal["both", "goods_count", "num"] = either("both", "goods_count", "num")
    has_modified: bool = either(True, False)
    empty_list_absent: bool = either(False, True)
    web_edition: bool = False  # lines under another key, which a client must refuse
