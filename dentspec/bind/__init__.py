"""Stage 3, bind: a `Spec` and its `Dataset` to a `Model`."""
