"""config.toml, checked whole before any of it is used."""
