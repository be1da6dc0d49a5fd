"""Binary sites that depend on their neighbors."""
