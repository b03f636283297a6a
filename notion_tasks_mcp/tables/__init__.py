"""Tables as people save them: reading them, typing their columns, and writing them."""
