"""Grid and random search over gin bindings, with every trial an ordinary run on Ray."""
