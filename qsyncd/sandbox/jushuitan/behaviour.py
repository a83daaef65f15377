"""What Jushuitan's documentation leaves open."""

from dataclasses import dataclass
from typing import Literal

from qsyncd.sandbox.alternatives import Alternatives, either
from qsyncd.sandbox.throttle import RateLimits


@dataclass(slots=True)
class Limits(RateLimits):
    per_second: int | None = 5
    per_minute: int | None = 100
    concurrency: int | None = 5
    window_days: float | None = 7
    page_size: int | None = 50
    ids: int | None = 50
    purchase_return_ids: int | None = 30
    status_change_ids: int | None = 20
    upload_lines: int | None = 1000
    labels_length: int | None = 200
    # These three are undocumented, and taken from sibling uploads.
    external_id_length: int | None = 50
    remark_length: int | None = 1000
    line_remark_length: int | None = 500


@dataclass(slots=True)
class Behaviour(Alternatives):
    # Tokens, signatures and rates
    token_days: float = either(30, 180)
    refresh: Literal["after_15_days", "same_values", "last_12_hours", "refused"] = either(
        "after_15_days", "same_values", "last_12_hours", "refused"
    )
    init_token_revokes: bool = either(False, True)
    bad_signature_code: int = either(120, 10)
    clock_skew_code: int = either(180, 140)
    rate_per_endpoint: bool = either(False, True)
    rate_fixed_minute: bool = either(False, True)

    # Selecting
    bad_window: Literal[130, 140, 170, "http_400"] = either(130, 140, 170, "http_400")
    window_ends: Literal["[)", "[]", "()"] = either("[)", "[]", "()")
    window_order: Literal["modified", "modified_desc", "io_id"] = either("modified", "modified_desc", "io_id")
    cursor_inclusive: bool = either(True, False)
    late_commit_seconds: float = either(0, 30)  # how late a third of people's new documents surface
    status_omitted: Literal["all", "confirmed"] = either("all", "confirmed")
    archive_filter_refused: bool = either(False, True)
    oversized_page: Literal["cut", "refuse"] = either("cut", "refuse")
    site_omitted: Literal["all", "main"] = either("all", "main")  # for windows and ids; the cursor takes no site
    io_ids_need_window: bool = False

    # Replies
    rows_have_ts: bool = either(True, False)
    empty_page: Literal["list", "null", "absent"] = either("list", "null", "absent")
    envelope: Literal["data", "top_level"] = either("data", "top_level")
    unset_text: Literal["null", "empty", "absent"] = either("null", "empty", "absent")
    lots_in: Literal["both", "items", "batchs"] = either("both", "items", "batchs")
    code_as_text: bool = either(False, True)
    times_with_fraction: bool = either(False, True)
    io_date_moves_at_confirmation: bool = either(True, False)

    # Uploads
    repeated_external_id: Literal["create", "refuse", "return_first", "overwrite"] = either(
        "create", "refuse", "return_first", "overwrite"
    )
    repeated_sku: Literal["keep", "merge", "refuse"] = either("keep", "merge", "refuse")
    upload_visible_after: float = either(0, 2)
    is_confirm_works: bool = either(True, False)
    unconfirmed_next_uploads: int = either(0, 1)  # saved unconfirmed yet answered with 130; counts down
    short_stock_leaves_draft: bool = either(False, True)
    bin_level_stock: bool = False
