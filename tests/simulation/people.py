"""What people do in the source systems, and a record of every version that they made."""

from qsyncd.sandbox import Line
from tests.support import truth

CHANGES = ("remark", "remark", "quantity", "line", "void", "withdraw", "delete")


class Clerk:
    """Keeps one strategy's source busy."""

    def __init__(self, site, strategy, rng):
        self.site, self.strategy, self.rng = site, strategy, rng
        self.form = {"sales_returns": truth.SALES_RETURN, "transfers": truth.TRANSFER}.get(strategy)
        shop = site.wangdiantong if strategy == "other_inbound" else site.jushuitan
        self.vendor = site.kingdee if self.form else shop
        self.live, self.drafts = [], []
        self.changed = set()
        """Numbers of the documents whose content or standing changed after they took effect."""
        self.versions = {}
        """By number, what the target may have been sent at some time."""

    def _name(self, document):
        return (self.form, document) if self.form else (document,)

    def _record(self, document):
        if self.form:
            return self.vendor.bill(self.form, document)
        return self.vendor.stockin(document) if self.strategy == "other_inbound" else self.vendor.document(document)

    def _note(self, document):
        parts = {} if self.strategy == "transfers" else truth.parts_of(self.strategy, self._record(document))
        self.versions.setdefault(str(document), []).append(parts)

    def add(self, at=None, *, draft=False, late=False):
        retailer = self.site.retailer
        add, unconfirmed = {
            "other_outbound": (retailer.other_outbound, "WaitConfirm"),
            "purchase_returns": (retailer.purchase_return, "Creating"),
            "other_inbound": (retailer.other_inbound, 30),
            "sales_returns": (retailer.sales_return, "B"),
            "transfers": (retailer.transfer_out, "A"),
        }[self.strategy]
        document = add(at=at, **({"status": unconfirmed} if draft else {}))
        if late:
            self.vendor.delay_visibility(*self._name(document), 90)
        (self.drafts if draft else self.live).append(document)
        self._note(document)

    def confirm(self):
        if self.drafts:
            document = self.drafts.pop(self.rng.randrange(len(self.drafts)))
            (self.vendor.audit if self.form else self.vendor.confirm)(*self._name(document))
            self.live.append(document)
            self._note(document)

    def change(self, kind=None):
        if not self.live:
            return
        # The newest are the likeliest to be on their way.
        document = self.rng.choice(self.live[-4:] if self.rng.random() < 0.5 and not kind else self.live)
        kind, name = kind or self.rng.choice(CHANGES), self._name(document)
        if kind == "remark":
            self.vendor.edit(*name, remark=f"备注 {self.rng.random()}")
            return
        self.changed.add(str(document))
        record = self._record(document)
        lines = record.get("lines") or record.get("items") or record["details"]
        if kind == "line" and len(lines) > 1:
            self.vendor.edit(*name, remove_line=len(lines) - 1)
        elif kind == "line":
            extra = Line("01.0009", 2, to_warehouse=lines[0].get("to_warehouse") or "")
            self.vendor.edit(*name, add_line=extra if self.form else Line("POT-TEA", 2, price=86))
        elif kind == "quantity":
            self.vendor.edit(*name, qty={0: int(lines[0]["qty"]) + 1})
        else:
            self.live.remove(document)
            if self.form and kind == "delete":
                self.vendor.delete(*name)
                return
            if self.form and kind == "withdraw" and record["status"] == "C":
                self.vendor.unaudit(*name)
                self.drafts.append(document)
            else:
                self.vendor.void(*name)
        self._note(document)
