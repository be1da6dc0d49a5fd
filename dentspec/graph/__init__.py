"""The graph: what BUGS itself is. Every target is driven from these primitives alone."""
