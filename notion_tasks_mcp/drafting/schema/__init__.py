"""Creating and changing databases, their properties and their views."""
