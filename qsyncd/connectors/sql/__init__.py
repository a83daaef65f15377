"""MySQL, MariaDB and SQLite as a target."""
