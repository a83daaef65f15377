"""What people call the vendors, the mapping tables and their columns."""

from qsyncd.language import Phrase, both, phrase

VENDORS = {"jushuitan": phrase("Jushuitan"), "wangdiantong": phrase("Wangdiantong"), "kingdee": phrase("Kingdee")}
TABLES = {
    "items": phrase("Items"),
    "warehouses": phrase("Warehouses"),
    "suppliers": phrase("Suppliers"),
    "customers": phrase("Customers"),
    "units": phrase("Units"),
}
COLUMNS = {
    "system": phrase("System"),
    "code": phrase("Code"),
    "name": phrase("Name"),
    "kingdee": phrase("Kingdee code"),
    "kingdee_name": phrase("Name in Kingdee"),
    "unit": phrase("Unit"),
    "org": phrase("Organization"),
    "department": phrase("Department"),
    "cost_item": phrase("Cost item"),
    "location": phrase("Location"),
    "stock_status": phrase("Stock status"),
    "item": phrase("Material"),
    "factor": phrase("Factor"),
    "preferred": phrase("Preferred"),
}


def spelt(name: str, labels: dict[str, Phrase]) -> Phrase:
    """As it is spelt in a file or a command, and by its label in Chinese."""
    return both(name, labels[name].zh if name in labels else None)


def by_chinese(labels: dict[str, Phrase]) -> dict[str, str]:
    return {label.zh: name for name, label in labels.items()}
