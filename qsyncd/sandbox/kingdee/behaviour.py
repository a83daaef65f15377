"""Where real Kingdee servers differ, or where nobody knows what they do."""

from dataclasses import dataclass, field
from random import Random
from typing import Literal, Self

from qsyncd.sandbox.alternatives import Alternatives, either
from qsyncd.sandbox.throttle import RateLimits

# Keys that no source confirms, and that a client can do without.
DOUBTFUL_KEYS = {
    "SAL_RETURNSTOCK": ("FBaseunitQty",),
    "STK_TRANSFEROUT": ("FBaseQty", "FNOTE", "FEntryNote"),
    "STK_MISCELLANEOUS": ("FNOTE",),
    "BD_Department": ("FUseOrgId",),
    "BD_MATERIALUNITCONVERT": ("FConvertType",),
    "STK_Inventory": ("FQty",),
}


@dataclass(slots=True)
class Limits(RateLimits):
    query_rows: int | None = 2000
    reference_columns: int | None = 30
    batch_size: int | None = None
    number_length: int | None = 30


@dataclass(slots=True)
class Behaviour(Alternatives):
    # Logins
    bad_signature_looks_like_lost_login: bool = either(True, False)
    session_idle_seconds: float = either(1200, 60)
    sha1_login: bool = False

    # Queries
    missing_keys: dict[str, set[str]] = field(default_factory=dict)
    over_limit: Literal["cut", "refuse"] = either("cut", "refuse")
    header_without_lines: Literal["shown", "hidden"] = either("shown", "hidden")
    line_filter_hides_other_lines: bool = either(True, False)
    ties_shuffled: bool = either(False, True)
    empty_text: str | None = either(" ", "", None)
    ten_decimal_places: bool = either(True, False)
    no_data_permission: bool = False

    # Save
    repeated_number: Literal["refuse", "accept"] = either("refuse", "accept")
    key_order_matters: bool = either(True, False)
    option_names_ignore_case: bool = either(False, True)
    unallocated_counts_as_missing: bool = either(True, False)
    accepts_bill_without_lines: bool = either(False, True)
    cost_item_required: bool = either(False, True)
    zero_price_needs_giveaway: bool = either(False, True)
    exception_fails_batch: bool = either(False, True)
    old_replies: bool = either(False, True)  # without DIndex and MsgCode
    numbering_rule_overrides: bool = False
    return_needs_source_order: bool = False
    drop_line_in_next_saves: int = 0  # counts down with each bill that loses its last line
    exception_on_numbers: set[str] = field(default_factory=set)

    # Stock
    stock_moves_at: Literal["audit", "save"] = either("audit", "save")
    ignore_flag_passes_stock_warning: bool = either(False, True)
    closed_period_stops: Literal["save", "audit"] = either("save", "audit")

    # Approval
    workflow: Literal["none", "approves_at_submit", "refuses_audit"] = either("none", "approves_at_submit")
    submit_moves_modify_date: bool = either(False, True)
    unaudit_empties_approve_date: bool = either(True, False)
    audit_rolls_back_batch: bool = either(False, True)
    cancel_assign: Literal["A", "D", "absent"] = either("A", "D", "absent")

    @classmethod
    def random(cls, rng: Random) -> Self:
        drawn = super().random(rng)
        for form, keys in DOUBTFUL_KEYS.items():
            if missing := {key for key in keys if rng.random() < 0.3}:
                drawn.missing_keys[form] = missing
        return drawn
