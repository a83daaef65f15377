"""The sample retailer's documents, in any number."""

from datetime import timedelta

from tests.support.site import Site

DAYS = 30


def raise_documents(site: Site, strategy: str, documents: int) -> None:
    """Spread over the last days."""
    retailer, first = site.retailer, site.ago(days=DAYS)
    add = {
        "other_outbound": retailer.other_outbound,
        "purchase_returns": retailer.purchase_return,
        "other_inbound": retailer.other_inbound,
        "sales_returns": retailer.sales_return,
        "transfers": retailer.transfer_out,
    }[strategy]
    for turn in range(documents):
        add(at=first + timedelta(DAYS - 1) * turn / documents)
