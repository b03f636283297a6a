"""One declaration per action, grouped by what the user works on."""
