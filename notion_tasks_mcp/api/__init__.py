"""HTTP to Notion: one door, with pacing, retries and pagination."""
