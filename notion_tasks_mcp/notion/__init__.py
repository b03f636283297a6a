"""The one door to Notion, and the reading done through it."""
