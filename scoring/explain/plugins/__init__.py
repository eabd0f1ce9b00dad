"""An explainer for each plugin. `registry` lists them."""
